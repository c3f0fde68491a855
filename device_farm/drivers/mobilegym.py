"""A phone of MobileGym, the simulator that runs in a browser."""

import re
from typing import Any

from device_farm.actions import Action
from device_farm.device import DeviceInfo, Health
from device_farm.drivers.inputs import not_an_input
from device_farm.drivers.mobilegym_browser import SCALE, TIMEOUT_S, VIEWPORT, Tab
from device_farm.drivers.mobilegym_shell import PROGRAM, RESET, Shell
from device_farm.drivers.settle import Settler
from device_farm.errors import ActionRefused, InputError
from device_farm.screen import UNASKED, Element, Screen
from device_farm.tasks.task import digest

_WHERE = re.compile(
    r"(?P<scheme>https?://)?(?P<place>([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?(/[^\s#]*)?)(#(?P<name>[\w.-]+))?",
    re.ASCII | re.IGNORECASE,
)
_SIZE = VIEWPORT[0] * SCALE, VIEWPORT[1] * SCALE
_TOUCHES = {"tap": "tap", "double_tap": "doubleTap", "long_press": "longPress"}
_KEYS = {"back": "back", "home": "home", "recents": "recent", "enter": "enter"}


class MobileGymPhone:
    """The `Device` at `mobilegym://WHERE`, where WHERE is HOST:PORT or a whole URL.

    Its state lives in a browser of its own, so one server carries as many phones as are given a `#NAME`.
    """

    def __init__(self, where: str, *, timeout_s: float = TIMEOUT_S) -> None:
        if not (found := _WHERE.fullmatch(where)):
            raise InputError(f"{where[:80]!r} is not MobileGym's address; write it as mobilegym://HOST:PORT")
        self._tab = Tab(f"{found['scheme'] or 'http://'}{found['place']}", timeout_s)
        self._id = f"{PROGRAM}-{digest(self._tab.url, found['name']):016x}"
        self._settler, self._shell = Settler(), Shell(self._call, self._reset)
        self._used = False

    def info(self) -> DeviceInfo:
        about = self._call("about")
        return DeviceInfo(
            hardware_id=self._id,
            platform="android",
            model="MobileGym",
            system=about["system"],
            size=_SIZE,
            locale=about["locale"],
            apps=about["apps"],
            driver=PROGRAM,
            simulated=True,
            reset=RESET,
        )

    def health(self) -> Health:
        """Its battery is part of the state that tasks set, and never a reason to rest it."""
        self._call("about")
        return Health(awake=True, locked=False, boot=self._tab.boot)

    def observe(self, *, screenshot: bool = True) -> Screen:
        screen = self._settler.settle(self._look)
        if not screenshot:
            return screen
        image = self._tab.run(lambda page: page.screenshot(type="jpeg", quality=85))
        return Screen(_SIZE, screen.app, screen.elements, image)

    def act(self, action: Action) -> None:
        start, end = _point(action.x, action.y), _point(action.x2, action.y2)
        if action.kind == "wait":
            self._settler.wait()
        elif action.kind in _TOUCHES:
            self._send("input", _TOUCHES[action.kind], *start)
        elif action.kind == "swipe":
            self._send("input", "swipe", start, end)
        elif action.kind == "type" or action.key == "clear":
            self._send("type", action.text or "", action.key == "clear")
        elif action.kind == "key":
            self._send("input", _KEYS[str(action.key)])
        elif action.kind == "open_app":
            self._send("open", action.app)
        else:
            raise not_an_input(action)

    def shell(self, command: str) -> tuple[int, str]:
        self._used |= command != RESET
        self._settler.disturb(expect_change=False)
        return self._shell.run(command)

    def stop_app(self, package: str) -> None:
        self._send("stop", package)

    def close(self) -> None:
        self._tab.close()

    def _reset(self) -> None:
        if self._used:
            self._tab.forget()
            self._used, self._settler = False, Settler()

    def _look(self) -> Screen:
        seen = self._call("look", SCALE)
        elements = tuple(Element(**e | {"bounds": tuple(e["bounds"])}) for e in seen["elements"])
        return Screen(_SIZE, seen["app"], elements, missing=UNASKED)

    def _send(self, name: str, *given: object) -> None:
        self._used = True
        refusal = self._call(name, *given)
        self._settler.disturb()
        if isinstance(refusal, str):
            raise ActionRefused(refusal)

    def _call(self, name: str, *given: object) -> Any:
        script = "([name, given]) => __FLYWHEEL__[name](...given)"
        return self._tab.run(lambda page: page.evaluate(script, [name, list(given)]))


def _point(x: float | None, y: float | None) -> list[float]:
    return [min((at or 0) * side, side - 1) for at, side in zip((x, y), VIEWPORT, strict=True)]
