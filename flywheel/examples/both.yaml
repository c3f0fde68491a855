# Tasks that Android phones and iPhones can both take, as they use no shell. They pass on the virtual phones of
# `flywheel sim serve`. For physical ones, change the labels, and try them with `flywheel tasks check`.
apps:
  Settings: {android: com.android.settings, ios: com.apple.Preferences}
needs: [Settings]

setup: [stop_app: Settings]
teardown: [stop_app: Settings, key: home]

templates:
  - id: both.device_name
    scenario: system
    instruction:
      - Rename this phone to {colour} {animal}
      - Change the device name to {colour} {animal}
    params:
      colour: [red, green, blue, black, white, amber, violet, silver, pink, brown, grey, golden, teal, coral]
      # Not those of settings.yaml: what one template trains on, another cannot be scored on.
      animal: [cat, dog, eel, yak, crab, duck, hawk, lion, newt, pony, robin, shark, tiger, whale, bee, koala]
    setup: [key: home]
    start: [{app: Settings, negate: true}]
    checks:
      - xpath: //*[@text="{colour} {animal}"]
      - call: both.py:nothing_is_being_edited
    # The app is stopped first, as the agent may have left it on any page.
    teardown:
      [stop_app: Settings, open_app: Settings, tap: About phone, tap: Device name, tap: Name, key: clear,
       type: Phone, tap: Save]
    solution:
      [open_app: Settings, tap: About phone, tap: Device name, tap: Name, key: clear,
       type: "{colour} {animal}", tap: Save]
    harder: # For benchmark rounds only.
      implicit: "When friends look for this phone over Bluetooth, they should see {colour} {animal}"

  - id: both.do_not_disturb
    scenario: system
    instruction: Turn {state.after} Do Not Disturb
    split: train # Two instances are too few to share among the splits.
    params:
      state:
        - {before: off, after: on, value: 1}
        - {before: on, after: off, value: 0}
    setup:
      - open_app: Settings
      - tap: Sound
      - {switch: Do Not Disturb, to: "{state.before}"}
      - stop_app: Settings
      - key: home
    checks:
      - xpath: //*[@label="Do Not Disturb" and @value="{state.value}"]
    teardown: [stop_app: Settings, open_app: Settings, tap: Sound, {switch: Do Not Disturb, to: off}]
    solution: [open_app: Settings, tap: Sound, tap: Do Not Disturb]
