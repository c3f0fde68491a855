# Tasks for Android's Settings app, to copy from. They pass on the virtual phone. On a physical one, change
# the labels in each `solution` to that phone's, and try them with `flywheel tasks check` on this file.
apps:
  Settings: com.android.settings

# The phone's state: a change in what one of these prints is a side effect, unless `may_change` names it.
probes:
  timeout: settings get system screen_off_timeout
  rotation: settings get system accelerometer_rotation
  name: settings get global device_name

# Before and after every task. Teardown puts back fixed values: make them the ones that your phones should have.
setup:
  - am force-stop com.android.settings
  - input keyevent KEYCODE_HOME

templates:
  - id: example.device_name
    scenario: system
    needs: [Settings]
    instruction:
      - Rename this phone to {colour} {animal}
      - Change the device name to {colour} {animal}
    params:
      # A tenth of the instances are the benchmark's, so a round of 30 needs about 300 over all templates.
      colour: [red, green, blue, black, white, amber, violet, silver, pink, brown, grey, golden, teal, coral]
      animal: [fox, owl, bear, hare, wolf, seal, crane, otter, lynx, mole, swan, toad, deer, elk, goat, moth]
    setup: [settings put global device_name Phone]
    checks:
      - {probe: name, equals: "{colour} {animal}"}
    may_change: {name: }
    teardown: [settings put global device_name Phone]
    solution:
      - open_app: Settings
      - tap: About phone
      - tap: Device name
      - tap: Name
      - key: clear
      - type: "{colour} {animal}"
      - tap: Save
    harder: # For benchmark rounds only.
      implicit: "When friends look for this phone over Bluetooth, they should see {colour} {animal}"
      constraints:
        - say: Leave the new name showing on the screen.
          checks: [{screen: "{colour} {animal}"}]

  - id: example.auto_rotate
    scenario: system
    needs: [Settings]
    instruction: Turn {state.word} auto-rotate
    split: train # Two instances are too few to share among the splits.
    params:
      state:
        - {word: on, before: 0, after: 1}
        - {word: off, before: 1, after: 0}
    setup: ["settings put system accelerometer_rotation {state.before}"]
    checks:
      - {probe: rotation, equals: "{state.after}"}
    may_change: {rotation: }
    teardown: [settings put system accelerometer_rotation 0]
    solution:
      - open_app: Settings
      - tap: Display
      - tap: Auto-rotate
