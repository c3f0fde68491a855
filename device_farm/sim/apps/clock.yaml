name: Clock
package: com.android.deskclock
activity: .DeskClock
version: 7
accent: "#6750a4"
tables:
  alarms:
    uri: content://com.android.deskclock/alarms
    columns: {time: "", label: "", enabled: 1, vibrate: 0, repeat: Never}
    rows: [{time: "8:30", label: Weekday, enabled: 0}]
  timers:
    uri: content://com.android.deskclock/timers
    columns: {minutes: "", label: ""}
pages:
  main:
    title: Alarms
    body: [{list: alarms, sort: time, each: {item: "{row.time}", detail: "{row.label}", do: [{open: alarm}]}}]
    footer: [{button: Timers, do: [{open: timers}]}, {button: Add alarm, do: [{open: new}]}]
  new:
    title: New alarm
    body: [{field: Time, id: time, bind: field.time}, {field: Label, id: label, bind: field.label}]
    footer:
      - button: Save
        needs: [field.time]
        do: [{insert: alarms, values: {time: "{field.time}", label: "{field.label}"}, back: 1, open: alarm}]
  alarm:
    title: "{row.time}"
    actions: [{icon: Delete, do: [{delete: alarms, where: {_id: "{row._id}"}, back: 1}]}]
    body:
      - {switch: Enabled, bind: row.enabled}
      - {check: Vibrate, bind: row.vibrate}
      - {item: Label, detail: "{row.label}", do: [{open: label}]}
      - {item: Repeat, detail: "{row.repeat}", do: [{open: repeat}]}
  label:
    layout: dialog
    title: Change label
    body: [{field: New label, bind: field.value}]
    footer:
      - {button: Cancel, do: [{back: 1}]}
      - {button: Save, needs: [field.value], do: [{set: {row.label: "{field.value}"}, back: 1}]}
  repeat:
    layout: dialog
    title: Repeat
    body:
      - {<<: &repeat {bind: row.repeat, do: [{back: 1}]}, radio: Never}
      - {<<: *repeat, radio: Daily}
      - {<<: *repeat, radio: Weekdays}
      - {<<: *repeat, radio: Weekends}
  timers:
    title: Timers
    body:
      - {field: Minutes, id: minutes, bind: field.minutes}
      - {field: Label, id: label, bind: field.label}
      - {list: timers, each: {item: "{row.label}", detail: "{row.minutes} min", id: timer, do: [{open: timer}]}}
    footer:
      - button: Start
        needs: [field.minutes]
        do:
          - insert: timers
            values: {minutes: "{field.minutes}", label: "{field.label}"}
            set: {field.minutes: "", field.label: ""}
            open: timer
  timer:
    title: Timer running
    body: [{text: "{row.minutes} min", detail: "{row.label}"}]
    footer: [{button: Stop, do: [{delete: timers, where: {_id: "{row._id}"}, back: 1}]}]
