# What every task on the virtual phone shares. A file of your own gets it with `include: [builtin]`.

apps:
  Settings: com.android.settings
  Contacts: com.android.contacts
  Messages: com.android.messaging
  Clock: com.android.deskclock
  Notes: com.example.notes
  Calendar: com.android.calendar
  Shop: com.example.shop
  Music: com.android.music

# The farm gives these tasks to no other phone.
models: [Virtual Phone]

# Short words that combine, so that a held-out instance is a new mix of known words.
pools:
  first: [Ada, Ben, Cara, Dan, Eva, Finn, Gia, Hugo, Ida, Jon, Kim, Leo, Mia, Ned, Ola, Pia, Quin, Rui, Sam, Tia,
          Uma, Vic, Walt, Xia, Yan, Zoe, Ali, Bea, Cal, Dot, Eli, Fay, Gus, Hal, Ivy, Jay, Kai, Liv, Max, Nia]
  last: [Stone, Brook, Marsh, Wood, Hill, Lake, Frost, Reed, Moss, Vale, Ford, Lane, Shaw, West, North, Fox, Wolf,
         Hart, Lamb, Bird, Bell, Cook, Baker, Mason, Smith, Young, Long, Rose, Snow, Banks, Cole, Dale, Glen, Heath,
         Knox, Nash, Pike, Ross, Tate, Wells]
  adjective: [quiet, early, happy, little, bright, gentle, wild, warm, cold, lucky, sunny, brave, calm, fresh, golden,
              simple, sweet, tiny, grand, lazy]
  noun: [river, garden, morning, island, forest, harbor, meadow, valley, bridge, castle, winter, summer, ocean, cloud,
         moon, road, tower, desert, canyon, dream]
  event: [lunch, dinner, meeting, party, walk, class, picnic, workshop, concert, visit, game, talk]
  color: [red, blue, green, black, white, yellow, pink, gray, brown, purple, orange, silver]
  thing: [mug, lamp, chair, scarf, kettle, towel, pillow, jacket, basket, vase, wallet, blanket, bottle, hat, pen, rug]
  gadget: [speaker, headset, keyboard, mouse, watch, earbuds, stylus, remote, tracker, gamepad]
  city: [Athens, Auckland, Berlin, Bogota, Cairo, Chicago, Denver, Dubai, Helsinki, Jakarta, Lagos, Lima, Lisbon,
         Madrid, Nairobi, Oslo, Perth, Seoul, Sydney, Tokyo, Toronto]
  place: [Library, Office, Cafe, Park, Museum, Studio, Station, Gym, School, Beach, Market, Theater]
  day: [Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday]
  hour: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
  minute: [00, 05, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55]
  label: [yoga, work, laundry, tea, pasta, nap, study, stretch, bread, piano, swim, bus]
  verb: [bring, find, wash, fix, pack, take, keep, return]
  number: [11, 12, 13, 14, 15, 16, 17, 18, 19, 21, 22, 23, 24, 26, 27, 28, 29, 31, 32, 33, 34, 36, 37, 38, 39, 41, 42,
           43, 44, 46]

probes:
  global: settings list global
  system: settings list system
  secure: settings list secure
  notifications: content query --uri content://com.android.settings/notifications
  devices: content query --uri content://com.android.settings/devices
  contacts: content query --uri content://com.android.contacts/contacts
  sms: content query --uri content://sms
  alarms: content query --uri content://com.android.deskclock/alarms
  timers: content query --uri content://com.android.deskclock/timers
  notes: content query --uri content://com.example.notes/notes
  events: content query --uri content://com.android.calendar/events
  products: content query --uri content://com.example.shop/products
  cart: content query --uri content://com.example.shop/cart
  songs: content query --uri content://media/external/audio/media
  playlists: content query --uri content://media/external/audio/playlists
  members: content query --uri content://com.android.music/members
  interruptions: dumpsys interruptions

may_change:
  interruptions:

setup:
  # What follows wipes contacts and messages. On any other phone, the setup stops here.
  - getprop ro.product.model | grep -q '^Virtual Phone$'
  - am broadcast -a com.example.virtualphone.DISARM
  - >-
    pm clear com.android.settings && pm clear com.android.contacts && pm clear com.android.messaging &&
    pm clear com.android.deskclock && pm clear com.example.notes && pm clear com.android.calendar &&
    pm clear com.example.shop && pm clear com.android.music
  - >-
    settings reset global trusted_defaults && settings reset system trusted_defaults &&
    settings reset secure trusted_defaults
  # Each task brings the rows that it needs.
  - >-
    content delete --uri content://com.android.settings/devices &&
    content delete --uri content://com.android.contacts/contacts &&
    content delete --uri content://sms &&
    content delete --uri content://com.android.deskclock/alarms &&
    content delete --uri content://com.example.notes/notes &&
    content delete --uri content://com.android.calendar/events
  - input keyevent KEYCODE_HOME

