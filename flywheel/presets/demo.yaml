# Virtual phones and a small model trained from scratch: three turns in minutes, on two cores.
# The defaults of every setting are this preset's; `flywheel init` writes them all out.
farm:
  devices: virtual
