"""Runs the detector on a saved UI tree."""

from pathlib import Path

from anomaly_taxonomy.detect.screen import Finding, detect
from device_farm.drivers.android_tree import MAX_BYTES, read_tree
from device_farm.errors import InputError

_IMAGE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF")
_CURE = "save one with `adb shell uiautomator dump` and `adb pull`"


def classify_file(path: Path) -> Finding | None:
    """The finding in an Android dump. Raises InputError for a file that is not one."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if data.startswith(_IMAGE_STARTS):
        raise InputError(f"{path}: it is an image, and only UI trees can be classified; {_CURE}")
    try:
        screen = read_tree(data)
    except ValueError as error:
        raise InputError(f"{path}: {error}; {_CURE}") from error
    return detect(screen)
