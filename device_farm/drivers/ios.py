"""An iPhone, driven through the WebDriverAgent that runs on it."""

import re
import shlex
import time
from collections.abc import Mapping
from urllib.parse import urlsplit

from device_farm.actions import Action
from device_farm.device import DeviceInfo, Health
from device_farm.drivers import inputs, ios_typing
from device_farm.drivers.ios_capture import SOURCE, Capture
from device_farm.drivers.ios_tree import MODALS
from device_farm.drivers.settle import Settler
from device_farm.drivers.wda_link import RESTART, TIMEOUT_S, WdaLink, WdaRefusal
from device_farm.errors import ActionRefused, DeviceError, InputError
from device_farm.screen import Element, Screen

SWITCH_S = 5.0
"""How long an app may take to come to the front, or to end."""
HOME = "com.apple.springboard"
BUILT_IN = tuple(
    f"com.apple.{name}"
    for name in (
        "springboard", "Preferences", "MobileAddressBook", "MobileSMS", "mobiletimer", "mobilenotes",
        "mobilecal", "Music", "mobilesafari", "mobilemail", "mobilephone", "mobileslideshow", "camera",
        "Maps", "reminders", "weather", "calculator", "Health", "DocumentsApp", "AppStore",
    )
)  # fmt: skip

_LONG_PRESS_S = 0.8
_POLL_S = 0.1
_RUNNING = (2, 3, 4)
"""XCUIApplicationState: suspended, in the background, in front."""
_SERIOUS = 2
"""NSProcessInfoThermalState, from which the system throttles."""
_SQUAREST_WITHOUT_HOME_BUTTON = 2.0


