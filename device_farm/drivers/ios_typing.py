"""Holds typing on an iPhone to its word: the text arrives as given, or the step says why not."""

import re

from device_farm.drivers.inputs import NO_FOCUS, check_length
from device_farm.drivers.ios_tree import KEYBOARD
from device_farm.errors import ActionRefused, DeviceError, UntypableText
from device_farm.screen import Screen

_KEYSTROKES = re.compile(r"[\x00-\x09\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_STRAIGHT = str.maketrans({"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u2014": "--"})


def check_typable(url: str, text: str, screen: Screen) -> None:
    if odd := _KEYSTROKES.findall(text):
        raise UntypableText(
            f"{url} cannot type {odd[0]!r}: an iPhone would take it as a key. Nothing was typed.",
            "".join(odd),
        )
    check_length(text)
    if screen.elements is None:
        return
    field = next((e for e in screen.elements if e.focused), None)
    if field is None and not any(e.package == KEYBOARD for e in screen.elements):
        raise ActionRefused(NO_FOCUS)
    if "\n" in text and (field is None or field.role != "XCUIElementTypeTextView"):
        raise ActionRefused("the field holds one line, and a line break would submit it; nothing was typed")


def check_typed(url: str, text: str, before: Screen, after: Screen) -> None:
    """A screen with no tree cannot be read back, nor can a password."""
    if before.elements is None or any(e.focused and e.password for e in before.elements):
        return
    if after.elements is None:
        raise DeviceError(f"{url} cannot show whether the text arrived ({after.missing}). Restart its app.")
    old, new = _held(before), _held(after)
    # An old WebDriverAgent gives a field's placeholder as its value, and a new one cannot tell the two apart.
    is_whole = any(e.focused and (e.text or e.hint) == text for e in after.elements)
    if new.count(text) > old.count(text) or (is_whole and (old != new or not old)):
        return
    if after.looks_like(before):
        raise UntypableText(
            f"{url} accepted the text, and nothing was typed. The field may not take these characters; "
            "if no field takes any, restart WebDriverAgent.",
            text,
        )
    if text.translate(_STRAIGHT).casefold() in new.translate(_STRAIGHT).casefold():
        raise DeviceError(
            f"{url} changed the text as it was typed. In Settings > General > Keyboard, "
            "turn off Smart Punctuation, Auto-Capitalization and Auto-Correction."
        )
    raise ActionRefused("the text was typed, and the screen does not show it as given")


def _held(screen: Screen) -> str:
    """What the field with the focus holds; all the screen's text, where no field is known to have it."""
    elements = screen.elements or ()
    return "\0".join(e.text for e in [e for e in elements if e.focused] or elements)
