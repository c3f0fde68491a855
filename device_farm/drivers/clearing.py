"""Empties the focused field with the delete key, which every phone has."""

from collections.abc import Callable

from device_farm.device import Device
from device_farm.errors import ActionRefused

MAX_CLEARED = 500
_LONGEST_PASSWORD = 64


def clear_field(device: Device, delete: Callable[[int], None]) -> None:
    """`delete` removes that many characters. Raises ActionRefused unless the field ends up empty."""
    field = device.observe(screenshot=False).focused_field
    if field is None:
        raise ActionRefused("no field has the focus; tap one first")
    if len(field.text) > MAX_CLEARED:
        raise ActionRefused(f"the field holds over {MAX_CLEARED} characters, which is too many to clear")
    if field.password:
        delete(_LONGEST_PASSWORD)  # No screen tells how much it holds.
    elif field.text:
        delete(len(field.text))
        if (left := device.observe(screenshot=False).focused_field) and left.text:
            raise ActionRefused("the field is not empty yet; tap at the end of its text, and clear it again")
