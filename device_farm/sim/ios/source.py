"""Writes the virtual phone's screen as the XCUIElement tree that WebDriverAgent would give."""

import math
from collections.abc import Collection

from lxml import etree

from device_farm.screen import Element, Screen
from device_farm.sim.catalogue import LAUNCHER, apps

SPRINGBOARD = "com.apple.springboard"
BUNDLES = {
    LAUNCHER: SPRINGBOARD,
    "com.android.settings": "com.apple.Preferences",
    "com.android.contacts": "com.apple.MobileAddressBook",
    "com.android.messaging": "com.apple.MobileSMS",
    "com.android.deskclock": "com.apple.mobiletimer",
    "com.example.notes": "com.apple.mobilenotes",
    "com.android.calendar": "com.apple.mobilecal",
    "com.android.music": "com.apple.Music",
    "com.example.shop": "com.example.shop",
    "com.example.recipes": "com.example.recipes",
    "com.example.transit": "com.example.transit",
}
PACKAGES = {bundle: package for package, bundle in BUNDLES.items()}

Box = tuple[float, float, float, float]

_KINDS = {
    "Toolbar": "NavigationBar", "ListView": "Table", "TextView": "StaticText", "Button": "Button",
    "ImageButton": "Button", "ImageView": "Image", "SeekBar": "Slider", "ProgressBar": "ActivityIndicator",
}  # fmt: skip
MULTILINE = ("compose", "note_text")
SWITCH_WIDTH = 51
_DEEP = 50
_VALUE_BYTES = 512
_XML_CHARACTERS = dict.fromkeys((*range(9), 11, 12, *range(14, 32), 65534, 65535))


def bundle_of(package: str) -> str:
    """The system's own windows, such as a request for a permission, are SpringBoard's."""
    return BUNDLES.get(package, SPRINGBOARD)


def rect(box: Box) -> dict[str, int]:
    """Whole points that cover the box, as CGRectIntegral gives."""
    x, y = math.floor(box[0]), math.floor(box[1])
    return {"x": x, "y": y, "width": math.ceil(box[2]) - x, "height": math.ceil(box[3]) - y}


def in_points(element: Element, scale: int) -> Box:
    left, top, right, bottom = element.bounds
    return left / scale, top / scale, right / scale, bottom / scale


def is_alert(screen: Screen) -> bool:
    _, top, _, bottom = (screen.elements or ())[0].bounds
    return bottom - top < screen.size[1]


