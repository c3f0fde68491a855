"""Puts a screenshot together: the page, what floats over it, and the system's bars."""

import io
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from PIL import Image, ImageColor, ImageDraw, ImageFilter

from device_farm.screen import Element
from device_farm.sim.draw.canvas import Canvas, Colour, Rect, around, mix
from device_farm.sim.draw.widgets import INK, LAUNCHER, WHITE, Painter


class Scene(NamedTuple):
    """A window smaller than the screen floats over the page `beneath`, dimmed."""

    elements: tuple[Element, ...]
    size: tuple[int, int]
    accent: str
    beneath: tuple[Element, ...] = ()
    masked: tuple[tuple[tuple[int, int, int, int], int], ...] = ()
    """The bounds of each password field, with the length of what it holds."""


def draw(
    elements: Sequence[Element], size: tuple[int, int], *, accent: str, beneath: Sequence[Element] = ()
) -> bytes:
    """A PNG of the elements."""
    return encode(Scene(tuple(elements), size, accent, tuple(beneath)))


@lru_cache(32)
def encode(scene: Scene, quality: int | None = None, shift: int = 0, video_s: float | None = None) -> bytes:
    """A PNG, or a JPEG of this quality; `shift` pixels to the right; with a video that has played so long."""
    image = _paint(scene)
    if shift or video_s is not None:
        page, image = image, Image.new("RGB", scene.size, INK)
        image.paste(page, (shift, 0))
    if video_s is not None:
        width, height = scene.size
        image.paste((round(video_s * 997) % 256, 128, 90), (0, height * 2 // 3, width, height * 5 // 6))
    file = io.BytesIO()
    if quality is None:
        image.save(file, "PNG", compress_level=1, compress_type=zlib.Z_RLE)
    else:
        image.save(file, "JPEG", quality=quality)
    return file.getvalue()


@lru_cache(8)
def _paint(scene: Scene) -> Image.Image:
    elements, size, accent, beneath, masked = scene
    lengths = dict(masked)
    elements = tuple(
        e._replace(text="*" * lengths[e.bounds]) if e.password and e.bounds in lengths else e
        for e in elements
    )
    red, green, blue = ImageColor.getrgb(accent)[:3]
    tint = red, green, blue
    canvas, bars = Canvas(size, mix(WHITE, tint, 0.02)), INK
    for window in _windows(beneath) + _windows(elements):
        frame = Rect(*window[0].bounds)
        if frame.width < size[0] or frame.height < size[1] * 0.9:
            surface, bars = _float(canvas, frame, tint), WHITE
        elif window[0].package == LAUNCHER:
            canvas.image.paste(_wallpaper(size))
            surface, bars = WHITE, WHITE
        else:
            surface, bars = mix(WHITE, tint, 0.02), INK
            canvas.fill(canvas.whole, surface)
        Painter(canvas, window, tint, surface).paint()
    _system_bars(canvas, bars)
    return canvas.image


def _windows(elements: tuple[Element, ...]) -> list[list[Element]]:
    windows: list[list[Element]] = []
    for element in elements:
        if element.depth == 0 or not windows:
            windows.append([])
        windows[-1].append(element)
    return windows


def _float(canvas: Canvas, frame: Rect, tint: Colour) -> Colour:
    """Paint the card of a dialog or a sheet, and give its colour."""
    surface, dp = mix(WHITE, tint, 0.07), canvas.dp
    canvas.dim(0.45)
    if frame.width >= canvas.whole.width and frame.bottom >= canvas.whole.bottom - 50 * dp:
        canvas.fill(frame._replace(bottom=canvas.whole.bottom + 28 * dp), surface, 28)
        canvas.fill(around(frame.x, frame.top + 10 * dp, 32 * dp, 4 * dp), mix(surface, INK, 0.35), 2)
    else:
        canvas.fill(frame, surface, 28)
    return surface


def _system_bars(canvas: Canvas, colour: Colour) -> None:
    dp, (_, _, width, height) = canvas.dp, canvas.whole
    middle = 15 * dp
    canvas.text("9:30", Rect(22 * dp, 0, 100 * dp, 2 * middle), colour, 14, bold=True)
    canvas.icon("wifi", width - 66 * dp, middle, colour, 16)
    canvas.icon("signal", width - 46 * dp, middle, colour, 16)
    canvas.fill(around(width - 27 * dp, middle + dp / 2, 8 * dp, 12 * dp), colour, 1.5)
    canvas.fill(around(width - 27 * dp, middle - 6 * dp, 4 * dp, 2 * dp), colour)
    under = canvas.image.crop(around(width / 2, height - 10 * dp, 2, 2)).convert("L").tobytes()[0]
    canvas.fill(around(width / 2, height - 10 * dp, 108 * dp, 4 * dp), INK if under > 170 else WHITE, 2)


@lru_cache(2)
def _wallpaper(size: tuple[int, int]) -> Image.Image:
    small = Image.new("RGB", (90, 200), (28, 42, 92))
    pen = ImageDraw.Draw(small)
    pen.circle((85, 45), 55, (88, 72, 170))
    pen.circle((0, 130), 55, (24, 110, 150))
    pen.circle((80, 200), 50, (190, 104, 130))
    return small.filter(ImageFilter.GaussianBlur(18)).resize(size, Image.Resampling.BICUBIC)
