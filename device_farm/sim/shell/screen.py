"""`screencap`, `uiautomator` and `input`."""

import math
import re
from xml.etree import ElementTree

from device_farm.screen import Element
from device_farm.sim.layout import Window
from device_farm.sim.shell.command import Exit, lines, options
from device_farm.sim.system import System

_KEYS = {
    "3": "home", "HOME": "home", "4": "back", "BACK": "back", "66": "enter", "ENTER": "enter",
    "67": "delete", "DEL": "delete", "187": "recents", "APP_SWITCH": "recents",
}  # fmt: skip
_LONG_PRESS_MS, _SWIPE_MS, _SLOP_DP = 400, 300, 8
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def screencap(system: System, args: list[str], piped: str) -> str:
    flags, paths = options(args, {"-p": 0, "-d": 1})
    if "-p" not in flags and not (paths and paths[0].endswith(".png")):
        raise Exit(1, "usage: screencap [-hp] [-d display-id] [FILENAME]")
    image = system.display.frame().decode(errors="surrogateescape")
    if not paths:
        return image
    system.state["files"][paths[0]] = image
    return ""


def uiautomator(system: System, args: list[str], piped: str) -> str:
    if args[:1] != ["dump"]:
        raise Exit(1, "Usage: uiautomator <subcommand> [options]")
    path = next((arg for arg in args[1:] if not arg.startswith("-")), "/sdcard/window_dump.xml")
    xml, notice = _hierarchy(system.window()), lines(f"UI hierchary dumped to: {path}")  # Android's spelling.
    if path in ("/dev/tty", "/dev/stdout"):
        return xml + notice
    system.state["files"][path] = xml
    return notice


def input_(system: System, args: list[str], piped: str) -> str:
    match args[1:] if args[:1] in (["touchscreen"], ["keyboard"]) else args:
        case ["tap", x, y]:
            system.touch(*_numbers(x, y))
        case ["swipe", x, y, x2, y2, *rest]:
            _swipe(system, *_numbers(x, y, x2, y2, rest[0] if rest else str(_SWIPE_MS)))
        case ["text", text, *_]:
            if not text.isascii():
                raise _thrown("text", "NullPointerException: Attempt to get length of null array")
            system.type(text.replace("%s", " "))
        case ["keyevent", *codes] if codes:
            for code in codes:  # Others, such as WAKEUP, do nothing to a phone that never sleeps.
                if key := _KEYS.get(code.removeprefix("KEYCODE_")):
                    system.key(key)
        case ["tap" | "swipe" | "text" | "keyevent" as verb, *_]:
            raise _thrown(verb, f"IllegalArgumentException: Invalid arguments for command: {verb}")
        case _:
            raise Exit(255, f"Unknown command: {' '.join(args[:1])}")
    return ""


def _swipe(system: System, *numbers: float) -> None:
    x, y, x2, y2, milliseconds = numbers
    if math.hypot(x2 - x, y2 - y) > _SLOP_DP * system.window().dp:
        system.swipe(x, y, x2, y2)
    else:
        system.touch(x, y, long=milliseconds >= _LONG_PRESS_MS)


def _numbers(*texts: str) -> list[float]:
    for text in texts:
        if not re.fullmatch(r"-?\d{1,9}(\.\d*)?", text):
            raise _thrown("input", f'NumberFormatException: For input string: "{text}"')
    return [float(text) for text in texts]


def _thrown(verb: str, exception: str) -> Exit:
    return Exit(255, f"\nException occurred while executing '{verb}':\njava.lang.{exception}")


def _hierarchy(window: Window) -> str:
    parents = [ElementTree.Element("hierarchy", rotation="0")]
    for element in window.elements:
        del parents[element.depth + 1 :]
        text = "•" * window.masked.get(element.bounds, 0) if element.password else element.text
        parents.append(ElementTree.SubElement(parents[-1], "node", _node(element, len(parents[-1]), text)))
    tree = _NOT_XML.sub(".", ElementTree.tostring(parents[0], encoding="unicode"))
    return f"<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>{tree}"


def _node(element: Element, index: int, text: str) -> dict[str, str]:
    flags = {
        "checkable": element.checkable,
        "checked": element.checked,
        "clickable": element.clickable,
        "enabled": element.enabled,
        "focusable": element.clickable or element.scrollable,
        "focused": element.focused,
        "scrollable": element.scrollable,
        "long-clickable": element.editable,
        "password": element.password,
        "selected": element.selected,
    }
    return {
        "index": str(index),
        "text": text or element.hint,
        "resource-id": element.resource_id,
        "class": element.role,
        "package": element.package,
        "content-desc": element.description,
        **{name: str(flag).lower() for name, flag in flags.items()},
        "bounds": "[{},{}][{},{}]".format(*element.bounds),
        "hint": element.hint,
    }
