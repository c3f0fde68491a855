# Tasks that are written from maps, on the registered phones if there are any. They are a few hundred short
# ones, each with a solution, so most of the phones' time goes to demonstrations.
preset: phones
turns: 2
farm:
  devices: auto
  screenshots: false
demonstrations:
  episodes: 600
first_sft:
  updates: 1800
  learning_rate: 1.5e-2
model:
  layers: 4
  renaming: 0.85  # a model from scratch would learn so few labels by heart
