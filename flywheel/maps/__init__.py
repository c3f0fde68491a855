"""App maps: an app's screens and the taps between them, found once and followed with no model."""
