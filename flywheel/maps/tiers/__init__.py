"""Sends each part of a request to the cheapest tier that can serve it: map, local model, cloud model."""
