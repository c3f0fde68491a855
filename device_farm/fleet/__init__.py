"""Many phones at work, held by Ray actors."""
