"""What a phone agent is asked to do, and how that is checked."""
