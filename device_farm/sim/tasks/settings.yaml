include: [phone.yaml]

templates:
  - <<: &settings {scenario: system, needs: [Settings]}
    id: settings.device_name
    instruction: ["Rename this phone to {adjective} {noun}", "Set the device name to {adjective} {noun}"]
    params: {adjective: adjective, noun: noun}
    checks: [{probe: global, matches: "^device_name={adjective} {noun}$"}]
    milestones: [{screen: Device name}]
    may_change: {global: ^device_name=}
    solution:
      [open_app: Settings, tap: About phone, tap: Device name, tap: Name, type: "{adjective} {noun}", tap: Save]

  - <<: *settings
    id: settings.notifications
    instruction: "Turn on {on.label} and turn off {off.label} in the notifications for {app}"
    params:
      app: &apps [Calendar, Clock, Contacts, Messages, Music, Notes, Shop]
      on:
        - {label: Sound, column: sound}
        - {label: Vibration, column: vibration}
        - {label: Badge, column: badge}
        - {label: Light, column: light}
      off:
        - {label: Banner, column: banner}
        - {label: Preview, column: preview}
        - {label: Bubble, column: bubble}
        - {label: Snooze, column: snooze}
    probes:
      # One line for each of the app's switches, so that a wrong one shows as a side effect.
      switches: >-
        content query --uri content://com.android.settings/notifications --projection app:sound | grep {app};
        content query --uri content://com.android.settings/notifications --projection app:vibration | grep {app};
        content query --uri content://com.android.settings/notifications --projection app:badge | grep {app};
        content query --uri content://com.android.settings/notifications --projection app:light | grep {app};
        content query --uri content://com.android.settings/notifications --projection app:banner | grep {app};
        content query --uri content://com.android.settings/notifications --projection app:preview | grep {app};
        content query --uri content://com.android.settings/notifications --projection app:bubble | grep {app};
        content query --uri content://com.android.settings/notifications --projection app:snooze | grep {app}
    checks: [{probe: switches, contains: "{on.column}=1"}, {probe: switches, contains: "{off.column}=0"}]
    may_change: {notifications: "app={app},", switches: "{on.column}=|{off.column}="}
    solution: [open_app: Settings, tap: Notifications, tap: "{app}", tap: "{on.label}", tap: "{off.label}"]

  - <<: *settings
    id: settings.device_battery
    instruction: "What is the battery level of the {color} {gadget} in my devices?"
    params: {color: color, gadget: gadget}
    extras: &other_devices {color2: color, gadget2: gadget, level: number, level2: number, level3: number}
    setup: &devices
      - content insert --uri content://com.android.settings/devices --bind 'name:s:{color} {gadget}' --bind battery:i:{level}
      - content insert --uri content://com.android.settings/devices --bind 'name:s:{color2} {gadget}' --bind battery:i:{level2}
      - content insert --uri content://com.android.settings/devices --bind 'name:s:{color} {gadget2}' --bind battery:i:{level3}
    checks: [{answer: "{level}", type: number}]
    milestones: [{screen: "{color} {gadget}"}]
    solution: [open_app: Settings, tap: Devices, tap: "{color} {gadget}", answer: "{level}"]
