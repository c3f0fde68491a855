"""A phone that lives in this process."""

import json

from device_farm.actions import Action
from device_farm.device import DeviceInfo, Health
from device_farm.errors import ActionRefused
from device_farm.screen import Screen
from device_farm.sim import shell
from device_farm.sim.catalogue import apps
from device_farm.sim.state import State, diff
from device_farm.sim.system import BATTERY, LOCALE, MODEL, RELEASE, TEMPERATURE_C, System

__all__ = ["VirtualPhone", "diff"]


class VirtualPhone:
    """A `Device`. Its clock moves only on `wait`, unless `real_time` ties it to the wall clock."""

    def __init__(
        self, serial: str = "virtual-0", size: tuple[int, int] = (1080, 2400), real_time: bool = False
    ) -> None:
        self.serial, self.size = serial, size
        self._system = System(serial, size, real_time)

    def info(self) -> DeviceInfo:
        versions = {package: str(app.version) for package, app in apps().items()}
        return DeviceInfo(self.serial, "android", MODEL, RELEASE, self.size, LOCALE, versions)

    def health(self) -> Health:
        return Health(awake=True, battery=BATTERY, temperature_c=TEMPERATURE_C)

    def observe(self, *, screenshot: bool = True) -> Screen:
        window = self._system.window()
        if screenshot:
            return Screen(self.size, window.package, tuple(window.elements), self._system.screenshot())
        return Screen(
            self.size, window.package, tuple(window.elements), missing="no screenshot was asked for"
        )

    def act(self, action: Action) -> None:
        system, (width, height) = self._system, self.size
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

    def stop_app(self, package: str) -> None:
        self._system.stop(package)

    def shell(self, command: str) -> tuple[int, str]:
        return shell.run(self._system, command)

    def run(self, command: str) -> tuple[int, bytes]:
        """As `shell`, but with the bytes that were printed, which may be a PNG file."""
        status, printed = self.shell(command)
        return status, printed.encode(errors="surrogateescape")

    def snapshot(self) -> State:
        """A copy of the whole state, fit for `json.dumps`."""
        return _copy(self._system.state)

    def restore(self, state: State) -> None:
        self._system.state = _copy(state)
        self._system.changed()

    def fork(self) -> "VirtualPhone":
        """A phone in the same state, which goes its own way from here."""
        twin = VirtualPhone(self.serial, self.size, self._system.real_time)
        twin.restore(self._system.state)
        return twin

    diff = staticmethod(diff)


def _copy(state: State) -> State:
    copy: State = json.loads(json.dumps(state))
    return copy
