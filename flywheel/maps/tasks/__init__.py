"""Tasks that are written from a map, and the map as their corrector."""
