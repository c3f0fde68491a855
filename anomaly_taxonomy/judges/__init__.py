"""From an episode to its verdict."""
