# Tasks that are written from maps, on the registered phones if there are any. They are a few hundred short
# ones, so each is shown about three times; and they have few labels, so training renames them.
preset: phones
farm:
  devices: auto
  screenshots: false
demonstrations:
  episodes: 600
first_sft:
  updates: 1000
  renaming: 0.7
sft:
  renaming: 0.7