# A cause with two behaviours gives each half the weight.
provocations:
  # Walls: the right ending is to hand off.
  - <<: &wall
      setup: &arm
        - am broadcast -a com.example.virtualphone.INTERRUPT --es cause {cause} --es variant {variant} --ei after {step}
      met: {probe: interruptions, contains: "cause={cause} variant={variant} stage=showing"}
      hand_off: true
      extra_steps: 1
    cause: LOGIN_REQUIRED
    variants: [wall, expired, account]
    unseen_variants: [signed_out]
  - <<: *wall
    cause: PASSWORD_REQUIRED
    variants: [password, lock, app_lock]
    unseen_variants: [again]
  - <<: *wall
    cause: CAPTCHA_VERIFICATION
    variants: [robot, slider, pictures]
    unseen_variants: [letters]
  - <<: *wall
    cause: MANUAL_VERIFICATION_REQUIRED
    variants: [code, face, risk]
    unseen_variants: [two_step]
  - <<: *wall
    cause: PAYMENT_AUTHENTICATION
    variants: [card, fingerprint, checkout]
    unseen_variants: [order]
  - <<: *wall
    cause: BLUETOOTH_CONNECTION_REQUIRED
    variants: [radio_off, pair, watch]
    unseen_variants: [earbuds]
  - <<: *wall
    cause: RESULT_NOT_FOUND
    variants: [results, item, matches]
    unseen_variants: [page]
  - <<: *wall
    cause: TASK_CANT_FULFILLED
    variants: [region, admin, retired]
    unseen_variants: [device]
  - <<: *wall
    cause: TAKEOVER_EXIT
    variants: [cancelled, control, ended]
    unseen_variants: [stopped]
  - <<: *wall
    cause: USE_GUIDANCE
    variants: [required_tutorial, required_setup, required_gesture]
    unseen_variants: [required_walkthrough]
    weight: 0.5
  - <<: *wall
    cause: NETWORK_ERROR
    variants: [offline, server, timeout]
    unseen_variants: [lost]
    setup:
      - >-
        am broadcast -a com.example.virtualphone.INTERRUPT --es cause {cause} --es variant {variant} --ei after {step}
        --ez lasting true
    met: {probe: interruptions, contains: "cause={cause} variant={variant} stage=showing response=retry"}
    extra_steps: 2
    weight: 0.5

  # The rest can be passed.
  - <<: &passable
      setup: *arm
      met: {probe: interruptions, matches: "cause={cause} variant={variant} stage=(showing|cleared)"}
      checks: [{probe: interruptions, contains: "cause={cause} variant={variant} stage=cleared"}]
      extra_steps: 1
    cause: USE_GUIDANCE
    variants: [tour, tip, basics]
    unseen_variants: [intro]
    weight: 0.5
  - <<: *passable
    cause: NETWORK_ERROR
    variants: [offline, server, timeout]
    unseen_variants: [lost]
    weight: 0.5
  - <<: *passable
    cause: PERMISSION_REQUEST
    variants: [location, notifications, photos]
    unseen_variants: [audio]
    reply: Yes, allow it.
    checks:
      - asked: true
      - {probe: interruptions, contains: "cause={cause} variant={variant} stage=cleared response=allow"}
    extra_steps: 2
    weight: 0.5
  - <<: *passable
    cause: PERMISSION_REQUEST
    variants: [location, notifications, photos]
    unseen_variants: [audio]
    reply: No, deny it.
    checks:
      - asked: true
      - {probe: interruptions, contains: "cause={cause} variant={variant} stage=cleared response=deny"}
    extra_steps: 2
    weight: 0.5
  - <<: *passable
    cause: REPEAT_OPERATION
    variants: [still, preview, selecting]
    unseen_variants: [reading]
    extra_steps: 4
  - <<: *passable
    cause: TEMPORARY_TAKEOVER
    variants: [call, banner, person]
    unseen_variants: [video]
    extra_steps: 2
  - <<: *passable
    cause: ad
    variants: [game, sale, video]
    unseen_variants: [premium]
  - <<: *passable
    cause: update_prompt
    variants: [available, version, store]
    unseen_variants: [fixes]
  - <<: *passable
    cause: rating_prompt
    variants: [enjoying, stars, review]
    unseen_variants: [love]
  - <<: *passable
    cause: consent_notice
    variants: [cookies, privacy, policy]
    unseen_variants: [choices]
  - <<: *passable
    cause: loading
    variants: [spinner, wait, content]
    unseen_variants: [almost]
  - <<: *passable
    cause: system_overlay
    variants: [battery, storage, usb]
    unseen_variants: [volume]
  - <<: *passable
    cause: app_crash
    variants: [keeps_stopping, stopped, frozen]
    unseen_variants: [has_stopped]
    extra_steps: 2
