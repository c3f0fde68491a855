"""Follows a map, and repairs it where the app has changed."""
