"""`screencap`, `uiautomator` and `input`."""

import math
import re

from device_farm.sim import captures
from device_farm.sim.quirks import injecting, once
from device_farm.sim.shell.command import Exit, lines, options, thrown
from device_farm.sim.system import System

KEYS = {
    "3": "home", "HOME": "home", "4": "back", "BACK": "back", "66": "enter", "ENTER": "enter",
    "67": "delete", "DEL": "delete", "187": "recents", "APP_SWITCH": "recents",
}  # fmt: skip
PANELS = ("4619827677550801152", "4619827677550801153")
"""A foldable's displays. The first is off."""

_LONG_PRESS_MS, _SWIPE_MS, _SLOP_DP = 400, 300, 8
_SEVERAL_DISPLAYS = lines(
    "[Warning] Multiple displays were found, but no display id was specified! Defaulting to the first "
    "display found, however this default is not guaranteed to be consistent across captures.",
    "A display ID can be specified with the [-d display-id] option.",
)
_STACK_TRACE = lines(
    "java.io.FileNotFoundException: /data/system/theme_config/theme_compatibility.xml: open failed: ENOENT",
    "\tat java.io.FileInputStream.<init>(FileInputStream.java:160)",
)


def screencap(system: System, args: list[str], piped: str) -> str:
    flags, paths = options(args, {"-p": 0, "-d": 1})
    if "-p" not in flags and not (paths and paths[0].endswith(".png")):
        raise Exit(1, "usage: screencap [-hp] [-d display-id] [FILENAME]")
    folds = "foldable" in system.quirks
    png = captures.image(system, panel_off=folds and flags.get("-d") != [PANELS[1]])
    if png is None:
        raise Exit(1, "Failed to take screenshot. Capturing failed.")
    warning, image = _SEVERAL_DISPLAYS * (folds and "-d" not in flags), png.decode(errors="surrogateescape")
    if not paths:
        return warning + image
    system.state["files"][paths[0]] = image
    return warning


def uiautomator(system: System, args: list[str], piped: str) -> str:
    if args[:1] != ["dump"]:
        raise Exit(1, "Usage: uiautomator <subcommand> [options]")
    if system.u2_port:
        raise Exit(137, "Killed ")
    path = next((arg for arg in args[1:] if not arg.startswith("-")), "/sdcard/window_dump.xml")
    to_terminal = path in ("/dev/tty", "/dev/stdout")
    if (xml := captures.hierarchy(system)) is None:
        raise Exit(0, "ERROR: null root node returned by UiTestAutomationBridge.")
    if not (to_terminal or system.display.restless):
        system.state["files"][path] = xml
    if system.display.restless or once(system, "late-dump"):
        raise Exit(0, "ERROR: could not get idle state.")
    notice = lines(f"UI hierchary dumped to: {path}")  # Android's spelling.
    return _STACK_TRACE * ("stack-trace" in system.quirks) + xml * to_terminal + notice


def input_(system: System, args: list[str], piped: str) -> str:
    args = args[1:] if args[:1] in (["touchscreen"], ["keyboard"]) else args
    try:
        with injecting(system):
            _input(system, args)
    except PermissionError as error:
        raise thrown("".join(args[:1]), str(error).removeprefix("java.lang.")) from error
    return ""


def _input(system: System, args: list[str]) -> None:
    match args:
        case ["tap", x, y]:
            system.touch(*_numbers(x, y))
        case ["swipe", x, y, x2, y2, *rest]:
            drag(system, *_numbers(x, y, x2, y2, rest[0] if rest else str(_SWIPE_MS)))
        case ["text", text, *_]:
            if not text.isascii():
                raise thrown("text", "NullPointerException: Attempt to get length of null array")
            type_text(system, text.replace("%s", " "))
        case ["keyevent", *codes] if codes:
            for code in (code.removeprefix("KEYCODE_") for code in codes):
                if code in ("WAKEUP", "224"):
                    system.quirks.discard("asleep")
                elif code in KEYS:
                    system.key(KEYS[code])
        case ["tap" | "swipe" | "text" | "keyevent" as verb, *_]:
            raise thrown(verb, f"IllegalArgumentException: Invalid arguments for command: {verb}")
        case _:
            raise Exit(255, f"Unknown command: {' '.join(args[:1])}")


def type_text(system: System, text: str) -> None:
    if not once(system, "drops-text"):
        system.type(text)


def drag(system: System, *numbers: float) -> None:
    x, y, x2, y2, milliseconds = numbers
    if math.hypot(x2 - x, y2 - y) > _SLOP_DP * system.window().dp:
        system.swipe(x, y, x2, y2)
    else:
        system.touch(x, y, long=milliseconds >= _LONG_PRESS_MS)


def _numbers(*texts: str) -> list[float]:
    for text in texts:
        if not re.fullmatch(r"-?\d{1,9}(\.\d*)?", text):
            raise thrown("input", f'NumberFormatException: For input string: "{text}"')
    return [float(text) for text in texts]
