"""What the farm asks of any phone."""

from dataclasses import dataclass, field
from typing import Protocol

from device_farm.actions import Action
from device_farm.screen import Screen


@dataclass(frozen=True)
class DeviceInfo:
    hardware_id: str
    """The same over any cable or address."""
    platform: str
    model: str
    system: str
    size: tuple[int, int]
    locale: str
    apps: dict[str, str] = field(default_factory=dict)
    """The version of each installed package."""


@dataclass(frozen=True)
class Health:
    awake: bool
    battery: float | None = None
    """From 0 to 1; None for a phone with no battery."""
    temperature_c: float | None = None


class Device(Protocol):
    """A phone. Any method raises DeviceError when the phone cannot be reached or read."""

    def info(self) -> DeviceInfo: ...

    def observe(self, *, screenshot: bool = True) -> Screen: ...

    def act(self, action: Action) -> None:
        """Carry out an input or a `wait`, at most once. `open_app` gets a package name.

        Raises ActionRefused if the action itself is at fault.
        """

    def shell(self, command: str) -> tuple[int, str]:
        """Run a task's setup, teardown or probe; give its exit status and all that it printed."""

    def health(self) -> Health: ...
