"""Drivers for physical phones."""
