"""One policy on one phone at one task."""
