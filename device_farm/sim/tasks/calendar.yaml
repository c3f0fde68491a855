include: [phone.yaml]

templates:
  - <<: &calendar {scenario: planning, needs: [Calendar], params: {adjective: adjective, event: event}}
    id: calendar.add
    instruction: "Add the event {adjective} {event} on {day} at {hour}:{minute} in the {place}"
    extras: &details {day: day, hour: hour, minute: minute, place: place}
    checks:
      - probe: events
        contains: "title={adjective} {event}, day={day}, time={hour}:{minute}, eventLocation={place}, hasAlarm=0"
    milestones: [{screen: Create event}]
    may_change: &target {events: "title={adjective} {event},"}
    solution:
      [open_app: Calendar, tap: New event, tap: Title, type: "{adjective} {event}", tap: Day, type: "{day}",
       tap: Time, type: "{hour}:{minute}", tap: Place, type: "{place}", tap: Save]

  - <<: &planned
      <<: *calendar
      extras: &others
        {<<: *details, adjective2: adjective, event2: event, day2: day, hour2: hour, hour3: hour, place2: place, place3: place}
      setup:
        - >-
          content insert --uri content://com.android.calendar/events --bind 'title:s:{adjective} {event}'
          --bind day:s:{day} --bind time:s:{hour}:{minute} --bind eventLocation:s:{place}
        - >-
          content insert --uri content://com.android.calendar/events --bind 'title:s:{adjective2} {event}'
          --bind day:s:{day2} --bind time:s:{hour2}:{minute} --bind eventLocation:s:{place2}
        - >-
          content insert --uri content://com.android.calendar/events --bind 'title:s:{adjective} {event2}'
          --bind day:s:{day} --bind time:s:{hour3}:{minute} --bind eventLocation:s:{place3}
    id: calendar.place
    instruction: ["Where is the event {adjective} {event}?", "Look up the place of the event {adjective} {event}"]
    checks: [{answer: "{place}"}]
    solution: [open_app: Calendar, tap: "{adjective} {event}", answer: "{place}"]

  - <<: *planned
    id: calendar.reschedule
    tags: [clarify]
    instruction: "Change the time of the event {adjective} {event}"
    extras: {<<: *others, new_hour: hour, new_minute: minute}
    reply: "{new_hour}:{new_minute}"
    checks:
      - asked: true
      - probe: events
        contains: "title={adjective} {event}, day={day}, time={new_hour}:{new_minute}, eventLocation={place}, hasAlarm=0"
    may_change: *target
    solution:
      - open_app: Calendar
      - tap: "{adjective} {event}"
      - tap: Time
      - tap: New time
      - ask_user: What time?
      - type: "{new_hour}:{new_minute}"
      - tap: Save
