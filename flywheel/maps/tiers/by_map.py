"""The cheapest tier: goes where a part is routed, finds its row, does its deeds, and checks each."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeVar

from anomaly_taxonomy.detect.detector import Detector
from device_farm.actions import SCROLLS, Action, Target
from device_farm.episodes.records import Prefix
from flywheel.maps.replay.navigator import Arrived, Goal, Navigator
from flywheel.maps.screens.reading import Item, view_of
from flywheel.maps.screens.recognise import find_item, locate
from flywheel.maps.tiers.parts import Deed, Part, Place
from flywheel.maps.tiers.phrases import ASKING, OWNS, Found, Words, key, spelling

_Result = TypeVar("_Result")
Moves = Generator[Action, None, _Result]

_MOST_SCROLLS = 12


class Reached(NamedTuple):
    shortfall: str = ""
    """How far it got, and why no further. Empty if the part is done."""
    values: tuple[tuple[str, str], ...] = ()
    """What it read, each after its label."""


class _Short(Exception):
    """The map can do no more, on a screen that it knows if it could get to one."""


class ByMap:
    """`now` gives the episode as it stands whenever the moves are resumed. `seen` gets each result."""

    def __init__(self, part: Part, detector: Detector, now: Callable[[], Prefix], seen: list[str]) -> None:
        self._part, self._detector, self._now, self._seen = part, detector, now, seen

    def moves(self) -> Moves[Reached]:
        part = self._part
        try:
            place, row = yield from self._choose()
            goal = Goal(place.screen.id, (row,) if row else ())
            yield from self._go(place, goal)
            if not part.whole or key(part.row) not in key(row):
                return Reached(f"The map went to {place}, and cannot do the rest")
            values = []
            for deed in part.deeds:
                value = (
                    yield from self._type(deed, place) if deed.verb == "type" else self._do(deed, place, goal)
                )
                is_own = deed.verb == "type" or deed.element.kind == "choice"
                label = place.names[0] if is_own else deed.element.label
                self._seen.append(f"{place.path(row)}: {label} is {value}")
                values += [(label, value)] if deed.verb == "read" else []
        except _Short as short:
            return Reached(str(short))
        return Reached(values=tuple(values))

    def _choose(self) -> Moves[tuple[Place, str]]:
        for place in self._part.places:
            if not (place.record and (holder := place.record.parent)):
                return place, ""
            if row := (yield from self._row(place.record, holder)):
                return place, row
        raise _Short(f"The map went to {holder}, and found no row there that the request names")

    def _go(self, place: Place, goal: Goal) -> Moves[None]:
        if not (broken := (yield from self._follow(place, goal))):
            return
        if locate(place.app_map, self._now().screen) is None:
            yield from self._follow(place, Goal(place.way[0].screen.id))
        raise _Short(f"The way to {place} is broken ({broken}); `flywheel map go` repairs it")

    def _follow(self, place: Place, goal: Goal) -> Moves[str]:
        """Gives why it did not arrive."""
        navigator, start = Navigator(place.app_map, self._detector), len(self._now().steps)
        while isinstance(
            step := navigator.next_step(goal, replace(self._now(), steps=self._now().steps[start:])), Target
        ):
            yield step.action
            if step.action.app and (refusal := self._now().steps[-1].response):
                return refusal
        return "" if isinstance(step, Arrived) else str(step)

    def _row(self, record: Place, holder: Place) -> Moves[str]:
        """The row that the request names in most words. One that leaves no doubt ends the search."""
        words = Words(self._part.text)
        known = words.say("filler", "on", "off", *ASKING) | words.find(
            name for place in self._part.places[0].way for name in (OWNS, *place.names, *_fixed(place))
        )
        named: dict[str, Found] = {}

        def settled(labels: Iterator[str]) -> str:
            for label in labels:
                found = [at for at in words.each([label]) if spelling(words.between(at)) == spelling(label)]
                if found and _stands_alone(words, found[0], known):
                    named[label] = found[0]
            longest = max(named, key=lambda label: len(named[label]), default="")
            edges = {min(named[longest]) - 1, max(named[longest]) + 1} & words.all if longest else {-1}
            return longest if edges <= known else ""

        if row := settled(door.label for door in record.doors if door.fixed):
            return row
        yield from self._go(holder, Goal(holder.screen.id))
        others = {e.label for e in holder.screen.elements if e.fixed and e not in record.doors}
        yield from self._scan(lambda: settled(label for label in self._buttons() if label not in others))
        best = [label for label in named if not any(named[label] < other for other in named.values())]
        if len(best) == 1 and self._buttons().count(best[0]) > 1:
            raise _Short(f"The map went to {holder}, where more than one row says {best[0]}")
        return best[0] if len(best) == 1 else ""

    def _buttons(self) -> list[str]:
        items = view_of(self._now().screen).items
        return [item.mapped.label for item in items if item.mapped.kind == "button" and not item.up]

    def _scan(self, look: Callable[[], _Result]) -> Moves[_Result]:
        """Scrolls through the list until `look` finds something. One that a tap has opened is at its top."""
        last = self._now().steps[-1].action if self._now().steps else None
        opened = (
            last is not None
            and last.kind == "tap"
            and view_of(self._now().steps[-1].screen).title != view_of(self._now().screen).title
        )
        for direction in ("down",) if opened else ("down", "up"):
            for _ in range(_MOST_SCROLLS):
                if (found := look()) or not view_of(self._now().screen).scroller:
                    return found
                yield SCROLLS[direction]
                if not self._now().changed(len(self._now().steps) - 1):
                    break
        return look()

    def _type(self, deed: Deed, place: Place) -> Moves[str]:
        screen = self._now().screen
        if field := find_item(deed.element, screen):
            at = screen.touch(field.element).action
            yield Action("type", at.x, at.y, text=deed.text, clear=bool(field.element.text))
        screen = self._now().screen
        holds = any(e.editable and e.text == deed.text for e in screen.elements or ())
        if holds and place.screen.save and (button := find_item(place.screen.save, screen)):
            yield screen.touch(button.element).action
            screen = self._now().screen
            if any(deed.text in e.text and not e.editable for e in screen.elements or ()):
                return deed.text
        raise _Short(f"The map went to {place}, and did not see the new text take effect")

    def _do(self, deed: Deed, place: Place, goal: Goal) -> Moves[str]:
        """Gives what it then shows."""
        label = deed.element.label
        wanted = label if deed.element.kind == "choice" else deed.verb

        def look() -> Item | None:
            if deed.verb == "read" and deed.element.kind == "choice":
                chosen = (i for i in view_of(self._now().screen).items if i.mapped.kind == "choice")
                return next((item for item in chosen if item.mapped.value == "on"), None)
            return find_item(deed.element, self._now().screen)

        while True:
            if locate(place.app_map, self._now().screen) != place.screen:
                yield from self._go(place, goal)
            if not (item := (yield from self._scan(look))) or not item.mapped.value:
                raise _Short(f"The map went to {place}, which does not show {label}")
            if deed.verb == "read":
                return item.mapped.label if deed.element.kind == "choice" else item.mapped.value
            if item.mapped.value == deed.verb:
                return f"already {wanted}"
            expected = len(self._now().steps) + 1
            yield self._now().screen.touch(item.element).action
            interrupted = len(self._now().steps) > expected
            if (item := look()) and item.mapped.value != deed.verb and not interrupted:
                yield Action("wait")  # A slow switch would be turned back by a second tap.
                item = look()
            here = locate(place.app_map, self._now().screen)
            closed = deed.element.kind == "choice" and place.parent and here == place.parent.screen
            if closed or (item and item.mapped.value == deed.verb):
                return wanted
            if not interrupted:
                raise _Short(f"The map tapped {label} in {place}, and did not see it turn {deed.verb}")


def _fixed(place: Place) -> list[str]:
    return [element.label for element in place.screen.elements if element.fixed]


def _stands_alone(words: Words, found: Found, known: Found) -> bool:
    """Ada is not the row for Ada Stone, nor Room for Room 12."""
    beside = ({min(found) - 1, max(found) + 1} & words.all) - known - {0}
    return not any((first := words.between(frozenset({at}))[0]).isupper() or first.isdigit() for at in beside)
