"""Reads the requests that a map can serve alone. Every word must be accounted for, so none is overlooked."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from flywheel.maps.records import MapElement
from flywheel.maps.tiers.parts import Deed, Part, Place
from flywheel.maps.tiers.phrases import ASKING, OWNS, Found, Words, key, vocabulary

_TO = re.compile(r"\s+to\s+|(?:(?<=[改设换])|(?<=设置)|(?<=命名))[为成]", re.IGNORECASE)
_QUOTED = re.compile(r'(.*)(?:"([^"]+)"|“([^”]+)”|「([^」]+)」|(?<!\w)[\'‘](.+)[\'’])[.。!！]?', re.DOTALL)
_UNIT = re.compile(r"\s*(?:\bin \w+|[(（].*[)）])$")
_LONGEST_VALUE = 6
"""In words, unless it is quoted."""


class _Reading(NamedTuple):
    deed: Deed | None
    """None if it only asks for the screen."""
    row: str
    """The words that are left over."""


def read_exactly(text: str, clauses: Sequence[str], places: Sequence[Place]) -> Part | None:
    """If all its clauses are about one screen, and no other screen fits as well."""
    said = [Words(clause) for clause in clauses]
    parts = [part for place in places if (part := _on(place, text, said))]

    def doubt(part: Part) -> tuple[int, bool]:
        mapped = (record := part.places[0].record) and key(part.row) in (key(d.label) for d in record.doors)
        return 1 if mapped else 2 * len(key(part.row)), not part.deeds

    best = [part for part in parts if doubt(part) == min(map(doubt, parts))]
    # A row often repeats the switch that heads the page behind it.
    return best[0] if best and all(best[0].places[0] in part.places[0].way for part in best) else None


def asked_state(words: Words, among: Found) -> Literal["on", "off"] | None:
    """None if these words ask for neither, or for both."""
    among -= words.say("filler", among=among)
    on, off = words.say("on", among=among), words.say("off", among=among)
    return None if bool(on) == bool(off) else "on" if on else "off"


def _on(place: Place, text: str, clauses: Sequence[Words]) -> Part | None:
    readings: list[_Reading] = []
    for words in clauses:
        before = next((r.deed for r in reversed(readings) if r.deed), None)
        found = sorted({*_readings(words, place, before), *_typings(words, place)}, key=_doubt)
        if not found or (found[1:] and _doubt(found[0]) == _doubt(found[1])):
            return None
        readings.append(found[0])
    rows = {key(reading.row): reading.row for reading in readings if reading.row}
    deeds = tuple(reading.deed for reading in readings if reading.deed)
    if len(rows) != bool(place.record) or (place.screen.save and any(d.verb in ("on", "off") for d in deeds)):
        return None
    bare = any(
        deed.verb == "type" and not re.search(f"[\"“「'‘]{re.escape(deed.text)}", text) for deed in deeds
    )
    return Part(text, (place,), True, deeds, "".join(rows.values()), unproven=bare)


def _doubt(reading: _Reading) -> tuple[int, int]:
    return len(key(reading.row)), -len(reading.deed.element.label) if reading.deed else 0


def _readings(words: Words, place: Place, before: Deed | None) -> Iterator[_Reading]:
    for element in place.screen.elements:
        if not element.fixed or element.kind == "field":
            continue
        for label in _mentions(words, element, place)[:1]:
            meant = _meant(words, label, element, place, before)
            if meant and (row := _left_over(words, place, label | meant[1])) is not None:
                yield _Reading(meant[0], row)
    choice = next((element for element in place.screen.elements if element.kind == "choice"), None)
    for name in words.each(place.names)[:1] or _kinds(words, place)[:1]:
        if choice and (asking := words.say("ask", "ask_what", among=words.all - name)):
            if (row := _left_over(words, place, name | asking)) is not None:
                yield _Reading(Deed("read", choice), row)
            continue
        # An app's settings are not the app.
        elsewhere = words.say("settings") - words.find(name for one in place.way for name in one.names)
        if not elsewhere and (verbs := words.say("open", among=words.all - name)):
            verbs |= words.say("page", among=words.all - name)
            if (row := _left_over(words, place, name | verbs)) is not None:
                yield _Reading(None, row)


def _mentions(words: Words, element: MapElement, place: Place) -> list[Found]:
    """`Use Bluetooth` is also `Bluetooth`. A switch that says only `Enabled` goes by its screen's name."""
    names = [element.label, *element.aliases]
    if element.kind != "switch":
        return words.each([*names, _UNIT.sub("", element.label)] if element.kind == "text" else names)
    label = Words(element.label)
    lead = next((at for at in label.each(vocabulary()["enabling"]) if 0 in at), frozenset())
    if rest := label.between(label.all - lead):
        return words.each([*names, rest])
    return words.each([*element.aliases, *place.names]) or _kinds(words, place)


