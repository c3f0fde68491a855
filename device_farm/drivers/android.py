"""An Android phone, driven through uiautomator2's server or with plain adb."""

import logging
import re
import shlex
import time
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

from device_farm.actions import Action
from device_farm.device import DeviceInfo, Health
from device_farm.drivers import android_install, android_text, inputs
from device_farm.drivers import android_output as output
from device_farm.drivers.adb_link import TIMEOUT_S, AdbLink
from device_farm.drivers.android_capture import Capture
from device_farm.drivers.settle import Settler
from device_farm.drivers.uiautomator import CannotStart, Uiautomator
from device_farm.errors import DeviceError, InputError
from device_farm.screen import Screen

Driver = Literal["auto", "uiautomator2", "adb"]

SHELL_TIMEOUT_S = 120.0

_DUMP_IDLES_S = 1.5
"""`uiautomator dump` itself waits for a second of quiet, so one that takes this long has seen it."""
_FRESH_S = 0.1
"""The observation that confirms a text also answers an `observe` that follows within this time."""
_TAP_MS = 10
_DOUBLE_TAP_GAP_S = 0.05
"""Android takes two taps less than 40 ms apart for a bounce."""
_LONG_PRESS_MS = 800
_SWIPE_MS = 500
_KEYS = {
    "back": "KEYCODE_BACK",
    "home": "KEYCODE_HOME",
    "enter": "KEYCODE_ENTER",
    "recents": "KEYCODE_APP_SWITCH",
}
_LAUNCHER = "-a android.intent.action.MAIN -c android.intent.category.LAUNCHER"
_SHARED_SERIAL = re.compile(r"|unknown|0123456789(abcdef)?|1234567890(abcdef)?|(.)\3+|emulator.*", re.I)

_log = logging.getLogger(__name__)


