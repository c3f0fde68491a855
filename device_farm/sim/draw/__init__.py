"""The virtual phone's screenshots, painted from its UI tree."""

from device_farm.sim.draw.windows import Scene, draw, encode

__all__ = ["Scene", "draw", "encode"]
