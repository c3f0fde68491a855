"""Reads an iOS UI tree, as WebDriverAgent or Appium writes it. Lengths are in points."""

import math
import re
from collections.abc import Iterator

from device_farm.drivers.ios_nodes import Node, kind_of, parse
from device_farm.screen import Element, Screen

Rect = tuple[int, int, int, int]

KEYBOARD = "inputmethod"
"""The package given to the on-screen keyboard, which has none; Android's keyboards carry the same word."""
MODALS = ("Alert", "Sheet")
FIELDS = ("TextField", "SecureTextField", "SearchField")

_PRESSABLE = ("Button", "Cell", "Icon", "Key", "Link", "MenuItem", "PickerWheel", "Slider", "Tab")
_TOGGLES = ("Switch", "Toggle", "CheckBox", "RadioButton")
_SCROLLERS = ("Table", "CollectionView", "ScrollView", "WebView")
_WORDED = ("StaticText", "Button", "Cell", "Icon", "Key", "Link", "MenuItem", "Tab", "TextView", *_TOGGLES)
_VALUED = ("Slider", "PickerWheel", "PageIndicator")
_FARTHEST = 10**6


def read_tree(data: bytes) -> Screen:
    """The screen that a page source describes. Raises ValueError, with the reason, if it is no whole tree.

    A part of a tree does not say how large the screen is; its size is then the part's far corner.
    """
    return read_root(parse(data))


def read_root(root: Node, focus: Rect | None = None) -> Screen:
    """`focus` is the rectangle of what has the keyboard's focus, which no tree tells."""
    size = _size(root)
    if size is None:
        return Screen((1, 1), missing="no UI tree: nothing in it has a place on the screen")
    whole = (0, 0, *size)
    app = root.get("bundleId", "")
    modals = [node for node in root.iter("*") if kind_of(node) in MODALS and _shows(node, whole)]
    keyboard = next((n for n in root.iter("*") if kind_of(n) == "Keyboard" and _shows(n, whole)), None)
    keys = None if keyboard is None else _rect(keyboard)
    clear = (0, 0, size[0], keys[1]) if keys and keys[2] - keys[0] >= size[0] else whole
    reader = _Reader(app, focus)
    # What lies under an alert takes no touch, so it is left out, as it is on Android.
    tops = modals[-1:] or (list(root) if kind_of(root) == "Application" else [root])
    windows = [reader.window(top, whole, clear) for top in tops]
    said = [window for window in windows if any(element.name for element in window)]
    elements = [element for window in said or windows for element in window]
    if keyboard is not None:
        elements += _Reader(KEYBOARD, None).window(keyboard, whole, whole)
    if not elements:
        return Screen(size, app, missing="no UI tree: the app shows no window")
    return Screen(size, app, tuple(elements))


