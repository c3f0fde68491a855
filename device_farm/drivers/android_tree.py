"""Reads an Android UI tree, as `uiautomator dump`, uiautomator2 or Appium writes it."""

import re
from collections.abc import Iterator

from lxml import etree

from device_farm.drivers.tree_xml import check_size, parse_xml
from device_farm.screen import Element, Screen

_SYSTEM_UI = "com.android.systemui"
_BOUNDS = re.compile(r"\[(-?\d{1,10}),(-?\d{1,10})\]\[(-?\d{1,10}),(-?\d{1,10})\]")
_FIELDS = ("EditText", "AutoCompleteTextView", "SearchAutoComplete")


def read_tree(data: bytes) -> Screen:
    """The screen that a dump describes. Raises ValueError, with the reason, if it describes none.

    A dump of a dialog alone does not say how large the screen is; its size is then the dialog's far corner.
    """
    check_size(data)
    root = _parse(data)
    elements = tuple(_elements(root))
    if not elements:
        raise ValueError("the hierarchy is empty: nothing in it is on the screen")
    windows = [element for element in elements if element.depth == 0]
    width = max(_number(root.get("width")), *(window.bounds[2] for window in windows))
    height = max(_number(root.get("height")), *(window.bounds[3] for window in windows))
    return Screen((width, height), _foreground(windows, (width, height)), elements)


def is_bars_alone(screen: Screen) -> bool:
    """uiautomator2 leaves out a window that is not ready, and still lists those around it."""
    return all(_is_bar(e, screen.size) for e in screen.elements or () if e.depth == 0)


def _parse(data: bytes) -> etree._Element:
    # uiautomator can print a stack trace before the tree, and prints a line after it.
    start = data.find(b"<hierarchy")
    xml, end, _ = data[max(start, 0) :].partition(b"</hierarchy>")
    node = parse_xml(xml + end)
    if node.tag == "AppiumAUT" or node.tag.startswith("XCUIElementType"):
        raise ValueError("it is an iOS tree; only Android trees can be read")
    if node.tag != "hierarchy":
        raise ValueError(f"it is not an Android UI tree: its root is <{node.tag[:80]}>, not <hierarchy>")
    return node


def _elements(root: etree._Element) -> Iterator[Element]:
    # uiautomator2 lists every display's windows; screenshots and touches are the first display's.
    windows = [node for node in root if node.get("display-id", "0") == "0"] or list(root)
    pending = [(node, 0) for node in reversed(windows)]
    while pending:
        node, depth = pending.pop()
        # A web page's containers can have no area while their children are in full view.
        if element := _shown(node, depth):
            yield element
            depth += 1
        pending += [(child, depth) for child in reversed(node)]


def _shown(node: etree._Element, depth: int) -> Element | None:
    get = node.get
    found = _BOUNDS.fullmatch(get("bounds", ""))
    if not found or "false" in (get("displayed"), get("visible-to-user")):
        return None
    left, top, right, bottom = map(int, found.groups())
    if right <= max(left, 0) or bottom <= max(top, 0):
        return None
    role, text, hint = get("class") or node.tag, get("text", ""), get("hint", "")
    password = get("password") == "true"
    editable = role.endswith(_FIELDS) or get("editable") == "true"
    if get("showing-hint") == "true" or (editable and text == hint):
        text, hint = "", hint or text
    return Element(
        bounds=(left, top, right, bottom),
        text="" if password else text,
        description=get("content-desc", ""),
        hint=hint,
        resource_id=get("resource-id", ""),
        role=role,
        package=get("package", ""),
        depth=depth,
        clickable=get("clickable") == "true",
        editable=editable,
        checkable=get("checkable") == "true",
        checked=get("checked") == "true",
        focused=get("focused") == "true",
        selected=get("selected") == "true",
        scrollable=get("scrollable") == "true",
        password=password,
        enabled=get("enabled") != "false",
    )


def _foreground(windows: list[Element], size: tuple[int, int]) -> str:
    """The package of the largest window. Dumps list windows in no fixed order, so order only breaks ties."""

    def rank(window: Element) -> tuple[bool, int]:
        left, top, right, bottom = window.bounds
        return not (_is_bar(window, size) or window.on_keyboard), (right - left) * (bottom - top)

    return max(reversed(windows), key=rank).package


def _is_bar(window: Element, size: tuple[int, int]) -> bool:
    left, top, right, bottom = window.bounds
    return window.package == _SYSTEM_UI and (bottom - top < size[1] / 5 or right - left < size[0] / 5)


def _number(text: str | None) -> int:
    return int(text) if text and re.fullmatch(r"\d{1,6}", text) else 0
