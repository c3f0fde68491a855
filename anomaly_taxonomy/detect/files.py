"""Runs the detector on a saved UI tree."""

from pathlib import Path

from anomaly_taxonomy.detect.screen import Finding, detect
from device_farm.drivers.captures import read_capture
from device_farm.errors import InputError


def classify_file(path: Path) -> Finding | None:
    """The finding in an Android or iOS tree. Raises InputError for a file that is not one."""
    screen = read_capture(path)
    if screen.screenshot is not None:
        raise InputError(
            f"{path}: it is an image, and only UI trees can be classified; save one with "
            "`adb shell uiautomator dump`, or from WebDriverAgent's `/source`"
        )
    return detect(screen)