class _Reader:
    def __init__(self, package: str, focus: Rect | None) -> None:
        self._package, self._focus = package, focus

    def window(self, top: Node, whole: Rect, clear: Rect) -> list[Element]:
        """`clear` is the part of the screen that no keyboard covers."""
        inside = list(self._children(top, 1, clear, clear, ""))
        bounds = _overlap(_rect(top), whole)
        if not inside and not _shows(top, whole):
            return []
        element = self._element(top, bounds or whole, 0, _label(top))
        return [_wordless(element) if _is_repeated_inside(top) else element, *inside]

    def _children(self, parent: Node, depth: int, clip: Rect, unbarred: Rect, said: str) -> Iterator[Element]:
        """`unbarred` is what the bars leave to a list, and `said` is the label of the control around."""
        for node in parent:
            if (bar := _overlap(_rect(node), clip)) and node.get("visible") != "false":
                left, top, right, bottom = unbarred
                if kind_of(node) == "NavigationBar":
                    unbarred = left, max(top, bar[3]), right, bottom
                elif kind_of(node) == "TabBar" and bar[1] > (top + bottom) / 2:
                    unbarred = left, top, right, min(bottom, bar[1])
        for node in parent:
            if not self._is_noise(node, parent):
                is_bar = kind_of(node) in ("NavigationBar", "TabBar")
                yield from self._walk(node, depth, clip, clip if is_bar else unbarred, said)

    def _walk(self, node: Node, depth: int, clip: Rect, unbarred: Rect, said: str) -> Iterator[Element]:
        kind, rect, label = kind_of(node), _rect(node), _label(node)
        bounds = _overlap(rect, clip)
        if kind in _SCROLLERS and bounds:
            bounds = _overlap(bounds, unbarred)
        # The children of a row that is scrolled away claim a place at the top of the list.
        if bounds is None and (kind == "Cell" or (rect and kind in _SCROLLERS)):
            return
        if bounds and node.get("visible") != "false":
            clip = bounds if kind in _SCROLLERS else clip
            element = self._element(node, bounds, depth, label)
            if (toggle := _own_toggle(node)) is not None:
                # Only the switch answers a tap, so it takes the row's name.
                toggle.set("label", label)
                element = _wordless(element)._replace(resource_id="")
            elif _is_repeated_inside(node) or (label and label == said and kind not in _TOGGLES + FIELDS):
                element = element if element.editable else _wordless(element)
            said = label if label and kind in _PRESSABLE + _TOGGLES else said
            if not _is_wrapper(node, element):
                yield element
                depth += 1
        yield from self._children(node, depth, clip, unbarred, said)

    def _is_noise(self, node: Node, parent: Node) -> bool:
        kind = kind_of(node)
        is_scroll_bar = kind == "Other" and kind_of(parent) in _SCROLLERS and not len(node)
        return (
            kind in ("StatusBar", "Keyboard")
            or (kind == "Key" and self._package == KEYBOARD)
            or (kind_of(parent) == "Cell" and node.get("name") == "chevron")
            or (is_scroll_bar and re.fullmatch(r"\d+\s?%", node.get("value", "")) is not None)
        )

    def _element(self, node: Node, bounds: Rect, depth: int, label: str) -> Element:
        kind, name, value = kind_of(node), node.get("name", ""), node.get("value", "")
        traits, hint = node.get("traits", "").split(", "), node.get("placeholderValue", "")
        focused = self._focus is not None and _rect(node) == self._focus and kind in (*FIELDS, "TextView")
        # A text view may be an editor or a page of small print, and the tree does not say which.
        editable = kind in FIELDS or (kind == "TextView" and (focused or bool(hint) or not (value or label)))
        if editable:
            text, description = "" if kind == "SecureTextField" or value == hint else value, label
        elif kind in ("StaticText", "TextView"):
            text, description = value or label or name, label if value and label != value else ""
        elif kind in _WORDED:
            text, description = label, ""
        else:
            text, description = value if kind in _VALUED else "", label
        return Element(
            bounds=bounds,
            text=text,
            description=description,
            hint=hint,
            resource_id="" if name == label else name,  # With no identifier, the name is the label.
            role=f"XCUIElementType{kind}",
            package=self._package,
            depth=depth,
            clickable=editable or kind in _PRESSABLE + _TOGGLES or "Button" in traits,
            editable=editable,
            checkable=kind in _TOGGLES,
            checked=kind in _TOGGLES and value == "1",
            focused=focused,
            selected="Selected" in traits or (kind == "Button" and value == "1"),
            scrollable=kind in _SCROLLERS,
            password=kind == "SecureTextField",
            enabled=node.get("enabled") != "false",
        )


def _label(node: Node) -> str:
    return node.get("label", "")


def _wordless(element: Element) -> Element:
    return element._replace(text="", description="", clickable=False, checkable=False, checked=False)


def _is_repeated_inside(node: Node) -> bool:
    """A container is given its children's labels, run together."""
    label = _label(node)
    if not label or kind_of(node) not in ("Other", *MODALS) or "Button" in node.get("traits", ""):
        return False
    return any(_label(inner) and _label(inner) in label for inner in node.iterdescendants("*"))


def _own_toggle(node: Node) -> Node | None:
    if kind_of(node) not in ("Cell", "Switch") or not _label(node):
        return None
    toggles = (inner for inner in node.iterdescendants("*") if kind_of(inner) in _TOGGLES)
    return next((toggle for toggle in toggles if _label(toggle) in ("", _label(node))), None)


def _is_wrapper(node: Node, element: Element) -> bool:
    """An only child that adds nothing to its parent."""
    parent = node.getparent()
    is_bare = kind_of(node) == "Other" and not (element.name or element.resource_id or element.clickable)
    return is_bare and parent is not None and len(parent) == 1 and _rect(parent) == _rect(node)


def _size(root: Node) -> tuple[int, int] | None:
    rects = (rect for node in root.iter("*") if (rect := _rect(node)) and min(rect[2:]) > 0)
    if (first := next(rects, None)) is None:
        return None
    # XCTest can report an app that lies on its side as upright; its window knows better.
    window = _rect(root[0]) if kind_of(root) == "Application" and len(root) else None
    return window[2:] if window and window[2:] == (first[3], first[2]) else first[2:]


def _shows(node: Node, whole: Rect) -> bool:
    return node.get("visible") != "false" and _overlap(_rect(node), whole) is not None


def _rect(node: Node) -> Rect | None:
    return rect_of(*(node.get(side) for side in ("x", "y", "width", "height")))


def rect_of(*numbers: object) -> Rect | None:
    """The edges of an x, y, width and height; None if it has no area, or an infinite one."""
    try:
        x, y, width, height = (float(str(number)) for number in numbers)
    except ValueError:
        return None
    if not all(math.isfinite(number) and abs(number) < _FARTHEST for number in (x, y, width, height)):
        return None
    return (round(x), round(y), round(x + width), round(y + height)) if min(width, height) >= 1 else None


def _overlap(a: Rect | None, b: Rect) -> Rect | None:
    if a is None:
        return None
    left, top, right, bottom = max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])
    return (left, top, right, bottom) if right > left and bottom > top else None
