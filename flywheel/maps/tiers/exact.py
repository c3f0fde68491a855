"""Reads the requests that a map can serve alone. Every word must be accounted for, so none is overlooked."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from flywheel.maps.records import MapElement
from flywheel.maps.tiers.places import Deed, Part, Place
from flywheel.maps.tiers.words import Found, Words, key, vocabulary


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
        return len(key(part.row)), not part.deeds

    best = [part for part in parts if doubt(part) == min(map(doubt, parts))]
    # A row often repeats the switch that heads the page behind it.
    return best[0] if best and all(best[0].places[0] in part.places[0].way for part in best) else None


def asked_state(words: Words, among: Found) -> Literal["on", "off"] | None:
    """None if these words ask for neither, or for both."""
    among -= words.say("filler", among=among)
    on, off = words.say("on", among=among), words.say("off", among=among)
    return None if bool(on) == bool(off) else "on" if on else "off"


def switch_names(switch: MapElement, place: Place) -> list[str]:
    """With the empty name for a record's own switch, which goes by the row's."""
    label = Words(switch.label)
    lead = next((at for at in label.each(vocabulary()["enabling"]) if 0 in at), frozenset())
    if rest := label.between(label.all - lead):
        return [switch.label, rest, *switch.aliases]
    return [*switch.aliases, *([""] if place.is_record else place.names)]


def _on(place: Place, text: str, clauses: Sequence[Words]) -> Part | None:
    readings: list[_Reading] = []
    for words in clauses:
        before = next((r.deed for r in reversed(readings) if r.deed), None)
        found = sorted(dict.fromkeys(_readings(words, place, before)), key=_doubt)
        if not found or (found[1:] and _doubt(found[0]) == _doubt(found[1])):
            return None
        readings.append(found[0])
    rows = {key(reading.row): reading.row for reading in readings if reading.row}
    deeds = tuple(reading.deed for reading in readings if reading.deed)
    if len(rows) != bool(place.record) or (place.needs_confirming and any(d.verb != "read" for d in deeds)):
        return None
    return Part(text, (place,), True, deeds, "".join(rows.values()))


def _doubt(reading: _Reading) -> tuple[int, int]:
    return len(key(reading.row)), -len(reading.deed.element.label) if reading.deed else 0


def _readings(words: Words, place: Place, before: Deed | None) -> Iterator[_Reading]:
    for element in place.screen.elements:
        if not element.fixed or element.kind == "field":
            continue
        names = (
            switch_names(element, place) if element.kind == "switch" else [element.label, *element.aliases]
        )
        for label in words.each(names)[:1] or ([frozenset()] if "" in names else []):
            if (meant := _meant(words, label, element, place, before)) is not None:
                deed, verbs = meant
                if (row := _left_over(words, place, label, verbs)) is not None:
                    yield _Reading(deed, row)
    for name in words.each(place.names)[:1] or ([frozenset()] if place.is_record else []):
        if verbs := words.say("open", among=words.all - name):
            verbs |= words.say("page", among=words.all - name)
            if (row := _left_over(words, place, name, verbs)) is not None:
                yield _Reading(None, row)


def _meant(
    words: Words, label: Found, element: MapElement, place: Place, before: Deed | None
) -> tuple[Deed, Found] | None:
    """What the rest of the words would have done with the element, and those that say so."""
    rest = words.all - label
    if asking := words.say("ask", among=rest):
        if element.value is None or element.kind == "choice":
            return None
        states = words.say("on", "off", "set", among=rest) if element.kind == "switch" else frozenset()
        return Deed("read", element), asking | states
    setting = words.say("set", among=rest)
    if element.kind == "choice":
        return (Deed("on", element), setting) if setting and words.find(place.names, rest) else None
    # 打开蓝牙设置 asks for a page, where 打开蓝牙 asks for the switch.
    if element.kind != "switch" or (words.say("open", among=rest) and words.say("page", among=rest)):
        return None
    verbs = words.say("on", "off", among=rest)
    if state := asked_state(words, rest):
        return Deed(state, element), verbs | setting
    carried = before and before.element.kind == "switch" and before.verb != "read" and not verbs
    return (Deed(before.verb, element), frozenset()) if before and carried else None


def _left_over(words: Words, place: Place, label: Found, verbs: Found) -> str | None:
    """The words that can only be a row's label. None if there are any that cannot be."""
    rest = words.all - label - verbs
    known = words.find((name for one in place.way for name in one.names), rest) | words.say(
        "filler", among=rest
    )
    if not (left := rest - known):
        return ""
    span = frozenset(range(min(left), max(left) + 1))
    return (
        words.between(span) if place.record and span <= rest and not words.say("hedge", among=left) else None
    )
