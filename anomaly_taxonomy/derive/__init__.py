"""From judged episodes to training samples."""
