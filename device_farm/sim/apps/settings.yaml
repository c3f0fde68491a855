name: Settings
package: com.android.settings
activity: .Settings
version: 14
accent: "#1a73e8"
settings:
  global:
    {wifi_on: 1, mobile_data: 1, airplane_mode_on: 0, data_roaming: 0, bluetooth_on: 1, low_power: 0,
     zen_mode: 0, auto_time: 1, device_name: Virtual Phone, hotspot_name: Shared network, hotspot_on: 0}
  system:
    {screen_brightness_mode: 0, accelerometer_rotation: 0, screen_off_timeout: 30000, font_scale: 1.0,
     vibrate_when_ringing: 0, sound_effects_enabled: 1, status_bar_show_battery_percent: 0, time_zone: London}
  secure: {night_display_activated: 0}
tables:
  notifications:
    uri: content://com.android.settings/notifications
    columns: {app: "", sound: 0, vibration: 0, badge: 0, light: 0, banner: 1, preview: 1, bubble: 1, snooze: 1}
    rows: [{app: Calendar}, {app: Clock}, {app: Contacts}, {app: Messages}, {app: Music}, {app: Notes}, {app: Shop}]
  devices:
    uri: content://com.android.settings/devices
    columns: {name: "", battery: 100}
    rows: [{name: Desk speaker, battery: 60}]
pages:
  main:
    title: Settings
    body:
      - {item: Network, do: [{open: network}]}
      - {item: Devices, do: [{open: devices}]}
      - {item: Notifications, do: [{open: notifications}]}
      - {item: Display, do: [{open: display}]}
      - {item: Sound, do: [{open: sound}]}
      - {item: Battery, do: [{open: battery}]}
      - {item: About phone, do: [{open: about}]}
  network:
    title: Network
    body:
      - {switch: Wi-Fi, bind: global.wifi_on}
      - {switch: Mobile data, bind: global.mobile_data}
      - {switch: Airplane mode, bind: global.airplane_mode_on}
      - {switch: Roaming, bind: global.data_roaming}
      - {item: Hotspot, do: [{open: hotspot}]}
  hotspot:
    title: Hotspot
    body:
      - {switch: Use hotspot, bind: global.hotspot_on}
      - {item: Hotspot name, detail: "{global.hotspot_name}", do: [{open: hotspot_name}]}
  hotspot_name:
    layout: dialog
    title: Hotspot name
    body: [{field: Name, bind: field.name}]
    footer:
      - &cancel {button: Cancel, do: [{back: 1}]}
      - {button: Save, needs: [field.name], do: [{set: {global.hotspot_name: "{field.name}"}, back: 1}]}
  devices:
    title: Devices
    body:
      - {switch: Use Bluetooth, bind: global.bluetooth_on}
      - {list: devices, sort: name, each: {item: "{row.name}", do: [{open: device}]}}
  device:
    title: "{row.name}"
    body:
      - {text: Battery level, detail: "{row.battery}"}
      - {item: Forget, do: [{delete: devices, where: {_id: "{row._id}"}, back: 1}]}
  notifications:
    title: Notifications
    body: [{list: notifications, each: {item: "{row.app}", do: [{open: app_notifications}]}}]
  app_notifications:
    title: "{row.app}"
    body:
      - {switch: Sound, bind: row.sound}
      - {switch: Vibration, bind: row.vibration}
      - {switch: Badge, bind: row.badge}
      - {switch: Light, bind: row.light}
      - {switch: Banner, bind: row.banner}
      - {switch: Preview, bind: row.preview}
      - {switch: Bubble, bind: row.bubble}
      - {switch: Snooze, bind: row.snooze}
  display:
    title: Display
    body:
      - {switch: Adaptive brightness, bind: system.screen_brightness_mode}
      - {switch: Auto-rotate, bind: system.accelerometer_rotation}
      - {switch: Night Light, bind: secure.night_display_activated}
      - {item: Screen timeout, do: [{open: timeout}]}
      - {item: Font size, do: [{open: font}]}
  timeout:
    title: Screen timeout
    body:
      - {radio: 15 seconds, value: 15000, bind: system.screen_off_timeout}
      - {radio: 30 seconds, value: 30000, bind: system.screen_off_timeout}
      - {radio: 1 minute, value: 60000, bind: system.screen_off_timeout}
      - {radio: 2 minutes, value: 120000, bind: system.screen_off_timeout}
      - {radio: 5 minutes, value: 300000, bind: system.screen_off_timeout}
      - {radio: 10 minutes, value: 600000, bind: system.screen_off_timeout}
  font:
    title: Font size
    body:
      - {radio: Small, value: 0.85, bind: system.font_scale}
      - {radio: Default, value: 1.0, bind: system.font_scale}
      - {radio: Large, value: 1.15, bind: system.font_scale}
      - {radio: Largest, value: 1.3, bind: system.font_scale}
  sound:
    title: Sound
    body:
      - {switch: Do Not Disturb, bind: global.zen_mode}
      - {switch: Vibrate for calls, bind: system.vibrate_when_ringing}
      - {switch: Touch sounds, bind: system.sound_effects_enabled}
  battery:
    title: Battery
    body:
      - {switch: Battery Saver, bind: global.low_power}
      - {switch: Battery percentage, bind: system.status_bar_show_battery_percent}
  about:
    title: About phone
    body:
      - {item: Device name, detail: "{global.device_name}", do: [{open: device_name}]}
      - {item: Date and time, do: [{open: time}]}
      - {text: Android version, detail: 14}
  device_name:
    layout: dialog
    title: Device name
    body: [{field: Name, bind: field.name}]
    footer:
      - *cancel
      - {button: Save, needs: [field.name], do: [{set: {global.device_name: "{field.name}"}, back: 1}]}
  time:
    title: Date and time
    body:
      - {switch: Set time automatically, bind: global.auto_time}
      - {item: Time zone, detail: "{system.time_zone}", do: [{open: zone}]}
  zone:
    title: Time zone
    body:
      - {<<: &zone {bind: system.time_zone, do: [{back: 1}]}, radio: Athens}
      - {<<: *zone, radio: Auckland}
      - {<<: *zone, radio: Berlin}
      - {<<: *zone, radio: Bogota}
      - {<<: *zone, radio: Cairo}
      - {<<: *zone, radio: Chicago}
      - {<<: *zone, radio: Denver}
      - {<<: *zone, radio: Dubai}
      - {<<: *zone, radio: Helsinki}
      - {<<: *zone, radio: Jakarta}
      - {<<: *zone, radio: Lagos}
      - {<<: *zone, radio: Lima}
      - {<<: *zone, radio: Lisbon}
      - {<<: *zone, radio: London}
      - {<<: *zone, radio: Madrid}
      - {<<: *zone, radio: Nairobi}
      - {<<: *zone, radio: Oslo}
      - {<<: *zone, radio: Perth}
      - {<<: *zone, radio: Seoul}
      - {<<: *zone, radio: Sydney}
      - {<<: *zone, radio: Tokyo}
      - {<<: *zone, radio: Toronto}
