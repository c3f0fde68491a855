"""One screen: what is on it, which of a map's it is, and what may be touched there."""
