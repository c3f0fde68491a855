"""Reads off a layer which cues it shows, and how it is built."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from anomaly_taxonomy.detect.cues import Cues, bundled
from anomaly_taxonomy.detect.layers import Layer
from device_farm.screen import Element, family

SHAPES = ("dialog", "notice", "field", "form", "password_field", "passwords", "keypad", "rows", "switches")
"""Cues that come from a layer's build, and not from its words."""

_FORM_FIELDS = 3
_HINT_CHARACTERS = 40
_KEYPAD_KEYS = 8
_NOTICE_TEXTS = 9
_MANY_ROWS = 4
_MANY_SWITCHES = 2
_MIDDLE = (0.2, 0.82)
_BARE_TEXTS = 5
_TALLEST_ROW = 0.4


class Reading(NamedTuple):
    shown: dict[str, str]
    """Each cue that shows, with the first thing that showed it."""
    texts: int
    """How crowded the layer is."""
    alone: set[str]
    """The cues in the middle of a page that is bare there, whatever its bars and tabs hold."""
    centred: set[str]
    """The cues in the very centre, where a toast or a progress box is put over a page."""


def read(layer: Layer, cues: Cues) -> Reading:
    shown: dict[str, str] = {"dialog": "a dialog"} if layer.floats else {}
    digits, texts, central, alone = set(), 0, 0, set()
    centred: set[str] = set()
    fields = passwords = rows = switches = 0
    _, top, _, bottom = layer.elements[0].bounds
    upper, lower = (top + share * (bottom - top) for share in _MIDDLE)
    for element, in_row in with_rows(layer.elements):
        words = element.text or element.description
        is_central = upper <= (element.bounds[1] + element.bounds[3]) / 2 <= lower
        if words[:1].isdigit() and words.rstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ, \n+") == words[0]:
            digits.add(words[0])
        elif words:
            texts += 1
            central += is_central
        switches += element.role.endswith(("Switch", "SwitchCompat"))
        fields += element.editable
        passwords += element.password
        if element.editable or element.password:
            shown.setdefault("password_field" if element.password else "field", f"field {element.name}")
        rows += in_row and bool(words)
        for cue, evidence in cues_of(element, cues, fields_speak=layer.floats):
            if not in_row or cue in cues.in_rows:
                shown.setdefault(cue, evidence)
                if is_central:
                    alone.add(cue)
                    if _is_centred(element, layer.elements[0]):
                        centred.add(cue)
    package = layer.elements[0].package
    shown |= dict.fromkeys(cues.in_name("packages", package), package)
    counted = (
        ("form", fields >= _FORM_FIELDS),
        ("passwords", passwords > 1),
        ("keypad", len(digits) >= _KEYPAD_KEYS),
        ("rows", rows >= _MANY_ROWS),
        ("switches", switches >= _MANY_SWITCHES),
    )
    shown |= {shape: shape for shape, holds in counted if holds}
    # Many a dialog cannot be told from a page: one in a full window, or in a picture with no scrim.
    if layer.floats or texts <= _NOTICE_TEXTS:
        shown["notice"] = shown.get("dialog", "little else")
    return Reading(shown, texts, alone if central <= _BARE_TEXTS else set(), centred)


def cues_of(element: Element, cues: Cues, *, fields_speak: bool = False) -> Iterator[tuple[str, str]]:
    """The cues that one element shows, each with its evidence."""
    if element.editable:
        # Older dumps have no hint, and give it as an empty field's text.
        hint = element.hint or (element.text if len(element.text) <= _HINT_CHARACTERS else "")
        for name in (hint, element.description, element.short_id):
            for cue in cues.in_name("fields", name):
                yield cue, name
    # Some dialogs put their message in an EditText, so that it can be selected.
    if not element.editable or (fields_speak and not element.focused and not element.hint):
        for text in (element.text, element.description):
            if text:
                for cue in cues.in_text(text):
                    yield cue, text
    # An iOS button with no words is labelled with its picture's file name.
    if element.role == "XCUIElementTypeButton" and element.text.isascii() and element.text.islower():
        for cue in cues.in_name("ids", element.text):
            yield cue, element.text
    if element.resource_id:
        for cue in cues.in_name("ids", element.short_id):
            yield cue, f"id {element.short_id}"
    for cue in cues.in_name("roles", element.role):
        yield cue, element.role


def with_rows(elements: Sequence[Element]) -> Iterator[tuple[Element, bool]]:
    """Each element, and whether it is in a list's row. A list that holds only a notice has no rows."""
    at, in_name = 0, bundled().in_name
    while at < len(elements):
        element = elements[at]
        yield element, False
        at += 1
        if "list" in in_name("roles", element.role):
            inside = family(elements, at - 1)[1:]
            at += len(inside)
            children = sum(e.depth == element.depth + 1 and not _is_control(e) for e in inside)
            is_row = False
            for inner in inside:
                if inner.depth == element.depth + 1:
                    is_low = _height(inner) < _height(elements[0]) * _TALLEST_ROW
                    # On iOS every cell can be pressed, even the one that holds a notice.
                    opens = inner.clickable and (children > 1 or inner.role != "XCUIElementTypeCell")
                    is_row = is_low and (children >= _MANY_ROWS or (opens and not inner.checkable))
                yield inner, is_row and not _is_control(inner)


def _is_centred(element: Element, window: Element) -> bool:
    left, top, right, bottom = (own - its for own, its in zip(element.bounds, window.bounds, strict=True))
    return left > 0 and abs(left + right) < left / 4 and abs(top + bottom) < _height(window) / 4


def _height(element: Element) -> int:
    return element.bounds[3] - element.bounds[1]


def _is_control(element: Element) -> bool:
    return element.editable or element.role.endswith((".Button", "TypeButton"))
