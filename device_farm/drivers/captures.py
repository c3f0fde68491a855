"""Reads a screen from a file: an Android tree, an iOS tree or a screenshot."""

import io
import re
import warnings
from contextlib import suppress
from pathlib import Path

from PIL import Image

from device_farm.drivers import android_tree, ios_tree
from device_farm.drivers.images import JPEG_END, PNG_END, PNG_START, check_image
from device_farm.errors import InputError
from device_farm.screen import Screen
from device_farm.user_files import read_at_most

MAX_BYTES = 50_000_000
MAX_PIXELS = 40_000_000

# A foldable's `screencap` prints a warning before the PNG.
_IMAGE = re.compile(rb"\x89PNG\r\n|\A\xff\xd8\xff")
_OTHER_IMAGE = re.compile(rb"GIF8|RIFF....WEBP|....ftyp|BM....\0\0", re.DOTALL)
_IOS = re.compile(rb"\A(\xef\xbb\xbf)?\s*\{|<AppiumAUT|<XCUIElementType")


class HugeImage(ValueError):
    pass


def read_capture(path: Path) -> Screen:
    """Raises InputError, with the reason, for a file that is not a whole capture."""
    too_large = f"{path}: it is over {MAX_BYTES // 10**6} MB, which no capture of a screen is"
    data = read_at_most(path, MAX_BYTES, too_large)
    try:
        if image := _IMAGE.search(data, endpos=2000):
            data = _image_in(data[image.start() :])
            return Screen(check_image(data), screenshot=data, missing="a screenshot has no UI tree")
        if _OTHER_IMAGE.match(data):
            raise ValueError("it is another kind of image")
        narrow = data.replace(b"\0", b"")  # PowerShell's `>` writes UTF-16.
        if b"PNG" in narrow[:10]:
            raise ValueError(
                "a shell rewrote this PNG as text; take it with `adb exec-out`, outside PowerShell"
            )
        return ios_tree.read_tree(data) if _IOS.search(narrow) else android_tree.read_tree(data)
    except ValueError as error:
        raise InputError(
            f"{path}: {error}. Give a whole PNG, JPEG, `uiautomator dump` or WebDriverAgent `/source`."
        ) from error


def open_image(data: bytes) -> Image.Image:
    """Not yet decoded. Raises HugeImage, or OSError for what is no kind of screenshot."""
    with suppress(Image.DecompressionBombError), warnings.catch_warnings(action="ignore"):
        image = Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP", "GIF", "BMP"))
        if image.width * image.height <= MAX_PIXELS:
            return image
    raise HugeImage(f"it has over {MAX_PIXELS // 10**6} million pixels, which no phone's screen has")


def _image_in(data: bytes) -> bytes:
    """Less the trailer that Samsung's phones and some editors append. Refused undecoded if it is huge."""
    with suppress(OSError):  # `check_image` says what is wrong with it.
        open_image(data)
    body, end, _ = data.rpartition(PNG_END if data.startswith(PNG_START) else JPEG_END)
    return body + end or data