def _kinds(words: Words, place: Place) -> list[Found]:
    """Where a request says what kind of record it means, by the name of their list."""
    return words.each(place.parent.names) if place.is_record and place.parent else []


def _meant(
    words: Words, label: Found, element: MapElement, place: Place, before: Deed | None
) -> tuple[Deed, Found] | None:
    """What the rest of the words would have done with the element, and those that say so."""
    rest = words.all - label
    if asking := words.say(*ASKING, among=rest):
        if element.value is None or element.kind == "choice":
            return None
        answered = words.say("ask", "on", "off", "set", among=rest) if element.kind == "switch" else asking
        return (Deed("read", element), answered) if asking <= answered else None
    if element.kind == "choice":
        verbs = _setting(words, place, rest)
        return (Deed("on", element), verbs) if verbs and min(label) - 1 not in words.say("about") else None
    # 打开蓝牙设置 asks for a page, where 打开蓝牙 asks for the switch.
    if element.kind != "switch" or (
        words.say("open", among=rest) and words.say("page", "settings", among=rest)
    ):
        return None
    verbs = words.say("on", "off", among=rest)
    if state := asked_state(words, rest):
        return Deed(state, element), verbs | words.say("set", among=rest)
    carried = before and before.element.kind == "switch" and before.verb != "read" and not verbs
    return (Deed(before.verb, element), frozenset()) if before and carried else None


def _setting(words: Words, place: Place, among: Found) -> Found:
    """The words that ask to change what a screen is for: a verb and its name, or a name such as Rename."""
    names = [*place.names, *(name.removesuffix(" to") for name in place.names)]
    named, verbs = words.find(names, among), words.say("set", among=among)
    leads = bool(named) and min(named) == min(words.all - words.say("filler"), default=0)
    return named | verbs if named and (verbs or leads) else frozenset()


def _typings(words: Words, place: Place) -> Iterator[_Reading]:
    """`Set NAME to VALUE`, on a screen that has one field and a button to confirm it."""
    inputs = [e for e in place.screen.elements if e.kind in ("field", "switch", "choice")]
    if not place.screen.save or [e.kind for e in inputs] != ["field"]:
        return
    quoted = _QUOTED.fullmatch(words.text.strip())
    head, *values = _TO.split(quoted[1] if quoted else words.text.strip().rstrip(".。!！"))
    if len(values) != 1 or bool(quoted) == bool(values[0].strip()):
        return
    value = next(filter(None, quoted.groups()[1:])) if quoted else values[0].strip()
    if not (quoted or _is_literal(Words(value))):
        return
    said = Words(head)
    if (verbs := _setting(said, place, said.all)) and (row := _left_over(said, place, verbs)) is not None:
        yield _Reading(Deed("type", inputs[0], value), row)


def _is_literal(value: Words) -> bool:
    """Not a description of the text, such as `my name` or `something funny`."""
    described = value.say("filler", *ASKING, "hedge", "vague") or value.find([OWNS]) or value.ask
    return len(value.all) <= _LONGEST_VALUE and not described


def _left_over(words: Words, place: Place, used: Found) -> str | None:
    """The words that can only be a row's label. None if there are any that cannot be."""
    rest, names = words.all - used, (name for one in place.way for name in one.names)
    if not (left := sorted(rest - words.find(names, rest) - words.say("filler"))):
        return ""
    owns = left[1:] and words.stems[left[-1]] == OWNS
    span = frozenset(range(left[0], left[-2 if owns else -1] + 1))
    is_row = place.record and span <= rest and not words.say("hedge", among=frozenset(left))
    return words.between(span) if is_row else None