class AndroidPhone:
    """The `Device` with this adb serial, or at this `host:port`. It connects when it is first used.

    `auto` is uiautomator2 where that starts, and else plain adb. `adb_server` is another server's HOST:PORT.
    """

    def __init__(self, serial: str, *, driver: Driver = "auto", adb_server: str | None = None) -> None:
        if driver not in get_args(Driver):
            raise InputError(f"{driver!r} is not an Android driver; give {', '.join(get_args(Driver))}")
        self.serial, self._driver = serial, driver
        self._link = AdbLink(serial, adb_server)
        self._server = Uiautomator(self._link)
        self._settler = Settler(_DUMP_IDLES_S if driver == "adb" else float("inf"))
        self._seen: Screen | None = None
        """The last observation, until the phone is touched."""
        self._fresh_until = 0.0

    @cached_property
    def _capture(self) -> Capture:
        if self._driver != "adb":
            try:
                self._server.start()
                return Capture(self._link, self._server, fast=True)
            except CannotStart as error:
                if self._driver != "auto":
                    raise
                _log.warning("%s Going on with plain adb.", error)
                self._settler = Settler(_DUMP_IDLES_S)
        return Capture(self._link, self._server, fast=False)

    def close(self) -> None:
        """Stop uiautomator2's server, if this object started it, so that other tools can read the tree."""
        self._server.stop()

    def info(self) -> DeviceInfo:
        properties = output.properties(self._link.read("getprop"))
        # Without a user, it fails on a phone with Samsung's Secure Folder or a work profile.
        listing = self._link.read("pm list packages --user 0 --show-versioncode")
        if not (apps := output.packages(listing)):
            raise self._unreadable("pm list packages", listing)
        return DeviceInfo(
            hardware_id=self._hardware_id(properties.get("ro.serialno", "")),
            platform="android",
            model=properties.get("ro.product.model", ""),
            system=properties.get("ro.build.version.release", ""),
            size=self._natural_size(),
            locale=properties.get("persist.sys.locale") or properties.get("ro.product.locale", ""),
            apps=apps,
            accounts=output.accounts(self._link.read("dumpsys account")),
            driver="uiautomator2" if self._capture.fast else "adb",
            networked=self._link.networked,
            simulated="1" in (properties.get("ro.boot.qemu"), properties.get("ro.kernel.qemu")),
        )

    def health(self) -> Health:
        power = self._link.read(output.WAKEFULNESS)
        if (awake := output.is_awake(power)) is None:
            raise self._unreadable("dumpsys power", power)
        return Health(
            awake,
            *output.battery(self._link.read("dumpsys battery")),
            locked=output.is_locked(self._link.read("dumpsys window policy")),
            hot=output.is_hot(self._link.read("dumpsys thermalservice")),
            boot=output.boot_id(self._link.read("cat /proc/sys/kernel/random/boot_id")),
        )

    def install(self, apk: Path) -> None:
        self._disturb(expect_change=False)
        android_install.install(self._link, apk)

    def stop_app(self, package: str) -> None:
        self._send(f"am force-stop {shlex.quote(package)}", expect_change=False)

    def shell(self, command: str) -> tuple[int, str]:
        if not command.strip():
            return 0, ""  # adb would open an interactive shell
        self._disturb(expect_change=False)
        return self._link.run(command, SHELL_TIMEOUT_S)

    def observe(self, *, screenshot: bool = True) -> Screen:
        """The screen once it is still. One that has no tree comes with a screenshot, asked for or not."""
        fresh, self._fresh_until = time.monotonic() < self._fresh_until, 0.0
        if fresh and self._seen and screenshot == (self._seen.screenshot is not None):
            return self._seen
        capture, natural = self._capture, self._natural_size()
        screen = self._settler.settle(lambda: capture.look(natural, screenshot=screenshot))
        self._seen = capture.finish(screen, screenshot=screenshot)
        return self._seen

    def glance(self) -> bytes:
        """A screenshot for which nothing is started on the phone. Raises ValueError if it is black."""
        return Capture(self._link, self._server, fast=False).screencap()[0]

    def act(self, action: Action) -> None:
        match action.kind:
            case "wait":
                self._seen = None
                self._settler.wait()
            case "tap" | "double_tap" | "long_press":
                self._touch(action.kind, *self._point(action.x, action.y))
            case "swipe":
                (x, y), (x2, y2) = self._point(action.x, action.y), self._point(action.x2, action.y2)
                self._send(f"input swipe {x} {y} {x2} {y2} {_SWIPE_MS}")
            case "key" if action.key == "clear":
                inputs.clear_field(
                    self, lambda count: self._send("input keyevent KEYCODE_MOVE_END" + " KEYCODE_DEL" * count)
                )
            case "key" if action.key in _KEYS:
                self._send(f"input keyevent {_KEYS[action.key]}")
            case "type":
                self._type(action.text or "")
            case "open_app":
                self._send(f"am start -W {_LAUNCHER} -n {shlex.quote(self._launcher(action.app or ''))}")
            case _:
                raise inputs.not_an_input(action)

    def _touch(self, kind: str, x: int, y: int) -> None:
        taps = 2 if kind == "double_tap" else 1
        if self._capture.fast:
            try:
                for tap in range(taps):
                    time.sleep(tap * _DOUBLE_TAP_GAP_S)
                    self._server.press(x, y, _LONG_PRESS_MS if kind == "long_press" else _TAP_MS)
            finally:
                self._disturb()
        elif kind == "long_press":
            self._send(f"input swipe {x} {y} {x} {y} {_LONG_PRESS_MS}")
        else:
            self._send(" && ".join([f"input tap {x} {y}"] * taps))

    def _natural_size(self) -> tuple[int, int]:
        said = self._link.read("wm size")
        if (size := output.natural_size(said)) is None:
            raise self._unreadable("wm size", said)
        return size

    def _hardware_id(self, serial_number: str) -> str:
        if not _SHARED_SERIAL.fullmatch(serial_number):
            return serial_number
        android_id = self._link.read("settings get secure android_id").strip()
        if not re.fullmatch(r"[0-9a-f]+", android_id):
            raise self._unreadable("settings get secure android_id", android_id)
        return android_id

    def _screen(self) -> Screen:
        """The one that the agent last saw, unless an input has come since."""
        return self._seen or self.observe(screenshot=False)

    def _point(self, x: float | None, y: float | None) -> tuple[int, int]:
        return inputs.point_on(self._screen().size, x, y)

    def _type(self, text: str) -> None:
        inputs.check_length(text)
        if not text:
            return
        before, fast = self._screen(), self._capture.fast
        if fast and self._server.copy(text):
            try:
                self._server.paste()
            finally:
                self._disturb()
            after = self.observe(screenshot=before.screenshot is not None)
            # Or the keyboard would offer the text in the next episode. The paste has been carried out by now.
            with suppress(DeviceError):
                self._server.copy("")
        else:
            why = "its clipboard does not take the text" if fast else "it is not driven with uiautomator2"
            self._send(android_text.input_command(text, self.serial, why), TIMEOUT_S + len(text) / 20)
            after = self.observe(screenshot=before.screenshot is not None)
        self._fresh_until = time.monotonic() + _FRESH_S
        android_text.confirm(text, before, after)

    def _launcher(self, package: str) -> str:
        """The activity that the app's icon starts."""
        if re.fullmatch(r"\w[\w.]{0,254}", package, re.ASCII):
            said = self._link.read(f"pm resolve-activity --brief {_LAUNCHER} {package}")
            if "ResolverActivity" in said:  # the app has several icons
                said = self._link.read(f"pm query-activities --brief {_LAUNCHER} {package}")
            if found := output.components(said):
                return found[0]
            if "No activit" not in said:
                raise self._unreadable("pm resolve-activity", said)
        raise inputs.no_such_app(package)

    def _disturb(self, *, expect_change: bool = True) -> None:
        self._seen = None
        self._settler.disturb(expect_change=expect_change)

    def _send(self, command: str, timeout_s: float | None = None, *, expect_change: bool = True) -> None:
        try:
            status, said = self._link.run(command, timeout_s)
        finally:
            self._disturb(expect_change=expect_change)
        if "INJECT_EVENTS" in said:
            raise output.refuses_input(self.serial)
        # `am` and `input` can print an error and still exit with 0.
        if status or re.search(r"^(Error|Exception|java\.lang\.)", said, re.MULTILINE):
            raise DeviceError(
                f"{self.serial} failed an input with status {status}: {output.gist(said) or 'no output'}. "
                "Check that it has finished starting and is unlocked."
            )

    def _unreadable(self, command: str, said: str) -> DeviceError:
        return DeviceError(
            f"{self.serial} answered `{command}` with {output.gist(said) or 'nothing'}. "
            "Check that it has finished starting, and runs Android 9 or later."
        )
