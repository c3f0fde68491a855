"""What every driver does alike with an input: where it lands, its refusals, and clearing a field."""

from collections.abc import Callable

from device_farm.actions import Action
from device_farm.device import Device
from device_farm.errors import ActionRefused

MAX_TYPED, MAX_CLEARED = 5000, 500
NO_FOCUS = "no field has the focus; tap one first"

_LONGEST_PASSWORD = 64


def point_on(size: tuple[int, int], x: float | None, y: float | None) -> tuple[int, int]:
    """From fractions of a screen of this size. The far edges are its last pixel."""
    width, height = size
    return min(round((x or 0) * width), width - 1), min(round((y or 0) * height), height - 1)


def not_an_input(action: Action) -> ActionRefused:
    return ActionRefused(f"{action.key or action.kind} is not an input that a phone takes")


def no_such_app(package: str) -> ActionRefused:
    return ActionRefused(f"no app {package[:80]!r} is installed that can be opened")


def check_length(text: str) -> None:
    if len(text) > MAX_TYPED:
        raise ActionRefused(f"the text is over {MAX_TYPED:,} characters; type it in parts")


def clear_field(device: Device, delete: Callable[[int], None]) -> None:
    """`delete` removes that many characters. Raises ActionRefused unless the field ends up empty."""
    field = device.observe(screenshot=False).focused_field
    if field is None:
        raise ActionRefused(NO_FOCUS)
    if len(field.text) > MAX_CLEARED:
        raise ActionRefused(f"the field holds over {MAX_CLEARED} characters, which is too many to clear")
    if field.password:
        delete(_LONGEST_PASSWORD)  # No screen tells how much it holds.
    elif field.text:
        delete(len(field.text))
        if (left := device.observe(screenshot=False).focused_field) and left.text:
            raise ActionRefused("the field is not empty yet; tap at the end of its text, and clear it again")
