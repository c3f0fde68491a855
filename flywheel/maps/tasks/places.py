"""The pages of a map that a task can safely name, reach and know again."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from anomaly_taxonomy.derive.words import LONGEST_NAME
from device_farm.episodes.guard import risk_of
from device_farm.screen import Element, Screen
from flywheel.maps.records import AppMap, MapElement, MapScreen
from flywheel.maps.screens.words import says, why_avoided
from flywheel.maps.ways import links

_MOST_ROWS = 30
_NO_WORDS = re.compile(r"icon( at .*)?|[a-z\d]+([_A-Z]\w*){2,}|[a-z\d]+_\w+")
"""What a crawl calls an element that has only a place, or an id."""


@dataclass(frozen=True)
class Place:
    screen: MapScreen
    path: tuple[MapElement, ...] = ()
    """The taps from the first page."""
    backs_out: bool = True
    """Back retraces them."""

    @property
    def title(self) -> str:
        return self.path[-1].label if self.screen.title_varies and self.path else self.screen.title

    @property
    def is_content(self) -> bool:
        return bool(self.path) and not self.path[-1].fixed

    @cached_property
    def labels(self) -> set[str]:
        return {text for e in self.screen.elements for text in (e.label, e.value) if text}

    @property
    def names(self) -> tuple[str, ...]:
        """What a person would call each tap."""
        names = [element.label for element in self.path]
        return (*names[:-1], self.title) if names and not is_worded(names[-1]) else tuple(names)


class Places:
    def __init__(self, app_map: AppMap) -> None:
        self._map = app_map
        self.all = list(self._walk())
        """Nearest first."""
        self._titled: dict[str, list[MapScreen]] = {}
        for screen in app_map.screens:
            self._titled.setdefault(screen.title, []).append(screen)
            for edge, _ in links(app_map, screen):
                if (page := app_map.by_id[edge.to]).title_varies:
                    self._titled.setdefault(str(edge.label), []).append(page)
        self._endings = Counter(place.names[-1].casefold() for place in self.all if place.path)

    def has_own_name(self, place: Place) -> bool:
        return bool(place.path) and self._endings[place.names[-1].casefold()] == 1

    def marks(self, place: Place) -> list[str] | None:
        """The labels that must show beside its title, to tell it from every other page. None if none can."""
        rivals, marks = self._rivals(place), list[str]()
        left = [e.label for e in place.screen.elements if e.fixed and not e.scrolls and is_worded(e.label)]
        while rivals or (not place.title and len(marks) < 2):
            if not left or len(marks) == 3:
                return None
            left.remove(mark := min(left, key=lambda label: sum(label in rival for rival in rivals)))
            rivals, marks = [rival for rival in rivals if mark in rival], [*marks, mark]
        return marks

    def switches(self, place: Place) -> list[MapElement]:
        """Those of a dialog or a form take effect only with a Save, which no crawl has tried."""
        if place.screen.floats or place.screen.save:
            return []
        return [e for e in self._own(place) if e.kind == "switch" and e.fixed and not _is_guarded(e)]

    def values(self, place: Place) -> list[MapElement]:
        return [e for e in self._own(place) if e.kind in ("text", "button") and e.value and e.fixed]

    def _own(self, place: Place) -> list[MapElement]:
        """The elements that their label and the page's title single out."""
        rivals, counts = self._rivals(place), Counter(e.label for e in place.screen.elements)
        return [
            e
            for e in place.screen.elements
            if is_worded(e.label) and counts[e.label] == 1 and not any(e.label in rival for rival in rivals)
        ]

    def _rivals(self, place: Place) -> list[set[str]]:
        """What shows on the other pages that could be taken for it."""
        alike = self._titled.get(place.title, ()) if place.title else self._map.screens
        return [Place(screen).labels | {screen.title} for screen in alike if screen is not place.screen]

    def _walk(self) -> Iterator[Place]:
        first = self._map.screens[0]
        seen = {first.id}
        for place in (queue := [Place(first)]):
            yield place
            # Below a row, no check could tell which row was taken.
            if (
                place.is_content
                or place.screen.title_varies
                or not all(is_worded(e.label) for e in place.path)
            ):
                continue
            taken = Counter[str]()
            for edge, element in links(self._map, place.screen):
                page = self._map.by_id[edge.to]
                is_another_row = page.title_varies and 0 < taken[page.id] < _MOST_ROWS
                if (page.id not in seen or is_another_row) and _leads_surely(element, page):
                    seen.add(page.id)
                    taken[page.id] += 1
                    backs_out = place.backs_out and page.back == place.screen.id
                    queue.append(Place(page, (*place.path, element), backs_out))


def is_worded(label: str) -> bool:
    return 0 < len(label) <= LONGEST_NAME and label.isprintable() and not _NO_WORDS.fullmatch(label)


def _leads_surely(element: MapElement, page: MapScreen) -> bool:
    label = element.label
    if page.anomaly or page.stale or element.skipped or _is_guarded(element):
        return False
    if not element.fixed:
        # Messages and articles come and go. Rows that each have settings of their own tend to stay.
        return page.title_varies and is_worded(label) and any(e.kind == "switch" for e in page.elements)
    is_named = is_worded(label) or (is_worded(page.title) and not label.startswith("icon at "))
    return is_named and (says("opens", label) or not why_avoided(label))


def _is_guarded(element: MapElement) -> bool:
    is_switch = element.kind == "switch"
    control = Element(
        (0, 0, 9, 9), element.label, role="Switch" * is_switch, clickable=True, checkable=is_switch
    )
    screen = Screen((9, 9), elements=(control,))
    return risk_of(screen.touch(control).action, screen) is not None
