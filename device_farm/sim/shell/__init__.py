"""The virtual phone's shell: a small sh, and the commands of a real phone in that phone's words."""

from device_farm.sim.shell.interpreter import run

__all__ = ["run"]
