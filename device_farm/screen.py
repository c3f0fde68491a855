"""What an agent sees."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from device_farm.actions import TOUCHES, Action, Box, Kind, Target

UNASKED = "no screenshot was asked for"

_KEYBOARDS = re.compile(r"inputmethod|honeyboard|swiftkey|(baidu|sogou)\.input|wetype|adbkeyboard")


def is_keyboard(package: str) -> bool:
    return _KEYBOARDS.search(package) is not None


class Element(NamedTuple):
    """One node of the UI tree. A tuple, because thousands a second cross between processes."""

    bounds: tuple[int, int, int, int]
    """Left, top, right and bottom, in the pixels of `Screen.size`."""
    text: str = ""
    """Never the content of a password field, nor an empty field's hint."""
    description: str = ""
    hint: str = ""
    resource_id: str = ""
    role: str = ""
    """The platform's class name, such as `android.widget.Button`."""
    package: str = ""
    depth: int = 0
    """0 for a window. An element's children follow it, one deeper."""
    clickable: bool = False
    editable: bool = False
    checkable: bool = False
    checked: bool = False
    focused: bool = False
    selected: bool = False
    scrollable: bool = False
    password: bool = False
    enabled: bool = True

    @property
    def short_id(self) -> str:
        return self.resource_id.rpartition("/")[2]

    @property
    def area(self) -> int:
        left, top, right, bottom = self.bounds
        return (right - left) * (bottom - top)

    def covers(self, x: float, y: float) -> bool:
        """The point is in pixels."""
        left, top, right, bottom = self.bounds
        return left <= x <= right and top <= y <= bottom

    @property
    def on_keyboard(self) -> bool:
        return self.role == "XCUIElementTypeKey" or is_keyboard(self.package)

    @property
    def name(self) -> str:
        """What to call it. A field keeps its name as it is filled in; a mere container has none."""
        if self.editable:
            return self.description or self.hint or self.short_id or "field"
        return self.text or self.description or (self.short_id if self.clickable or self.checkable else "")


def family(elements: Sequence[Element], index: int) -> Sequence[Element]:
    """The element at this index, and all that lies inside it."""
    depth, end = elements[index].depth, index + 1
    while end < len(elements) and elements[end].depth > depth:
        end += 1
    return elements[index:end]


@dataclass(frozen=True)
class Screen:
    size: tuple[int, int]
    """Width and height as shown, so they swap when the phone turns."""
    app: str = ""
    """The package in the foreground. In an episode, an app with a package for each platform has its name."""
    elements: tuple[Element, ...] | None = None
    """In document order."""
    screenshot: bytes | None = None
    """A PNG or JPEG file."""
    missing: str = ""
    """Why the elements or the screenshot are None."""
    ocr: str | None = None
    """The lines read from the screenshot, where a check called for that."""

    def summary(self) -> str:
        """The first few names, for an error message."""
        return ", ".join([e.name[:40] for e in self.elements or () if e.name][:20]) or "no tree"

    def family(self, index: int) -> Sequence[Element]:
        return family(self.elements or (), index)

    def ancestors(self, index: int) -> Iterator[int]:
        """The indices of the elements around this one, from the inside out."""
        elements = self.elements or ()
        depth = elements[index].depth
        for at in reversed(range(index)):
            if elements[at].depth < depth:
                depth = elements[at].depth
                yield at

    def looks_like(self, other: "Screen") -> bool:
        """Whether nothing that matters differs; the status bar's clock does not."""
        if self.elements is None or other.elements is None:
            return self.screenshot == other.screenshot
        return self.app == other.app and self.content() == other.content()

    def content(self) -> list[Element]:
        """The elements, less the status bar."""
        bar = self.size[1] * 0.07
        return [e for e in self.elements or () if e.bounds[3] > bar or e.package != "com.android.systemui"]

    @property
    def focused_field(self) -> Element | None:
        return next((e for e in self.elements or () if e.editable and e.focused), None)

    def box(self, element: Element) -> Box:
        width, height = self.size
        left, top, right, bottom = element.bounds
        left_, top_, right_, bottom_ = (
            min(max(edge, 0), 1) for edge in (left / width, top / height, right / width, bottom / height)
        )
        return left_, top_, right_, bottom_

    def shows(self, element: Element) -> bool:
        """False for one that lies wholly off the screen, as on a page that is sliding in."""
        left, top, right, bottom = element.bounds
        return right > 0 and bottom > 0 and left < self.size[0] and top < self.size[1]

    def touch(self, element: Element, kind: Kind = "tap") -> Target:
        """A touch at the element's centre."""
        left, top, right, bottom = box = self.box(element)
        return Target(Action(kind, (left + right) / 2, (top + bottom) / 2), box)

    def target(self, action: Action) -> Target:
        """The action, which is just as right anywhere inside the element that it touches."""
        element = self.element_at(action.x or 0, action.y or 0) if action.kind in TOUCHES else None
        return Target(action, element and self.box(element))

    def named(self, name: str) -> Element | None:
        """The element of that name; of several, one that can be pressed, as a button under its title."""
        found = [e for e in self.elements or () if e.name == name]
        return min(found, key=lambda e: not (e.clickable or e.editable), default=None)

    def element_at(self, x: float, y: float) -> Element | None:
        """The smallest named element under a point."""
        across, down = x * self.size[0], y * self.size[1]
        under = [e for e in reversed(self.elements or ()) if e.covers(across, down) and e.name]
        return min(under, key=lambda e: e.area, default=None)
