"""A map while it grows: which screen each landing is, what is content, and what is left to tap."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from flywheel.maps.records import AppMap, MapElement, MapScreen
from flywheel.maps.screens.caution import ASKED, CHOOSES
from flywheel.maps.screens.reading import DISABLED
from flywheel.maps.screens.recognise import alike_but_for_title, best, furniture, marks_of
from flywheel.maps.screens.words import plain, says

CHANGES, FLIPS = "it changes the screen that it is on", "it flips"
SAMPLES = 3
"""Once this many rows of a list have led to one screen, the rest are taken to."""
_MOST = 0.6
_LONGEST_ID = 40
_DATA = re.compile(r"^\W*\d|\d{3}|@|.{45}")
"""A time, an amount, a number, an address or a sentence."""


class Tap(NamedTuple):
    screen: str
    label: str


class Chart:
    """Screens keep their first ids here, and are renamed on the way out. One thread at a time uses it."""

    def __init__(self, start: AppMap) -> None:
        self._start = start
        self.screens = dict(start.by_id)
        self.root = start.screens[0].id if start.screens else ""
        self._renamed: dict[str, str] = {}

    def as_map(self) -> AppMap:
        """Once nothing is left to tap, screens that are gone are dropped, unless they have been described."""
        depths, finished = self.depths(), not any(self.frontier())

        def name(id_: str | None) -> str | None:
            return id_ and self._renamed.get(id_, id_)

        def renamed(screen: MapScreen) -> MapScreen:
            elements = tuple(
                _with(e, leads_to=name(e.leads_to)) if e.leads_to in self._renamed else e
                for e in screen.elements
            )
            return screen.model_copy(
                update={"id": name(screen.id), "back": name(screen.back), "elements": elements}
            )

        kept = [
            s
            for s in sorted(self.screens.values(), key=lambda s: s.id != self.root)
            if not (finished and s.stale and s.id not in depths) or s.description or s.aliases
        ]
        head = self._start.model_dump(exclude={"screens"})
        return AppMap(**head, screens=tuple(map(renamed, kept)))

    def element(self, tap: Tap) -> MapElement:
        elements = self.screens[tap.screen].elements
        return next(e for e in elements if e.label == tap.label and e.kind == "button")

    def note(self, tap: Tap, **changes: Any) -> None:
        """On each button with that label, since a map that was written elsewhere may have several."""
        first, screen = self.element(tap), self.screens[tap.screen]
        elements = (
            _with(e, **changes) if e is first or (e.untried and e.label == tap.label) else e
            for e in screen.elements
        )
        self.change(screen.id, elements=tuple(elements))

    def change(self, id_: str, **changes: Any) -> None:
        self.screens[id_] = self.screens[id_].model_copy(update=changes)

    def depths(self) -> dict[str, int]:
        """How many taps from the first screen each is, of those that can be reached."""
        return {id_: depth for id_, depth, _ in self._spread(self.root, backwards=False)}

    def frontier(self) -> Iterator[tuple[int, Tap]]:
        """What is left to tap, the shallowest first, each with its screen's depth."""
        for id_, depth in self.depths().items():
            if not (screen := self.screens[id_]).stale:
                yield from ((depth, Tap(id_, e.label)) for e in screen.elements if e.untried)

    def first_step(self, start: str, goal: str, *, backwards: bool) -> MapElement | None:
        """None for Back, and where no way is known."""
        return next((step for id_, _, step in self._spread(start, backwards=backwards) if id_ == goal), None)

    def _spread(self, start: str, *, backwards: bool) -> Iterator[tuple[str, int, MapElement | None]]:
        queue: deque[tuple[str, int, MapElement | None]] = deque([(start, 0, None)] if start else [])
        seen = {start}
        while queue:
            yield (found := queue.popleft())
            id_, depth, first = found
            screen = self.screens[id_]
            ways = [(screen.back, None)] if backwards else []
            for to, step in (*ways, *((e.leads_to, e) for e in screen.elements if e.is_link)):
                if to and to in self.screens and to not in seen:
                    seen.add(to)
                    queue.append((to, depth + 1, first if depth else step))

    def place(self, seen: MapScreen, tap: Tap | None = None) -> str | None:
        """The known screen that a tap has landed on, if any. What differs from last time is content."""
        found = best(self.screens.values(), marks_of(seen), strict=True) or self._sibling(seen, tap)
        if found is None:
            return None
        known, shown = self.screens[found.id], {plain(e.label) for e in seen.elements}
        renewed = any(e.listed for e in seen.elements) and not shown & marks_of(known).body
        if known.title_varies or renewed:
            # Unless all is new, a row beyond the last that is in sight now may just be out of sight.
            last = max(
                (at for at, e in enumerate(known.elements) if e.listed and plain(e.label) in shown), default=0
            )
            elements = (
                e
                if plain(e.label) in shown or (e.listed and at > last and not renewed)
                else _with(e, fixed=False)
                for at, e in enumerate(known.elements)
            )
            self.change(known.id, elements=tuple(elements))
        return known.id

    def _sibling(self, seen: MapScreen, tap: Tap | None) -> MapScreen | None:
        """The page that another row of the same list opened, if this is that page with another record."""
        if tap is None or not (row := self.element(tap)).listed:
            return None
        opened = {e.leads_to for e in self._rows_like(row, tap.screen)} - {tap.screen, self.root}
        shared = furniture(screen for screen in self.screens.values() if screen.id not in opened)
        for known in self.screens.values():
            if (
                known.id in opened
                and not known.anomaly
                and alike_but_for_title(marks_of(known), marks_of(seen), shared)
            ):
                self._untitle(known.id, tap.screen)
                return known
        return None

    def add(self, seen: MapScreen, tap: Tap | None) -> str:
        """It is stale until it has been surveyed."""
        name = seen.title or seen.tab or (seen.anomaly or "") or (tap.label if tap else "home")
        id_ = self._fresh_id(name, tap and tap.screen)
        self.screens[id_] = seen.model_copy(update={"id": id_, "stale": True})
        return id_

    def fill(self, id_: str, surveyed: MapScreen, tap: Tap | None) -> None:
        """With all that scrolling has shown. What a person or a model wrote of it stays."""
        old = self.screens[id_]
        if not old.stale:
            return  # Another phone was quicker.
        kept = {(e.label, e.kind): _lasting(e) for e in old.elements if not old.anomaly}
        elements = tuple(
            _with(e, **kept.get((e.label, e.kind), {}), fixed=e.fixed and not _reads_as_data(e))
            for e in surveyed.elements
        )
        # A row that shows its value opens a list of the values, whose ticks the tree may not tell.
        value = self.element(tap).value if tap else None
        options = {e.shape for e in elements if e.label == value and e.listed}
        elements = tuple(
            _with(e, skipped=CHOOSES)
            if e.untried and e.shape in options and not says("opens", e.label)
            else e
            for e in elements
        )
        self.change(id_, elements=elements, stale=False, anomaly=surveyed.anomaly, floats=surveyed.floats)
        self.change(id_, tab=surveyed.tab, title=surveyed.title)
        if old.title_varies or (tap and self._shows_a_record(surveyed, tap)):
            self._untitle(id_, tap.screen if tap else id_)

    def _shows_a_record(self, screen: MapScreen, tap: Tap) -> bool:
        """So it is known from a list's only row, too."""
        row = self.element(tap)
        if not (row.listed and screen.title and screen.title == row.label):
            return False
        return _reads_as_data(row) or any(says("of_a_record", e.label) for e in screen.elements)

    def _untitle(self, id_: str, parent: str) -> None:
        screen = self.screens[id_]
        if not screen.title_varies:
            self._renamed[id_] = self._fresh_id(f"{self._renamed.get(parent, parent)}-item", None)
        elements = (_with(e, fixed=False) if e.kind == "text" and not e.value else e for e in screen.elements)
        keep = screen.title_varies or not screen.title
        self.change(id_, title="", title_varies=True, elements=screen.elements if keep else tuple(elements))

    def link(self, tap: Tap, to: str) -> None:
        """And takes the untried rows like it for content, once enough have led there."""
        self.note(tap, leads_to=to)
        row, screen = self.element(tap), self.screens[tap.screen]
        rows = self._rows_like(row, tap.screen) if row.listed else []
        tried = Counter(e.leads_to for e in rows if e.leads_to or e.outcome)
        enough = tried[to] >= max(SAMPLES, _MOST * tried.total()) and not self.screens[to].anomaly
        if enough or self.screens[to].title_varies:
            # A list of records may end in a row of another kind, such as "Add a device".
            same = {id(e) for e in rows if e.leads_to == to or (enough and e.untried and e is not rows[-1])}
            elements = (_with(e, leads_to=to, fixed=False) if id(e) in same else e for e in screen.elements)
            self.change(screen.id, elements=tuple(elements))

    def changed_in_place(self, tap: Tap) -> None:
        """A second row that does so, where most do, gives the list away as one of options."""
        self.note(tap, outcome=CHANGES)
        rows = self._rows_like(self.element(tap), tap.screen)
        if sum(e.outcome == CHANGES for e in rows) >= max(2, sum(bool(e.leads_to) for e in rows) + 1):
            for row in rows:
                if row.untried:
                    self.note(Tap(tap.screen, row.label), skipped=CHOOSES)

    def _rows_like(self, row: MapElement, screen: str) -> Sequence[MapElement]:
        return [e for e in self.screens[screen].elements if e.listed and e.shape == row.shape]

    def _fresh_id(self, name: str, parent: str | None) -> str:
        slug = "-".join(re.findall(r"[^\W_]+", name.casefold()))[:_LONGEST_ID].rstrip("-") or "screen"
        taken = {*self.screens, *self._renamed.values()}
        named = [
            slug,
            *([f"{self._renamed.get(parent, parent)}-{slug}"] if parent and parent != slug else []),
        ]
        numbered = (f"{slug}-{number}" for number in range(2, len(taken) + 3))
        return next(id_ for id_ in (*named, *numbered) if id_ not in taken)


def _lasting(element: MapElement) -> dict[str, Any]:
    """What a new survey cannot know: its aliases, and that a person, or a tap, found it unsafe."""
    kept: dict[str, Any] = {"aliases": element.aliases}
    if element.skipped and not element.skipped.startswith((ASKED, DISABLED)):
        kept["skipped"] = element.skipped
    if element.outcome.startswith((CHANGES, FLIPS)):
        kept["outcome"] = element.outcome
    return kept


def _reads_as_data(element: MapElement) -> bool:
    return element.kind in ("button", "text") and _DATA.search(element.label) is not None


def _with(element: MapElement, **changes: Any) -> MapElement:
    return element.model_copy(update=changes)
