"""The virtual phone's screenshots, painted from its UI tree."""

from device_farm.sim.draw.windows import draw

__all__ = ["draw"]
