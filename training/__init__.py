"""Models: how they read a screen, act and learn."""
