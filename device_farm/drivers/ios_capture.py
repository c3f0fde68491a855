"""One look at an iPhone: its tree, the field that has the focus, and its screenshot."""

import base64
from dataclasses import replace
from urllib.parse import quote

from device_farm.drivers.images import check_image
from device_farm.drivers.ios_nodes import Node, depth_of, kind_of, parse
from device_farm.drivers.ios_tree import FIELDS, Rect, read_root, rect_of
from device_farm.drivers.wda_link import MAX_DEPTH, WdaLink, WdaRefusal
from device_farm.errors import DeviceError
from device_farm.screen import UNASKED, Element, Screen

Size = tuple[int, int]

# Working out these two takes most of a dump's time.
SOURCE = "/source?format=xml&excluded_attributes=visible,accessible"
_CUT_BYTES = 500
"""XCTest cuts a value in the tree off at 512 bytes, or a little before, where a character ends."""


class Capture:
    """Gives screens in the screenshot's pixels, and remembers the points that gestures need."""

    def __init__(self, link: WdaLink) -> None:
        self._link = link
        self._pixels: Size | None = None
        self.points: Size = (0, 0)
        """The size of the latest look."""

    def upright_pixels(self) -> Size:
        """Measured on a screenshot, since some models draw at one scale and show at another."""
        if self._pixels is None:
            try:
                width, height = sorted(self.screenshot()[1])
            except ValueError:
                if (points := self._window_size()) is None:
                    raise self._blind("no screenshot, and a window of no size") from None
                width, height = sorted(round(side * self._scale()) for side in points)
                return width, height
            self._pixels = width, height
        return self._pixels

    def look(self, screenshot: bool) -> Screen:
        """A screen with no tree, or with part of one, gets a screenshot, asked for or not."""
        screen = self._tree()
        if screen.elements is None:
            return self._by_pixels(screen.missing)
        self.points = screen.size
        screen = _scaled(screen, _turned(self.upright_pixels(), like=screen.size))
        if not (screenshot or screen.missing):
            return replace(screen, missing=UNASKED)
        try:
            image, size = self.screenshot()
            if _turned(size, like=screen.size) != size:
                raise ValueError("it lies the other way up from the tree")
        except ValueError as error:
            return replace(screen, missing=f"no screenshot: {error}")
        return replace(screen, screenshot=image)

    def _tree(self) -> Screen:
        """In points."""
        try:
            root = parse(str(self._link.read(SOURCE)).encode())
        except (ValueError, WdaRefusal) as error:
            return Screen((1, 1), missing=f"no UI tree: {getattr(error, 'said', error)}")
        screen = self._focused(root)
        if screen.elements is None:
            return screen
        if not screen.app:  # An old WebDriverAgent does not name the app in the tree.
            app = self._link.foreground()
            elements = tuple(e._replace(package=e.package or app) for e in screen.elements)
            screen = replace(screen, app=app, elements=elements)
        if depth_of(root) >= MAX_DEPTH - 1:
            return replace(screen, missing=f"whatever lies over {MAX_DEPTH} levels deep in the UI tree")
        return screen

    def _focused(self, root: Node) -> Screen:
        if not any(kind_of(node) in (*FIELDS, "TextView") for node in root.iter("*")):
            return read_root(root)
        try:
            active = f"/element/{quote(self._link.query('/element/active')['ELEMENT'], safe='')}"
            rect = self._link.query(f"{active}/rect")
            screen = read_root(root, rect_of(*(rect[side] for side in ("x", "y", "width", "height"))))
            if (field := screen.focused_field) and len(field.text.encode()) >= _CUT_BYTES:
                whole = field._replace(text=str(self._link.query(f"{active}/text")))
                return replace(
                    screen, elements=tuple(whole if e is field else e for e in screen.elements or ())
                )
        except WdaRefusal as refusal:
            screen = read_root(root)
            if refusal.code == "no such element":
                return screen
        except (KeyError, TypeError) as error:
            raise self._link.strange("/element/active") from error
        if screen.elements is None or any(element.focused for element in screen.elements):
            return screen
        # Something may have the focus, and it is not known what: the guard must assume a password field.
        return replace(screen, elements=tuple(e._replace(focused=e.password) for e in screen.elements))

    def _by_pixels(self, missing: str) -> Screen:
        try:
            image, size = self.screenshot()
        except ValueError as error:
            raise self._blind(f"{missing}; no screenshot: {error}") from error
        points = self._window_size()
        if points is None:
            scale = self._scale()
            points = round(size[0] / scale), round(size[1] / scale)
        self.points = _turned(points, like=size)
        return Screen(size, self._link.foreground(), screenshot=image, missing=missing)

    def screenshot(self) -> tuple[bytes, Size]:
        try:
            image = base64.b64decode(str(self._link.read("/screenshot")))
        except WdaRefusal as refusal:
            raise ValueError(refusal.said) from refusal
        return image, check_image(image)

    def _window_size(self) -> Size | None:
        """None when it is said to be 0 by 0, as can happen under an alert."""
        match self._link.query("/window/size"):
            case {"width": width, "height": height}:
                return (rect := rect_of(0, 0, width, height)) and rect[2:]
        raise self._link.strange("/window/size")

    def _scale(self) -> float:
        match self._link.query("/wda/screen"):
            case {"scale": int(scale) | float(scale)} if scale >= 1:
                return scale
        raise self._link.strange("/wda/screen")

    def _blind(self, reason: str) -> DeviceError:
        return DeviceError(
            f"{self._link.url} shows nothing that can be read ({reason}). "
            "Wake and unlock it; if that does not help, restart WebDriverAgent."
        )


def _turned(size: Size, like: Size) -> Size:
    return size if (size[0] > size[1]) == (like[0] > like[1]) else (size[1], size[0])


def _scaled(screen: Screen, size: Size) -> Screen:
    across, down = size[0] / screen.size[0], size[1] / screen.size[1]

    def pixels(element: Element) -> Rect:
        left, top, right, bottom = element.bounds
        return round(left * across), round(top * down), round(right * across), round(bottom * down)

    return replace(
        screen, size=size, elements=tuple(e._replace(bounds=pixels(e)) for e in screen.elements or ())
    )
