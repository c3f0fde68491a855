"""A phone that lives in this process."""

import json

from device_farm.actions import Action
from device_farm.device import DeviceInfo, Health
from device_farm.errors import ActionRefused
from device_farm.screen import UNASKED, Screen
from device_farm.sim import shell
from device_farm.sim.catalogue import apps
from device_farm.sim.display import Restless
from device_farm.sim.state import State, diff
from device_farm.sim.system import BATTERY, LOCALE, MODEL, RELEASE, TEMPERATURE_C, System
from device_farm.sim.timing import Profile

__all__ = ["VirtualPhone", "diff"]


class VirtualPhone:
    """A `Device`. Its clock moves only on `wait`, unless `real_time` ties it to the wall clock.

    With a `profile`, inputs and captures take time, and several threads may use it at once. `observe` then
    gives the screen of that moment, moving or not: settling is the job of the driver in front of it.
    """

    def __init__(
        self,
        serial: str = "virtual-0",
        size: tuple[int, int] = (1080, 2400),
        real_time: bool = False,
        profile: Profile | None = None,
    ) -> None:
        self.serial, self.size, self._profile = serial, size, profile
        self.system = System(serial, size, real_time, profile or Profile())

    def info(self) -> DeviceInfo:
        versions = {package: str(app.version) for package, app in apps().items()}
        return DeviceInfo(
            self.serial,
            "android",
            MODEL,
            RELEASE,
            self.size,
            LOCALE,
            versions,
            driver="virtual",
            simulated=True,
        )

    def health(self) -> Health:
        return Health(True, BATTERY, TEMPERATURE_C, locked=self.system.locked, hot=False)

    def lock(self, locked: bool = True) -> None:
        """A locked phone asks for its PIN, and takes every input without a word and without effect."""
        self.system.locked = locked

    def play_video(self, moving: Restless = "pixels") -> None:
        """Keep the `pixels` from ever resting, or the `tree` too; an empty string stops it."""
        self.system.display.restless = moving

    def observe(self, *, screenshot: bool = True) -> Screen:
        system = self.system
        timed = self._profile or system.display.restless
        elements = system.display.tree() if timed else tuple(system.window().elements)
        if screenshot:
            return Screen(system.size, elements[0].package, elements, self.screenshot())
        return Screen(system.size, elements[0].package, elements, missing=UNASKED)

    def screenshot(self) -> bytes:
        """A PNG, without the tree and the time that it takes."""
        return self.system.display.frame()

    def act(self, action: Action) -> None:
        if self._profile is None or action.kind == "wait":
            self._act(action)
        else:
            with self.system.display.input():
                self._act(action)

    def _act(self, action: Action) -> None:
        system, (width, height) = self.system, self.system.size
        x, y = (action.x or 0) * width, (action.y or 0) * height
        match action.kind:
            case "tap" | "long_press":
                system.touch(x, y, long=action.kind == "long_press")
            case "double_tap":
                system.touch(x, y)
                system.touch(x, y)
            case "swipe":
                system.swipe(x, y, (action.x2 or 0) * width, (action.y2 or 0) * height)
            case "type":
                system.type(str(action.text))
            case "key":
                system.key(str(action.key))
            case "open_app":
                if action.app not in apps():
                    raise ActionRefused(f"{action.app} is not installed")
                system.launch(action.app)
            case "wait":
                system.wait()
            case _:
                raise ActionRefused(f"{action.kind} is not something that a phone does")

    def close(self) -> None:
        """It holds nothing but memory."""

    def stop_app(self, package: str) -> None:
        with self.system.display.timing.turn:
            self.system.stop(package)

    def shell(self, command: str) -> tuple[int, str]:
        with self.system.display.timing.turn:
            return shell.run(self.system, command)

    def run(self, command: str) -> tuple[int, bytes]:
        """As `shell`, but with the bytes that were printed, which may be a PNG file."""
        status, printed = self.shell(command)
        return status, printed.encode(errors="surrogateescape")

    def snapshot(self) -> State:
        """A copy of the whole state, fit for `json.dumps`."""
        return _copy(self.system.state)

    def restore(self, state: State) -> None:
        self.system.state = _copy(state)
        self.system.changed()

    def fork(self) -> "VirtualPhone":
        """A phone in the same state, which goes its own way from here."""
        twin = VirtualPhone(self.serial, self.size, self.system.real_time, self._profile)
        twin.restore(self.system.state)
        return twin


def _copy(state: State) -> State:
    copy: State = json.loads(json.dumps(state))
    return copy