class IosPhone:
    """The `Device` whose WebDriverAgent is at `url`. It connects when it is first used.

    WebDriverAgent cannot list apps, so `apps` declares those beyond Apple's own: bundle id -> version.
    """

    def __init__(self, url: str, *, apps: Mapping[str, str] = {}, timeout_s: float = TIMEOUT_S) -> None:
        if not re.fullmatch(r"https?://[^\s/?#]+(/[^\s?#]*)?", url):
            raise InputError(f"{url[:80]!r} is not an iPhone's address; write it as http://HOST:8100")
        self._link = WdaLink(url, timeout_s)
        self.url, self._apps = self._link.url, dict(apps)
        self._capture, self._settler = Capture(self._link), Settler()
        self._seen: Screen | None = None
        self._tap_route = "/wda/tap"

    def info(self) -> DeviceInfo:
        match self._link.field("/status", "os"), self._link.read("/wda/device/info"):
            case {"version": str(system)}, {"uuid": str(identifier), **device} if identifier != "unknown":
                return DeviceInfo(
                    hardware_id=identifier,
                    platform="ios",
                    model=str(device.get("model", "")),
                    system=system,
                    size=self._capture.upright_pixels(),
                    locale=str(device.get("currentLocale", "")).partition("@")[0].replace("_", "-"),
                    apps=dict.fromkeys(BUILT_IN, system) | self._apps,
                    driver="wda",
                    networked=urlsplit(self.url).hostname not in ("localhost", "127.0.0.1", "::1"),
                    simulated=device.get("isSimulator") is True,
                )
        raise DeviceError(
            f"{self.url} does not say which iPhone it is. Unlock it, and update WebDriverAgent."
        )

    def health(self) -> Health:
        locked, device = self._is_locked(), self._link.read("/wda/device/info")
        match device, self._link.query("/wda/batteryInfo"):
            case dict(), {"level": int(level) | float(level)}:
                heat = device.get("thermalState")
                hot = heat >= _SERIOUS if isinstance(heat, int) else None
                return Health(not locked, level if level >= 0 else None, locked=locked, hot=hot)
        raise self._link.strange("/wda/batteryInfo")

    def shell(self, command: str) -> tuple[int, str]:
        """It has none, but passes on the three requests that phoneshell's tasks make, and Backspace."""
        match shlex.split(command) if command.startswith("wda ") else []:
            case ["wda", "source"]:
                return 0, str(self._link.read(SOURCE))
            case ["wda", "state", package]:
                return 0, str(self._state(package))
            case ["wda", "erase", count] if count.isdecimal():
                self._keys("\b" * int(count))
                return 0, ""
            case ["wda", "url", url]:
                self._send("/url", {"url": url})
                return 0, ""
        raise DeviceError(
            f"{self.url} is an iPhone, which has no shell to run {command[:80]!r}. "
            "Give the task setup, checks and teardown in Python or on the screen."
        )

    def close(self) -> None:
        """WebDriverAgent is the user's to stop, and ending its session could close an app."""

    def stop_app(self, package: str) -> None:
        if package == HOME:
            return
        self._disturb(expect_change=False)
        self._link.write("/wda/apps/terminate", {"bundleId": package})
        deadline = time.monotonic() + SWITCH_S
        while self._runs(package):
            if time.monotonic() > deadline:
                raise self._dropped(f"{package} is still running")
            time.sleep(_POLL_S)

    def observe(self, *, screenshot: bool = True) -> Screen:
        self._link.session()  # Its settings shape the tree, and starting one can move the screen.
        self._seen = self._settler.settle(lambda: self._capture.look(screenshot))
        return self._seen

    def glance(self) -> bytes:
        """A screenshot, which needs no session. Raises ValueError if it is black."""
        return self._capture.screenshot()[0]

    def act(self, action: Action) -> None:
        match action.kind, action.key:
            case "wait", _:
                self._seen = None
                self._settler.wait()
            case "tap", _:
                self._tap(action)
            case "double_tap", _:
                self._send("/wda/doubleTap", self._point(action.x, action.y))
            case "long_press", _:
                self._send(
                    "/wda/touchAndHold", {**self._point(action.x, action.y), "duration": _LONG_PRESS_S}
                )
            case "swipe", _:
                self._drag((action.x, action.y), (action.x2, action.y2))
            case "type", _:
                self._type(action.text or "")
            case "open_app", _:
                self._open(action.app or "")
            case "key", "back":
                self._back()
            case "key", "home":
                self._home()
            case "key", "enter":
                self._keys("\n")
            case "key", "clear":
                inputs.clear_field(self, lambda count: self._keys("\b" * count))
            case "key", "recents":
                self._recents()
            case _:
                raise inputs.not_an_input(action)

    def _tap(self, action: Action) -> None:
        point = self._point(action.x, action.y)
        try:
            self._send(self._tap_route, point)
        except WdaRefusal as refusal:
            # Only this refusal proves that nothing was tapped. Before version 6 the route had another name.
            if refusal.code != "unknown command":
                raise
            self._send("/wda/tap/0", point)
            self._tap_route = "/wda/tap/0"

    def _drag(self, start: tuple[float | None, float | None], end: tuple[float | None, float | None]) -> None:
        # `duration` is how long the finger rests before it moves. A W3C drag is many times slower.
        self._send("/wda/dragfromtoforduration", {**self._path(start, end), "duration": 0})

    def _back(self) -> None:
        screen = self._screen()
        if _has_modal(screen):
            raise ActionRefused("an iPhone's alert has no way back; tap one of its buttons")
        if button := _back_button(screen):
            self._tap(screen.touch(button).action)
        else:
            self._drag((0, 0.5), (0.8, 0.5))

    def _home(self) -> None:
        if self._link.foreground() == HOME:
            # The other route only activates SpringBoard, which the folders and app switcher belong to.
            self._send("/wda/pressButton", {"name": "home"})
            return
        self._require_unlocked()
        self._disturb()
        self._link.write_sessionless("/wda/homescreen")
        if not self._comes_to_front(HOME):
            raise self._dropped("the home screen did not show")

    def _recents(self) -> None:
        size = self._screen().size
        if max(size) / min(size) < _SQUAREST_WITHOUT_HOME_BUTTON:
            raise ActionRefused("WebDriverAgent cannot open the app switcher of a model with a Home button")
        pace = {"pressDuration": 0, "velocity": 500, "holdDuration": 1}
        self._send("/wda/pressAndDragWithVelocity", self._path((0.5, 1), (0.5, 0.6)) | pace)

    def _open(self, package: str) -> None:
        if package == HOME:
            return self._home()
        absent = inputs.no_such_app(package)
        expected = package in BUILT_IN or package in self._apps
        if not re.fullmatch(r"[\w.-]{1,255}", package, re.ASCII):
            raise absent
        try:
            self._send("/wda/apps/launch", {"bundleId": package})
        except WdaRefusal as refusal:
            if refusal.code != "invalid argument":  # which is its word for an app that is missing
                raise
            if expected:
                raise DeviceError(f"{self.url} cannot open {package}. Install the app.") from refusal
            raise absent from refusal
        # WebDriverAgent can answer 200 though nothing opened. An app's request for a permission
        # belongs to the system, which is then in front.
        if self._runs(package) and (self._comes_to_front(package) or _has_modal(self._screen())):
            return None
        if expected:
            raise self._dropped(f"{package} did not open", "Check that the app is installed.")
        raise absent

    def _type(self, text: str) -> None:
        if text:
            before = self._screen()
            ios_typing.check_typable(self.url, text, before)
            self._keys(text)
            ios_typing.check_typed(self.url, text, before, self.observe(screenshot=False))

    def _keys(self, text: str) -> None:
        try:
            self._send("/wda/keys", {"value": list(text)}, extra_s=len(text) / 10)
        except WdaRefusal as refusal:
            if "keyboard must be present" in refusal.said:
                raise ActionRefused(inputs.NO_FOCUS) from refusal
            raise

    def _runs(self, package: str) -> bool:
        return self._state(package) in _RUNNING

    def _state(self, package: str) -> object:
        return self._link.query("/wda/apps/state", {"bundleId": package})

    def _comes_to_front(self, package: str) -> bool:
        deadline = time.monotonic() + SWITCH_S
        while self._link.foreground() != package:
            if time.monotonic() > deadline:
                return False
            time.sleep(_POLL_S)
        return True

    def _screen(self) -> Screen:
        """The one that the agent last saw, unless an input has come since."""
        return self._seen or self.observe(screenshot=False)

    def _point(self, x: float | None, y: float | None) -> dict[str, float]:
        self._screen()
        across, down = inputs.point_on(self._capture.points, x, y)
        return {"x": across, "y": down}

    def _path(
        self, start: tuple[float | None, float | None], end: tuple[float | None, float | None]
    ) -> dict[str, float]:
        first, last = self._point(*start), self._point(*end)
        return {"fromX": first["x"], "fromY": first["y"], "toX": last["x"], "toY": last["y"]}

    def _send(self, path: str, data: Mapping[str, object], extra_s: float = 0) -> None:
        self._require_unlocked()
        try:
            self._link.write(path, dict(data), extra_s)
        finally:
            self._disturb()

    def _disturb(self, *, expect_change: bool = True) -> None:
        self._seen = None
        self._settler.disturb(expect_change=expect_change)

    def _is_locked(self) -> bool:
        return bool(self._link.read("/wda/locked"))

    def _require_unlocked(self) -> None:
        if self._is_locked():
            raise DeviceError(
                f"{self.url} is locked, and would drop the input without a word. Unlock it, and set "
                "Settings > Display & Brightness > Auto-Lock to Never."
            )

    def _dropped(self, sign: str, first: str = "") -> DeviceError:
        cure = f"{first} {RESTART}".strip()
        return DeviceError(f"{self.url} accepted an input that had no effect: {sign}. {cure}")


def _has_modal(screen: Screen) -> bool:
    return any(e.role.removeprefix("XCUIElementType") in MODALS for e in screen.elements or ())


def _back_button(screen: Screen) -> Element | None:
    """Only the system's own touches the bar's edge; a button further in may be Edit, Cancel or Delete."""
    bars = [at for at, e in enumerate(screen.elements or ()) if e.role == "XCUIElementTypeNavigationBar"]
    if not bars:
        return None
    bar, *inside = screen.family(bars[-1])
    buttons = (e for e in inside if e.role == "XCUIElementTypeButton")
    return next((e for e in buttons if e.resource_id == "BackButton" or e.bounds[0] == bar.bounds[0]), None)
