"""Carries out phoneshell's own steps and checks on an iPhone.

They read WebDriverAgent's labels, names and values as they come, since a `Screen` leaves some of them out.
"""

import math
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from device_farm.actions import SCROLLS, WAIT, Action
from device_farm.device import Device
from device_farm.drivers.ios_nodes import Node, kind_of, parse
from device_farm.drivers.ios_tree import rect_of
from device_farm.episodes.provoke import run
from device_farm.errors import DeviceError
from device_farm.ocr import read_text
from device_farm.tasks.foreign.phoneshell_terms import Assertion, Step

_ROWS = ("Cell", "Button", "Link")
_FOLDED = ("StaticText", "Image", "Icon", "ProgressIndicator", "ActivityIndicator")
_LAYOUT = (
    "Other", "Window", "Application", "Group", "ScrollView", "Table", "CollectionView", "NavigationBar",
    "TabBar", "Sheet", "Alert",
)  # fmt: skip
_APP_STATES = {"0": "unknown", "1": "not running", "2": "background", "3": "background", "4": "foreground"}
_SWIPES_TO_TAP, _SWIPES_TO_CHECK, _MOST_ALARMS = 4, 6, 8
_CLEAR_OF_BARS = 0.13, 0.9
_PLAIN_ALARM = re.compile(r"\d{1,2}:\d\d[AP]M, Alarm")


@dataclass(frozen=True)
class _Item:
    kind: str
    label: str
    name: str
    value: str
    placeholder: str
    inside: tuple[str, ...]
    """What a row's labels and pictures say."""
    x: float
    y: float
    """The centre, as fractions of the screen."""

    @property
    def text(self) -> str:
        return self.label or self.name or self.value or self.placeholder or " / ".join(self.inside[:4])

    @property
    def is_on(self) -> bool:
        return self.value.lower() in ("1", "true", "on")

    def says(self, text: str) -> bool:
        return text.lower().strip() in " ".join([self.label, self.name, self.value, *self.inside]).lower()


def carry_out(step: Step, device: Device) -> None:
    if step.action == "wait":
        for _ in range(math.ceil(step.seconds)):
            device.act(WAIT)
    elif step.action == "open_url":
        run(device, shlex.join(["wda", "url", step.value]))
    elif step.action == "clean_alarms":
        _clean_alarms(device)
    else:
        _tap(device, step.value)


def holds(check: Assertion, device: Device, *, may_scroll: bool) -> bool:
    if check.kind == "app_state":
        state = run(device, shlex.join(["wda", "state", check.text]))
        return _APP_STATES.get(state) == (check.value or "foreground")
    if check.kind == "ocr_contains":
        if (screen := device.observe()).screenshot is None:
            raise DeviceError(f"{check} has nothing to read: {screen.missing}")
        return check.text.lower() in read_text(screen.screenshot).replace("\n", " ").lower()
    if check.kind == "element_exists_anywhere" and may_scroll:
        return _scroll_to(device, check.text, _SWIPES_TO_CHECK) is not None
    items = _look(device)
    if check.kind == "regex_on_screen":
        return re.search(check.text, " ".join(item.text for item in items)) is not None
    if check.kind in ("switch_on", "switch_off"):
        switches = [item for item in items if item.kind == "Switch"]
        named = [s for s in switches if check.text.lower() in f"{s.label} {s.name}".lower()]
        return any(switch.is_on == (check.kind == "switch_on") for switch in (named or switches)[:1])
    found = _best(items, check.text)
    wanted = check.value.lower() if check.kind == "element_value" else ""
    return found is not None and wanted in (found.value or found.text).lower()


def _tap(device: Device, text: str) -> None:
    """As in phoneshell, it is skipped if nothing says so."""
    found = _scroll_to(device, text, _SWIPES_TO_TAP)
    if found and not _CLEAR_OF_BARS[0] <= found.y <= _CLEAR_OF_BARS[1]:
        device.act(Action("swipe", 0.5, 0.5, 0.5, 0.3 if found.y > 0.5 else 0.7))
        found = _best(_look(device), text)
    if found:
        device.act(Action("tap", found.x, found.y))


def _clean_alarms(device: Device) -> None:
    """Swipe away those that have no name, do not repeat, and are off."""
    for _ in range(_MOST_ALARMS):
        items = _look(device)
        switches = [item for item in items if item.kind == "Switch"]
        off = {s.label for s in switches if not s.is_on} - {s.label for s in switches if s.is_on}
        rows = (item for item in items if item.kind == "Cell" and item.text in off and 0.07 < item.y < 0.85)
        if (row := next((row for row in rows if _PLAIN_ALARM.fullmatch(row.text)), None)) is None:
            return
        device.act(Action("swipe", 0.65, row.y, 0.05, row.y))  # Further right, it would flip the switch.


def _scroll_to(device: Device, text: str, swipes: int) -> _Item | None:
    items = _look(device)
    for way, most in (("down", swipes // 2), ("up", swipes)):
        for _ in range(most):
            if found := _best(items, text):
                return found
            device.act(SCROLLS[way])
            before, items = items, _look(device)
            if items == before:
                break
    return _best(items, text)


def _best(items: list[_Item], text: str) -> _Item | None:
    """Of those that hold the text, the one that says least else."""
    return min((item for item in items if item.says(text)), key=lambda i: (len(i.text), i.y), default=None)


def _look(device: Device) -> list[_Item]:
    """From the top down. An empty screen proves no absence, and so is a fault of the rig."""
    device.observe(screenshot=False)
    try:
        root = parse(run(device, "wda source").encode())
    except ValueError as error:
        raise DeviceError(f"The UI tree cannot be read: {error}") from error
    size = next(filter(None, map(_rect, root.iter("*"))), (0, 0, 1, 1))[2:]
    items = sorted(_items(root, size, in_a_row=False), key=lambda item: (item.y, item.x))
    if not any(item.text for item in items):
        raise DeviceError("The UI tree is empty, so phoneshell's steps and checks have nothing to read")
    return items


def _items(node: Node, size: tuple[int, int], *, in_a_row: bool) -> Iterator[_Item]:
    kind = kind_of(node)
    if kind == "StatusBar":
        return
    item = _item(node, size)
    if item and not (in_a_row and kind in _FOLDED) and not (kind in _LAYOUT and len(node)):
        yield item
    for child in node:
        yield from _items(child, size, in_a_row=in_a_row or (item is not None and kind in _ROWS))


def _item(node: Node, size: tuple[int, int]) -> _Item | None:
    """None if it is off the screen."""
    if (rect := _rect(node)) is None or node.get("visible") == "false":
        return None
    left, top, right, bottom = max(rect[0], 0), max(rect[1], 0), min(rect[2], size[0]), min(rect[3], size[1])
    if right <= left or bottom <= top:
        return None
    label, name, value, placeholder = (
        " ".join(node.get(key, "").split()) for key in ("label", "name", "value", "placeholderValue")
    )
    folded = node.iterdescendants("*") if kind_of(node) in _ROWS else ()
    inside = (_item(inner, size) for inner in folded if kind_of(inner) in _FOLDED)
    said = tuple(item.text for item in inside if item and item.text)
    x, y = (left + right) / 2 / size[0], (top + bottom) / 2 / size[1]
    return _Item(kind_of(node), label, name, value, placeholder, said, x, y)


def _rect(node: Node) -> tuple[int, int, int, int] | None:
    return rect_of(*(node.get(side) for side in ("x", "y", "width", "height")))
