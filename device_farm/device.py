"""What the farm asks of any phone."""

from dataclasses import dataclass, field
from typing import Literal, Protocol

from device_farm.actions import Action
from device_farm.screen import Screen

Platform = Literal["android", "ios"]


def device_kind(platform: Platform, simulated: bool) -> str:
    """Samples of one kind of device do not make up for those that another lacks."""
    return f"{'virtual' if simulated else 'physical'} {platform}"


@dataclass(frozen=True)
class DeviceInfo:
    hardware_id: str
    """The same over any cable or address."""
    platform: Platform
    model: str
    system: str
    size: tuple[int, int]
    locale: str
    apps: dict[str, str] = field(default_factory=dict)
    """The version of each installed package; empty where the phone does not say."""
    accounts: tuple[str, ...] = ()
    driver: str = ""
    """How it is driven: `uiautomator2`, `adb`, `wda`, `mobilegym` or `virtual`."""
    networked: bool = False
    """It is reached over its own network, so cutting that would lose it."""
    simulated: bool = False
    """An emulator, a simulator or a virtual phone. Reports set it apart; nothing else treats it so."""
    reset: str = ""
    """A shell command that makes it as new, and is run before each episode."""


@dataclass(frozen=True)
class Health:
    awake: bool
    battery: float | None = None
    """From 0 to 1; None for a phone with no battery."""
    temperature_c: float | None = None
    locked: bool | None = None
    hot: bool | None = None
    """The system says that it is throttling. None, here and above, where the phone does not say."""
    boot: str | None = None
    """It changes whenever the phone restarts. None where the phone does not say."""


class Device(Protocol):
    """A phone. Any method raises DeviceError when the phone cannot be reached or read."""

    def info(self) -> DeviceInfo: ...

    def observe(self, *, screenshot: bool = True) -> Screen:
        """After an action, once the screen has settled."""

    def act(self, action: Action) -> None:
        """Carry out an input or a `wait`, at most once. `open_app` gets a package name.

        Raises ActionRefused if the action itself is at fault.
        """

    def shell(self, command: str) -> tuple[int, str]:
        """Run a task's setup, teardown or probe; give its exit status and all that it printed.

        An iPhone has no shell: it takes the few `wda` commands, and raises DeviceError for any other.
        """

    def stop_app(self, package: str) -> None:
        """End the app, so that it next opens on its first page. It keeps its data."""

    def health(self) -> Health: ...

    def close(self) -> None:
        """Stop what the driver started on the phone, so that other tools can use it. It never raises."""
