"""What a virtual phone shows and does when it is an iPhone. Lengths are in points."""

import io
import re
import uuid
from collections.abc import Collection
from typing import Any

from PIL import Image

from device_farm.actions import Action, Kind
from device_farm.screen import Element, Screen
from device_farm.sim.ios.source import (
    MULTILINE,
    PACKAGES,
    SPRINGBOARD,
    SWITCH_WIDTH,
    Source,
    bundle_of,
    is_alert,
)
from device_farm.sim.phone import VirtualPhone
from device_farm.sim.timing import Profile

Body = dict[str, Any]

SYSTEM = "18.5"
POINTS = {2: (414, 896), 3: (390, 844)}
"""By scale: an iPhone 11 and an iPhone 14."""

_EDGE = 12
_HOLD_S = 0.5
_ROTATIONS = {
    "PORTRAIT": 0,
    "LANDSCAPE": 1,
    "UIA_DEVICE_ORIENTATION_PORTRAIT_UPSIDEDOWN": 2,
    "UIA_DEVICE_ORIENTATION_LANDSCAPERIGHT": 3,
}
_STATUSES = {
    **dict.fromkeys(("invalid argument", "invalid element state"), 400),
    **dict.fromkeys(("invalid session id", "no such alert", "no such element"), 404),
    **dict.fromkeys(("stale element reference", "unknown command"), 404),
}


class WdaError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.status = _STATUSES.get(code, 500)
        self.value = {"error": code, "message": message, "traceback": ""}


