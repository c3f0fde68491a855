"""Makes a map by exploring an app."""
