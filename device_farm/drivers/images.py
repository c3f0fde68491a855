"""Checks that a screenshot is one, and compares two."""

import io
from functools import lru_cache

from PIL import Image, ImageChops

PNG_START, PNG_END = b"\x89PNG\r\n\x1a\n", b"IEND\xaeB`\x82"
JPEG_START, JPEG_END = b"\xff\xd8", b"\xff\xd9"

_SHRINK, _NOISE = 8, 6


def check_image(data: bytes) -> tuple[int, int]:
    """The size of a PNG or JPEG file. Raises ValueError, with the reason, if it is not whole, or black."""
    size, small = _decode(data)
    # A protected window is black, but the system's bars above and below it still show.
    bar = round(small.height * 0.05)
    if small.crop((0, bar, small.width, small.height - bar)).getbbox() is None:
        raise ValueError("the frame is black; the screen is protected or asleep")
    return size


def moved_share(a: bytes, b: bytes) -> float:
    """The share of pixels that differ between two whole images."""
    first, second = _decode(a)[1], _decode(b)[1]
    if first.size != second.size:
        return 1
    return sum(ImageChops.difference(first, second).histogram()[_NOISE:]) / (first.width * first.height)


@lru_cache(64)
def _decode(data: bytes) -> tuple[tuple[int, int], Image.Image]:
    """The size, and a small grey copy."""
    if not data.startswith((PNG_START, JPEG_START)):
        said = " ".join(data[:200].decode(errors="replace").split())
        raise ValueError(f"it is not an image; it says {said!r}" if said else "it is empty")
    if not data.endswith((PNG_END, JPEG_END)):
        raise ValueError("the image is cut off")
    try:
        with Image.open(io.BytesIO(data)) as image:
            width, height = image.size
            image.draft("L", (max(width // _SHRINK, 1), max(height // _SHRINK, 1)))
            return (width, height), image.convert("L").reduce(max(_SHRINK * image.width // width, 1))
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"the image is damaged: {error}") from error
