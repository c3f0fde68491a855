"""Reads a screen from a file: an Android tree, an iOS tree or a screenshot."""

import re
from pathlib import Path

from device_farm.drivers import android_tree, ios_tree
from device_farm.drivers.settle import check_image
from device_farm.errors import InputError
from device_farm.screen import Screen
from device_farm.user_files import read_at_most

MAX_BYTES = 20_000_000

# A foldable's `screencap` prints a warning before the PNG.
_IMAGE = re.compile(rb"\x89PNG\r\n|\A\xff\xd8\xff")
_IOS = re.compile(rb"\A(\xef\xbb\xbf)?\s*\{|<AppiumAUT|<XCUIElementType")


def read_capture(path: Path) -> Screen:
    """Raises InputError, with the reason, for a file that is not a whole capture."""
    too_large = f"{path}: it is over {MAX_BYTES // 10**6} MB, which no capture of a screen is"
    data = read_at_most(path, MAX_BYTES, too_large)
    try:
        if image := _IMAGE.search(data, endpos=2000):
            data = data[image.start() :]
            return Screen(check_image(data), screenshot=data, missing="a screenshot has no UI tree")
        return ios_tree.read_tree(data) if _IOS.search(data) else android_tree.read_tree(data)
    except ValueError as error:
        raise InputError(
            f"{path}: {error}. Give a whole PNG, JPEG, `uiautomator dump` or WebDriverAgent `/source`."
        ) from error
