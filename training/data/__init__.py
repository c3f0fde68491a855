"""From episodes and samples to what a trainer reads."""
