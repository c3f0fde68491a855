"""From an episode to a verdict, a cause and samples."""
