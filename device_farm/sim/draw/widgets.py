"""Paints one window's elements, each by its role."""

import zlib
from collections.abc import Sequence

from device_farm.screen import Element
from device_farm.sim.draw.canvas import Canvas, Colour, Rect, around, mix
from device_farm.sim.draw.icons import icon_for

LAUNCHER = "com.android.launcher3"
WHITE: Colour = (255, 255, 255)
INK: Colour = (28, 27, 31)
GREY: Colour = (98, 98, 108)

_BRIGHT: list[Colour] = [
    (26, 115, 232), (217, 72, 60), (30, 142, 62), (235, 140, 10), (132, 76, 214), (0, 137, 140),
]  # fmt: skip


class Painter:
    def __init__(self, canvas: Canvas, window: Sequence[Element], accent: Colour, surface: Colour) -> None:
        self._canvas, self._window, self._accent, self._surface = canvas, window, accent, surface
        self._dp, self._frame = canvas.dp, Rect(*window[0].bounds)
        self._toolbar: Rect | None = None

    def paint(self) -> None:
        painters = {
            "Toolbar": self._bar,
            "Button": self._button,
            "ImageButton": self._image_button,
            "ImageView": self._image,
            "EditText": self._field,
            "Switch": self._switch,
            "CheckBox": self._choice,
            "RadioButton": self._choice,
            "SeekBar": self._slider,
            "ProgressBar": self._spinner,
        }
        for element in self._window:
            painters.get(element.role.rpartition(".")[2], self._label)(element, Rect(*element.bounds))

    def _padded(self, rect: Rect) -> Rect:
        """Keeps content off the window's edges."""
        margin = 16 * self._dp
        left, right = max(rect.left, self._frame.left + margin), min(rect.right, self._frame.right - margin)
        return rect._replace(left=left, right=right)

    def _in_toolbar(self, rect: Rect) -> bool:
        return self._toolbar is not None and self._toolbar.holds(rect)

    def _bar(self, _: Element, rect: Rect) -> None:
        self._toolbar = rect
        top = 0 if rect.top < 60 * self._dp else rect.top
        self._canvas.fill(rect._replace(top=top), mix(WHITE, self._accent, 0.14))

    def _label(self, element: Element, rect: Rect) -> None:
        if not element.text:
            return
        canvas, text, name = self._canvas, element.text, element.short_id.lower()
        if element.package == LAUNCHER and element.clickable:
            self._app_icon(text, rect)
        elif element.package == LAUNCHER:
            canvas.text(text, self._padded(rect), WHITE, 22, "centre")
        elif self._in_toolbar(rect):
            canvas.text(text, self._padded(rect), INK, 22)
        elif name == "summary":
            canvas.text(text, self._padded(rect)._replace(bottom=rect.bottom - 6 * self._dp), GREY, 14)
        elif name == "alerttitle":
            canvas.text(text, self._padded(rect), INK, 22)
        elif name == "snackbar_text":
            canvas.fill(rect, mix(INK, WHITE, 0.12), 8)
            canvas.text(text, rect.inset(12 * self._dp), WHITE, 13)
        elif element.clickable:
            self._row(element, self._padded(rect))
        else:
            canvas.text(text, self._padded(rect), mix(INK, GREY, 0.5), 15)

    def _row(self, element: Element, rect: Rect) -> None:
        """A list's row, which takes in the summary under it."""
        canvas, dp, row = self._canvas, self._dp, rect
        for other in self._window:
            if other.short_id == "summary" and other.bounds[1] == rect.bottom:
                row, rect = rect._replace(bottom=other.bounds[3]), rect._replace(top=rect.top + 10 * dp)
        canvas.text(
            element.text, rect._replace(right=rect.right - 24 * dp), INK if element.enabled else GREY, 16
        )
        canvas.icon("next", row.right - 8 * dp, row.y, mix(self._surface, INK, 0.4), 18)
        canvas.fill(row._replace(top=row.bottom - dp * 0.7), mix(self._surface, INK, 0.09))

    def _app_icon(self, name: str, rect: Rect) -> None:
        canvas, dp = self._canvas, self._dp
        side = min(58, rect.width / dp * 0.7, rect.height / dp * 0.6)
        y = rect.y - 11 * dp
        canvas.disc(rect.x, y, side, _colour_of(name))
        if icon := icon_for(name):
            canvas.icon(icon, rect.x, y, WHITE, side * 0.52)
        else:
            canvas.text(
                name[0], around(rect.x, y, side * dp, side * dp), WHITE, side / 2, "centre", bold=True
            )
        canvas.text(name, around(rect.x, y + (side / 2 + 15) * dp, rect.width, 18 * dp), WHITE, 13, "centre")

    def _button(self, element: Element, rect: Rect) -> None:
        pill = self._padded(rect).inset(2 * self._dp, max(rect.height - 42 * self._dp, 0) / 2)
        fill, ink = self._accent, WHITE
        if not element.enabled:
            fill, ink = mix(self._surface, INK, 0.1), GREY
        elif pill.width < self._frame.width * 0.6 and not element.selected:
            fill, ink = mix(WHITE, self._accent, 0.2), mix(self._accent, INK, 0.35)
        self._canvas.fill(pill, fill, 24)
        self._canvas.text(element.name, pill.inset(6 * self._dp), ink, 15, "centre", bold=True)

    def _image_button(self, element: Element, rect: Rect) -> None:
        icon, ink = icon_for(element.description), INK
        if icon == "add" and not self._in_toolbar(rect) and rect.height >= 52 * self._dp:
            self._canvas.fill(around(rect.x, rect.y, rect.height, rect.height), self._accent, 16)
            ink = WHITE
        if icon:
            self._canvas.icon(icon, rect.x, rect.y, ink)
        else:
            self._canvas.text(element.name, rect, self._accent, 14, "centre", bold=True)

    def _image(self, element: Element, rect: Rect) -> None:
        canvas, colour, rect = self._canvas, _colour_of(element.description), self._padded(rect)
        side = min(rect.width, rect.height) / self._dp
        canvas.fill(rect, mix(WHITE, colour, 0.22), 16 if side > 64 else side)
        canvas.icon(icon_for(element.description) or "picture", rect.x, rect.y, colour, min(side * 0.55, 72))

    def _field(self, element: Element, rect: Rect) -> None:
        canvas, dp = self._canvas, self._dp
        box = self._padded(rect).inset(0, 4 * dp)
        line, width = (self._accent, 2) if element.focused else (mix(self._surface, INK, 0.45), 1)
        canvas.outline(box, line, self._surface, 10, width)
        inside, label = box.inset(14 * dp, 2 * dp), element.hint or element.description
        caret = inside.left
        if icon_for(label) == "search":
            canvas.icon("search", inside.right - 10 * dp, inside.y, GREY, 20)
            inside = inside._replace(right=inside.right - 24 * dp)
        if not element.text:
            canvas.text(label, inside.inset(2 * dp), GREY, 16)
        else:
            if label and box.height >= 44 * dp:
                top = inside.top + 18 * dp
                canvas.text(
                    label, inside._replace(bottom=top + 2 * dp), line if element.focused else GREY, 11
                )
                inside = inside._replace(top=top - 3 * dp)
            shown = "*" * len(element.text) if element.password else element.text
            caret = canvas.text(shown, inside, INK, 16) + 2 * dp
        if element.focused:
            canvas.fill(around(caret, inside.y, 2 * dp, 20 * dp), self._accent)

    def _switch(self, element: Element, rect: Rect) -> None:
        canvas, dp, rect = self._canvas, self._dp, self._padded(rect)
        track = around(rect.right - 26 * dp, rect.y, 52 * dp, 32 * dp)
        canvas.text(element.text, rect._replace(right=track.left - 8 * dp), INK, 16)
        if element.checked:
            canvas.fill(track, self._accent, 16)
            canvas.disc(track.right - 16 * dp, rect.y, 24, WHITE)
        else:
            canvas.outline(track, GREY, mix(self._surface, INK, 0.08), 16, 2)
            canvas.disc(track.left + 16 * dp, rect.y, 16, GREY)

    def _choice(self, element: Element, rect: Rect) -> None:
        canvas, dp, rect = self._canvas, self._dp, self._padded(rect)
        mark = around(rect.left + 12 * dp, rect.y, 20 * dp, 20 * dp)
        is_round = element.role.endswith("RadioButton")
        canvas.outline(
            mark, self._accent if element.checked else GREY, self._surface, 10 if is_round else 3, 2
        )
        if element.checked and is_round:
            canvas.disc(mark.x, mark.y, 10, self._accent)
        elif element.checked:
            canvas.fill(mark, self._accent, 3)
            canvas.icon("check", mark.x, mark.y, WHITE, 18)
        canvas.text(element.text, rect._replace(left=mark.right + 16 * dp), INK, 16)

    def _slider(self, element: Element, rect: Rect) -> None:
        canvas, dp, rect = self._canvas, self._dp, self._padded(rect)
        track = around(rect.x, rect.y, rect.width, min(rect.height, 44 * dp))
        canvas.fill(track, mix(self._surface, self._accent, 0.16), 22)
        canvas.text(element.text or element.description, track.inset(48 * dp), GREY, 14, "centre")
        canvas.disc(track.left + track.height / 2, track.y, track.height / dp - 6, self._accent)

    def _spinner(self, _: Element, rect: Rect) -> None:
        self._canvas.icon("spinner", rect.x, rect.y, self._accent, min(rect.height / self._dp, 52))


def _colour_of(name: str) -> Colour:
    return _BRIGHT[zlib.crc32(name.encode(errors="replace")) % len(_BRIGHT)]
