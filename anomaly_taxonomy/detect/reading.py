"""Reads off a layer which cues it shows, and how it is built."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from anomaly_taxonomy.detect.cues import in_name, in_text, row_cues
from anomaly_taxonomy.detect.layers import Layer, subtree
from device_farm.screen import Element

SHAPES = ("dialog", "field", "form", "password_field", "keypad", "rows", "switches")
"""Cues that come from a layer's build, and not from cues.yaml."""

_FORM_FIELDS = 3
_HINT_CHARACTERS = 40
_KEYPAD_KEYS = 9
_MANY_ROWS = 4
_MANY_SWITCHES = 2


class Reading(NamedTuple):
    shown: dict[str, str]
    """Each cue that shows, with the first thing that showed it."""
    texts: int
    """How crowded the layer is."""


def read(layer: Layer) -> Reading:
    shown: dict[str, str] = {"dialog": "a dialog"} if layer.floats else {}
    digits = set()
    texts = fields = rows = switches = 0
    for element, in_row in _with_rows(layer.elements):
        words = element.text or element.description
        if words.isdigit() and len(words) == 1:
            digits.add(words)
        elif words:
            texts += 1
        switches += element.role.endswith(("Switch", "SwitchCompat"))
        fields += element.editable
        if element.editable or element.password:
            shown.setdefault("password_field" if element.password else "field", f"field {element.name}")
        rows += in_row and bool(words)
        for cue, evidence in cues_of(element, fields_speak=layer.floats):
            if not in_row or cue in row_cues():
                shown.setdefault(cue, evidence)
    package = layer.elements[0].package
    shown |= dict.fromkeys(in_name("packages", package), package)
    counted = (
        ("form", fields >= _FORM_FIELDS),
        ("keypad", len(digits) >= _KEYPAD_KEYS),
        ("rows", rows >= _MANY_ROWS),
        ("switches", switches >= _MANY_SWITCHES),
    )
    return Reading(shown | {shape: shape for shape, holds in counted if holds}, texts)


def cues_of(element: Element, *, fields_speak: bool = False) -> Iterator[tuple[str, str]]:
    """The cues that one element shows, each with its evidence."""
    if element.editable:
        # Older dumps have no hint, and give it as an empty field's text.
        hint = element.hint or (element.text if len(element.text) <= _HINT_CHARACTERS else "")
        for name in (hint, element.description, element.short_id):
            for cue in in_name("fields", name):
                yield cue, name
    # Some dialogs put their message in an EditText, so that it can be selected.
    if not element.editable or (fields_speak and not element.focused and not element.hint):
        for text in (element.text, element.description):
            if text:
                for cue in in_text(text):
                    yield cue, text
    if element.resource_id:
        for cue in in_name("ids", element.short_id):
            yield cue, f"id {element.short_id}"
    for cue in in_name("roles", element.role):
        yield cue, element.role


def _with_rows(elements: Sequence[Element]) -> Iterator[tuple[Element, bool]]:
    """Each element, and whether it is in a list's row. A list that holds only a notice has no rows."""
    at = 0
    while at < len(elements):
        element = elements[at]
        yield element, False
        at += 1
        if "list" in in_name("roles", element.role):
            inside = subtree(elements, at - 1)[1:]
            at += len(inside)
            many = sum(e.depth == element.depth + 1 and not _is_control(e) for e in inside) >= _MANY_ROWS
            pressable = False
            for inner in inside:
                if inner.depth == element.depth + 1:
                    pressable = inner.clickable and not inner.checkable
                yield inner, (many or pressable) and not _is_control(inner)


def _is_control(element: Element) -> bool:
    return element.editable or element.role.endswith((".Button", "TypeButton"))
