name: Calendar
package: com.android.calendar
activity: .AllInOneActivity
version: 6
accent: "#188038"
tables:
  events:
    uri: content://com.android.calendar/events
    columns: {title: "", day: "", time: "", eventLocation: "", hasAlarm: 0}
    rows: [{title: Dentist, day: Monday, time: "9:00", eventLocation: Clinic}]
pages:
  main:
    title: Calendar
    body: [{list: events, sort: time, each: {item: "{row.title}", do: [{open: event}]}}]
    footer: [{button: New event, do: [{open: new}]}]
  new:
    title: Create event
    body:
      - {field: Title, id: event_title, bind: field.title}
      - {field: Day, id: day, bind: field.day}
      - {field: Time, id: time, bind: field.time}
      - {field: Place, id: place, bind: field.place}
    footer:
      - button: Save
        needs: [field.title]
        do:
          - insert: events
            values: {title: "{field.title}", day: "{field.day}", time: "{field.time}", eventLocation: "{field.place}"}
            back: 1
            open: event
  event:
    title: "{row.title}"
    actions: [{icon: Delete, do: [{open: delete}]}]
    body:
      - {item: Day, detail: "{row.day}", do: [{open: day}]}
      - {item: Time, detail: "{row.time}", do: [{open: time}]}
      - {item: Place, detail: "{row.eventLocation}", do: [{open: place}]}
      - {switch: Reminder, bind: row.hasAlarm}
  day:
    layout: dialog
    title: Change day
    body:
      - {<<: &day {bind: row.day, do: [{back: 1}]}, radio: Monday}
      - {<<: *day, radio: Tuesday}
      - {<<: *day, radio: Wednesday}
      - {<<: *day, radio: Thursday}
      - {<<: *day, radio: Friday}
      - {<<: *day, radio: Saturday}
      - {<<: *day, radio: Sunday}
  time:
    layout: dialog
    title: Change time
    body: [{field: New time, bind: field.value}]
    footer:
      - &cancel {button: Cancel, do: [{back: 1}]}
      - {button: Save, needs: [field.value], do: [{set: {row.time: "{field.value}"}, back: 1}]}
  place:
    layout: dialog
    title: Change place
    body: [{field: New place, bind: field.value}]
    footer:
      - *cancel
      - {button: Save, needs: [field.value], do: [{set: {row.eventLocation: "{field.value}"}, back: 1}]}
  delete:
    layout: dialog
    title: Delete event?
    footer: [*cancel, {button: Delete, do: [{delete: events, where: {_id: "{row._id}"}, back: 2}]}]
