"""An Android phone, driven with plain adb: nothing is installed on it."""

import re
import shlex
import time
from dataclasses import replace

from device_farm.actions import Action
from device_farm.device import DeviceInfo, Health
from device_farm.drivers import android_output as output
from device_farm.drivers.adb_link import TIMEOUT_S, AdbLink
from device_farm.drivers.android_tree import read_tree
from device_farm.errors import ActionRefused, DeviceError, UntypableText
from device_farm.screen import Screen

WAIT_S = 1.0
SETTLE_S = 1.5
SHELL_TIMEOUT_S = 120.0
MAX_TYPED = 5000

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


class AndroidPhone:
    """The `Device` with this adb serial, or at this `host:port`. It connects when it is first used."""

    def __init__(self, serial: str) -> None:
        self.serial = serial
        self._link = AdbLink(serial)
        self._shown: tuple[int, int] | None = None
        self._settled = False

    def info(self) -> DeviceInfo:
        properties = output.properties(self._link.read("getprop"))
        listing = self._link.read("pm list packages --show-versioncode")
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
        )

    def health(self) -> Health:
        power = self._link.read("dumpsys power | grep mWakefulness")
        if (awake := output.is_awake(power)) is None:
            raise self._unreadable("dumpsys power", power)
        return Health(awake, *output.battery(self._link.read("dumpsys battery")))

    def stop_app(self, package: str) -> None:
        self._send(f"am force-stop {shlex.quote(package)}")

    def shell(self, command: str) -> tuple[int, str]:
        if not command.strip():
            return 0, ""  # adb would open an interactive shell
        self._settled = False
        return self._link.run(command, SHELL_TIMEOUT_S)

    def observe(self, *, screenshot: bool = True) -> Screen:
        """The screen once it is still. One that has no tree comes with a screenshot, asked for or not."""
        # `uiautomator dump` itself waits for a second of quiet. A look that outlasts SETTLE_S has done so.
        deadline = time.monotonic() + SETTLE_S
        natural = self._natural_size()
        screen = self._look(natural)
        while not self._settled and time.monotonic() < deadline:
            before, screen = screen, self._look(natural)
            self._settled = screen.looks_like(before)
        self._settled = True
        if screen.elements is None:
            screen = replace(screen, app=self._foreground())
        elif screenshot:
            screen = self._with_screenshot(screen)
        else:
            screen = replace(screen, missing="no screenshot was asked for")
        self._shown = screen.size
        return screen

    def act(self, action: Action) -> None:
        match action.kind:
            case "wait":
                time.sleep(WAIT_S)
                self._settled = False
            case "tap":
                self._send(f"input tap {self._pixel(action.x, action.y)}")
            case "double_tap":
                self._send(" && ".join([f"input tap {self._pixel(action.x, action.y)}"] * 2))
            case "long_press":
                point = self._pixel(action.x, action.y)
                self._send(f"input swipe {point} {point} {_LONG_PRESS_MS}")
            case "swipe":
                start, end = self._pixel(action.x, action.y), self._pixel(action.x2, action.y2)
                self._send(f"input swipe {start} {end} {_SWIPE_MS}")
            case "key" if action.key in _KEYS:
                self._send(f"input keyevent {_KEYS[action.key]}")
            case "type":
                self._type(action.text or "")
            case "open_app":
                self._send(f"am start -W {_LAUNCHER} -n {shlex.quote(self._launcher(action.app or ''))}")
            case _:
                raise ActionRefused(f"{action.key or action.kind} is not an input that a phone takes")

    def _look(self, natural: tuple[int, int]) -> Screen:
        """The tree, or failing that a screenshot."""
        dump = self._link.capture("uiautomator dump /dev/tty")
        if b"</hierarchy>" not in dump and b"idle state" not in dump:
            # Between two windows there is no tree. A screen that never rests is not worth 10 s more.
            dump = self._link.capture("uiautomator dump /dev/tty")
        try:
            tree = read_tree(dump)
        except ValueError as error:
            return self._with_screenshot(Screen(natural, missing=f"no UI tree: {error}"))
        return replace(tree, size=natural[::-1] if output.is_sideways(dump) else natural)

    def _with_screenshot(self, screen: Screen) -> Screen:
        try:
            png, (width, height) = output.screenshot(self._link.capture("screencap -p"))
        except ValueError as error:
            if screen.elements is None:
                raise DeviceError(
                    f"{self.serial} shows nothing that can be read ({screen.missing}; no screenshot: "
                    f"{error}). Wake and unlock it, and stop any other tool that uses UiAutomator."
                ) from error
            return replace(screen, missing=f"no screenshot: {error}")
        # Without a tree, only the screenshot tells which way up the phone is.
        turned = screen.elements is None and (width > height) != (screen.size[0] > screen.size[1])
        return replace(screen, screenshot=png, size=screen.size[::-1] if turned else screen.size)

    def _foreground(self) -> str:
        return output.foreground(self._link.read("dumpsys window")) or output.foreground(
            self._link.read("dumpsys activity activities")
        )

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

    def _pixel(self, x: float | None, y: float | None) -> str:
        """A point on the screen that the agent last saw."""
        width, height = self._shown or self.observe(screenshot=False).size
        return f"{min(round((x or 0) * width), width - 1)} {min(round((y or 0) * height), height - 1)}"

    def _type(self, text: str) -> None:
        if odd := re.findall(r"[^ -~\n]", text):
            raise UntypableText(
                f"{self.serial} cannot type {odd[0]!r}: plain adb types only printable ASCII and line "
                "breaks. Nothing was typed. Give this phone tasks whose text is ASCII.",
                "".join(odd),
            )
        if len(text) > MAX_TYPED:
            raise ActionRefused(f"the text is over {MAX_TYPED:,} characters; type it in parts")
        if not text:
            return
        # `input text` reads %s as a space and has no escape, so a literal one is typed in two halves.
        parts = [shlex.quote(part.replace(" ", "%s")) for part in re.split(r"(?<=%)(?=s)", text)]
        self._send(" && ".join(f"input text {part}" for part in parts), TIMEOUT_S + len(text) / 20)
        # A line break travels as the Enter key, and only the field knows what it makes of that.
        if "\n" in text and not any(text in e.text for e in self.observe(screenshot=False).elements or ()):
            raise ActionRefused("the screen does not show the text as given; a line break is the Enter key")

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
        raise ActionRefused(f"no app {package[:80]!r} is installed that can be opened")

    def _send(self, command: str, timeout_s: float = TIMEOUT_S) -> None:
        self._settled, self._shown = False, None
        status, said = self._link.run(command, timeout_s)
        if "INJECT_EVENTS" in said:
            raise DeviceError(
                f"{self.serial} refuses taps (INJECT_EVENTS). On the phone, turn on "
                "Developer options > USB debugging (Security settings), then restart it."
            )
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
