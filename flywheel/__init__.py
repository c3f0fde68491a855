"""The product: what a person runs and sees, and the wiring."""
