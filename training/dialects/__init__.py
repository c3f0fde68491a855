"""How a model is told about a screen, and how its reply is read."""