class Source:
    """`masked` is the length of what a password field holds."""

    def __init__(self, screen: Screen, scale: int, masked: int, quirks: Collection[str]) -> None:
        self._screen, self._scale, self._masked, self._quirks = screen, scale, masked, quirks
        self._whole = (0, 0, screen.size[0] / scale, screen.size[1] / scale)
        name = apps()[screen.app].name if screen.app in apps() else " "
        self.root = _node(None, "Application", self._whole, label=name)
        if "old-wda" not in quirks:
            self.root.attrib.update({"processId": "1281", "bundleId": bundle_of(screen.app)})
        parent = _node(self.root, "Window", self._whole)
        for _ in range(_DEEP if "deep-tree" in quirks else 2):
            parent = _node(parent, "Other", self._whole)
        self._page(parent)
        if "focus-error" in quirks and screen.focused_field:
            # A real one always shows; this one is as low as with a hardware keyboard, to cover nothing.
            *_, width, height = self._whole
            _node(_node(self.root, "Window", self._whole), "Keyboard", (0, height - 2, width, height))
        _node(_node(self.root, "Window", self._whole, visible=False), "Other", self._whole, visible=False)

    def xml(self, excluded: Collection[str], max_depth: int) -> str:
        level = [self.root]
        for _ in range(max_depth - 1):
            level = [child for node in level for child in node]
        for node in level:
            del node[:]
        for node in self.root.iter():
            for name in excluded:
                node.attrib.pop(name, "")
        return '<?xml version="1.0" encoding="UTF-8"?>\n' + etree.tostring(self.root, encoding="unicode")

    def _page(self, window: etree._Element) -> None:
        first, *elements = self._screen.elements or ()
        box = in_points(first, self._scale)
        if is_alert(self._screen):
            title = next((e.text for e in elements if e.text), "")
            top = _node(window, "Alert" if first.bounds[0] > 0 else "Sheet", box, label=title)
        else:
            top = _node(window, "Other", box)
        parents = {0: top}
        for element in elements:
            parents[element.depth] = self._element(parents.get(element.depth - 1, top), element)
            if element.scrollable:
                self._row_scrolled_away(parents[element.depth], in_points(element, self._scale))
        if "infinite-rect" in self._quirks:
            for edge in ("inf", str(-(2**63)), "1.797693134862316e+308"):
                _node(top, "Button", box, label="Nowhere").attrib.update(
                    {"x": edge, "width": edge.lstrip("-")}
                )

    def _element(self, parent: etree._Element, element: Element) -> etree._Element:
        box, label = in_points(element, self._scale), element.text or element.description
        left, top, right, bottom = box
        kind = _KINDS.get(element.role.rpartition(".")[2], "Other")
        name, enabled = element.short_id, element.enabled
        if element.editable:
            return self._field(parent, element, box)
        if element.checkable:
            value = str(int(element.checked))
            row = _node(parent, "Cell", box, label=label, value=value, enabled=enabled)
            _node(row, "StaticText", (left, top, right - SWITCH_WIDTH, bottom), label=label, value=label)
            knob = (right - SWITCH_WIDTH, top + 8, right, bottom - 8)
            toggle = "RadioButton" if "Radio" in element.role else "Switch"
            return _node(row, toggle, knob, name=name, label=label, value=value, enabled=enabled)
        if kind == "StaticText" and element.clickable:
            if name == "icon":
                return _node(parent, "Icon", box, label=label)
            row = _node(parent, "Cell", box, name=name, label=label, enabled=enabled)
            _node(row, "StaticText", (left, top, right - 24, bottom), label=label, value=label)
            _node(row, "Button", (right - 12, top + 8, right, top + 22), label="chevron", visible=False)
            return row
        if name == "up":
            box = (left - 4 * min(self._whole[2:]) / 360, top, right, bottom)
            box = (round(box[0]), *box[1:])
        value = label if kind == "StaticText" else ""
        node = _node(parent, kind, box, name=name, label=label, value=value, enabled=enabled)
        if kind == "Button" and element.text:
            _node(node, "StaticText", (left + 4, top + 4, right - 4, bottom - 4), label=label, value=label)
        return node

    def _field(self, parent: etree._Element, element: Element, box: Box) -> etree._Element:
        kind, text = "TextView" if element.short_id in MULTILINE else "TextField", element.text
        if element.password:
            kind, text = "SecureTextField", "\u2022" * self._masked
        node = _node(parent, kind, box, name=element.short_id, value=text or element.hint)
        if "old-wda" not in self._quirks:
            node.set("placeholderValue", element.hint)
        return node

    def _row_scrolled_away(self, table: etree._Element, box: Box) -> None:
        """A real table lists such rows, and their children claim a place at the table's top."""
        left, top, right, _ = box
        below = self._whole[3] + 20
        row = _node(table, "Cell", (left, below, right, below + 45), label="Scrolled away", visible=False)
        _node(row, "StaticText", (left, top, left + 80, top + 21), label="Scrolled away", visible=False)


def _node(
    parent: etree._Element | None,
    kind: str,
    box: Box,
    *,
    name: str = "",
    label: str = "",
    value: str = "",
    enabled: bool = True,
    visible: bool = True,
) -> etree._Element:
    tag = f"XCUIElementType{kind}"
    words = {
        "value": value.encode(errors="replace")[:_VALUE_BYTES].decode(errors="ignore"),
        "name": name or label,
        "label": label,
    }
    flags = {"enabled": enabled, "visible": visible, "accessible": bool(label)}
    node = etree.Element(
        tag,
        {"type": tag}
        | {key: text.translate(_XML_CHARACTERS) for key, text in words.items() if text}
        | {key: str(flag).lower() for key, flag in flags.items()}
        | {key: str(number) for key, number in rect(box).items()}
        | {"index": str(0 if parent is None else len(parent))},
    )
    if parent is not None:
        parent.append(node)
    return node
