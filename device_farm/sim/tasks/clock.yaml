include: [phone.yaml]

templates:
  - <<: &clock {scenario: time, needs: [Clock], params: {hour: hour, minute: minute}}
    id: clock.add_alarm
    instruction: ["Set an alarm for {hour}:{minute} labeled {label}", "Add a {hour}:{minute} alarm labeled {label}"]
    extras: {label: label}
    checks: [{probe: alarms, contains: "time={hour}:{minute}, label={label}, enabled=1, vibrate=0, repeat=Never"}]
    milestones: [{screen: New alarm}]
    may_change: &target {alarms: "time={hour}:{minute}, label={label},"}
    solution: [open_app: Clock, tap: Add alarm, tap: Time, type: "{hour}:{minute}", tap: Label, type: "{label}", tap: Save]

  - <<: &alarms
      <<: *clock
      extras: &others {hour2: hour, minute2: minute, label: label, label2: label, label3: label}
      setup:
        - content insert --uri content://com.android.deskclock/alarms --bind time:s:{hour}:{minute} --bind label:s:{label}
        - content insert --uri content://com.android.deskclock/alarms --bind time:s:{hour2}:{minute} --bind label:s:{label2}
        - content insert --uri content://com.android.deskclock/alarms --bind time:s:{hour}:{minute2} --bind label:s:{label3}
    id: clock.alarm_off
    instruction: ["Turn off the {hour}:{minute} alarm", "Disable the alarm at {hour}:{minute}"]
    checks: [{probe: alarms, contains: "time={hour}:{minute}, label={label}, enabled=0, vibrate=0, repeat=Never"}]
    may_change: *target
    solution: [open_app: Clock, tap: "{hour}:{minute}", tap: Enabled]

  - <<: *clock
    id: clock.timer
    instruction: "Start a timer for {minutes} minutes labeled {label}"
    params: {minutes: number, label: label}
    checks: [{probe: timers, matches: "minutes={minutes}, label={label}$"}]
    may_change: {timers: "minutes={minutes}, label={label}$"}
    solution: [open_app: Clock, tap: Timers, tap: Minutes, type: "{minutes}", tap: Label, type: "{label}", tap: Start]