class VirtualIphone:
    """`quirks` may change while it runs, but for `locked` and `video`, which are the phone's own switches."""

    def __init__(self, serial: str, scale: int, profile: Profile, quirks: Collection[str] = ()) -> None:
        width, height = POINTS[scale]
        self.phone = VirtualPhone(serial, (width * scale, height * scale), real_time=True, profile=profile)
        self.scale, self.quirks = scale, set(quirks)
        self._orientation = "PORTRAIT"
        self.phone.lock("locked" in quirks)
        self.phone.play_video("pixels" if "video" in quirks else "")

    def device_info(self) -> Body:
        return {
            "timeZone": "UTC",
            "currentLocale": "en_US",
            "model": "iPhone",
            "name": "iPhone",
            "uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, self.phone.serial)).upper(),
            "userInterfaceIdiom": 0,
            "userInterfaceStyle": "light",
            "isSimulator": True,
            "thermalState": 2 if "hot" in self.quirks else 0,
        }

    def window_size(self) -> dict[str, int]:
        width, height = self.phone.system.size
        return {"width": width // self.scale, "height": height // self.scale}

    def orientation(self) -> str:
        return "LANDSCAPE" if _ROTATIONS[self._orientation] % 2 else "PORTRAIT"

    def turn(self, orientation: str) -> None:
        if orientation not in _ROTATIONS:
            raise WdaError("unknown error", "Unable To Rotate Device")
        self._orientation = orientation
        self.phone.shell(f"settings put system user_rotation {_ROTATIONS[orientation]}")

    def foreground(self) -> str:
        return bundle_of(self._now().app)

    def state_of(self, bundle: str) -> int:
        """XCUIApplicationState: not running, in the background, or in front."""
        if bundle == self.foreground():
            return 4
        return 3 if PACKAGES.get(bundle) in self.phone.system.state["stacks"] else 1

    def source(self, excluded: Collection[str], max_depth: int) -> str:
        if "no-tree" in self.quirks:
            raise WdaError("unknown error", "Cannot get 'xml' source of the current application")
        screen = self.phone.observe(screenshot=False)
        masked = max(self.phone.system.window().masked.values(), default=0)
        xml = Source(screen, self.scale, masked, self.quirks).xml(excluded, max_depth)
        return xml[: len(xml) // 2] if "cut-xml" in self.quirks else xml

    def screenshot(self) -> bytes:
        if "screenshot-error" in self.quirks:
            raise WdaError("unable to capture screen", "Cannot take a screenshot within 20000 ms timeout")
        if "black-screenshot" in self.quirks:
            Image.new("RGB", self.phone.system.size).save(file := io.BytesIO(), "PNG")
            return file.getvalue()
        png = self.phone.screenshot()
        return png[: len(png) // 2] if "cut-png" in self.quirks else png

    def focus(self) -> tuple[str, Element]:
        """The field that has it, and an id for that."""
        if "focus-error" in self.quirks:
            raise WdaError("unknown error", "Error getting main window kAXErrorServerNotFound")
        if (field := self._field()) is None:
            raise WdaError("no such element", "unable to find an element")
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{field.resource_id} {field.hint}")).upper(), field

    def element(self, identifier: str) -> Element:
        if self._field() is None or self.focus()[0] != identifier:
            raise WdaError(
                "stale element reference", "The element is not present in the current view anymore"
            )
        return self.focus()[1]

    def alert(self) -> tuple[Element, ...]:
        if not is_alert(screen := self._now()):
            raise WdaError(
                "no such alert", "An attempt was made to operate on a modal dialog when one was not open"
            )
        return screen.elements or ()

    def accept_alert(self) -> None:
        self.phone.act(self._now().touch([e for e in self.alert() if e.clickable][-1]).action)

    def touch(self, kind: Kind, body: Body) -> None:
        if "app-crash" in self.quirks and self.foreground() != SPRINGBOARD:
            self.quirks.remove("app-crash")
            self.terminate(self.foreground())
            return
        if kind == "long_press" and float(body["duration"]) < _HOLD_S:
            kind = "tap"
        if point := self._fractions(body["x"], body["y"]):
            screen = self._now()
            touched = screen.element_at(*point)
            # Beside its switch, a row takes no tap; nor does the screen beside an alert.
            on_row = (
                touched and touched.checkable and body["x"] < touched.bounds[2] / self.scale - SWITCH_WIDTH
            )
            left, top, right, bottom = screen.box(frame := (screen.elements or ())[0])
            beside = frame.bounds[0] > 0 and not (left <= point[0] <= right and top <= point[1] <= bottom)
            if not (on_row or beside):
                self.phone.act(Action(kind, *point))

    def drag(self, body: Body) -> None:
        start = self._fractions(body["fromX"], body["fromY"])
        end = self._fractions(body["toX"], body["toY"])
        if not (start and end):
            return
        state = self.phone.system.state
        if body["fromY"] >= self.window_size()["height"] - _EDGE and end[1] < 0.8:
            self.phone.act(Action("key", key="recents" if body.get("holdDuration", 0) >= _HOLD_S else "home"))
        elif body["fromX"] <= _EDGE and end[0] > 0.5:
            # The gesture leaves a page, and never an app or an alert.
            if len(state["stacks"][state["foreground"]]) > 1 and not is_alert(self._now()):
                self.phone.act(Action("key", key="back"))
        else:
            self.phone.act(Action("swipe", *start, *end))

    def keys(self, text: str) -> None:
        if (field := self._field()) is None:
            if "old-wda" in self.quirks:
                said = "The on-screen keyboard must be present to send keys"
                raise WdaError(
                    "invalid element state", f'Error Domain=com.facebook.WebDriverAgent Code=1 "{said}"'
                )
            return
        if set(text) == {"\b"}:
            self.phone.shell("input keyevent" + " DEL" * len(text))
            return
        if "smart-punctuation" in self.quirks:
            text = text.replace("'", "\u2019").replace('"', "\u201d")
        for part in [text] if field.short_id in MULTILINE else re.findall(r"\n|[^\n]+", text):
            is_return = part == "\n" and field.short_id not in MULTILINE
            self.phone.act(Action("key", key="enter") if is_return else Action("type", text=part))

    def launch(self, bundle: str) -> None:
        if bundle == SPRINGBOARD:
            if self.foreground() != SPRINGBOARD:
                self.press("home")
        elif "false-launch" not in self.quirks:
            if bundle not in PACKAGES:
                raise WdaError("invalid argument", f'The request to open "{bundle}" failed.')
            self.phone.act(Action("open_app", app=PACKAGES[bundle]))

    def press(self, button: str) -> None:
        if button == "home":
            self.phone.act(Action("key", key="home"))

    def terminate(self, bundle: str) -> bool:
        if running := self.state_of(bundle) > 1:
            self.phone.stop_app(PACKAGES[bundle])
        return running

    def _now(self) -> Screen:
        """The screen as it will rest, which takes no time to learn."""
        system = self.phone.system
        with system.display.timing.turn:
            window = system.window()
            return Screen(system.size, window.package, tuple(window.elements))

    def _field(self) -> Element | None:
        return next((e for e in self._now().elements or () if e.focused), None)

    def _fractions(self, x: float, y: float) -> tuple[float, float] | None:
        """None for a point off the screen, which WebDriverAgent accepts and nothing feels."""
        size = self.window_size()
        across, down = x / size["width"], y / size["height"]
        return (across, down) if 0 <= across <= 1 and 0 <= down <= 1 else None
