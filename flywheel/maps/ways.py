"""The ways through a map, the shortest of them to a goal, and how one can end."""

import heapq
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal, NamedTuple

from flywheel.maps.records import AppMap, MapElement, MapScreen

Fault = Literal["missing", "changed", "dead", "acts", "astray", "content", "guard", "anomaly", "lost"]


@dataclass(frozen=True)
class Goal:
    screen: str
    via: tuple[str, ...] = ()
    """The labels of the rows to take, in order, where several lead to one screen."""


class Edge(NamedTuple):
    source: str
    label: str | None
    """None for Back."""
    to: str

    def __str__(self) -> str:
        return f"{self.source} > {'Back' if self.label is None else repr(self.label)} > {self.to}"


@dataclass(frozen=True)
class Broken:
    """Why an edge, or the whole way, cannot be taken."""

    kind: Fault
    reason: str
    edge: Edge | None = None
    anomaly: str | None = None

    @property
    def stale(self) -> bool:
        """The app may have changed since it was mapped."""
        return self.kind in ("missing", "changed", "dead", "astray")

    def __str__(self) -> str:
        return f"{self.edge}: {self.reason}" if self.edge else self.reason


@dataclass(frozen=True)
class Arrived:
    screen: MapScreen


@dataclass(frozen=True)
class Restart:
    """Stop the app and open it. No `Action` does that, so only a walk that `may_restart` asks for it."""


class Way(NamedTuple):
    edges: tuple[Edge, ...]
    cost: int
    """In inputs, scrolls included."""


def links(app_map: AppMap, screen: MapScreen) -> Iterator[tuple[Edge, MapElement]]:
    """The taps that lead to another of the map's screens."""
    for element in screen.elements:
        if element.is_link and element.leads_to in app_map.by_id and element.leads_to != screen.id:
            yield Edge(screen.id, element.label, element.leads_to), element


def first_ways(app_map: AppMap) -> dict[str, tuple[Edge, ...]]:
    """The fewest taps from the app's first screen to each that it leads to, nearest first."""
    ways: dict[str, tuple[Edge, ...]] = {app_map.screens[0].id: ()}
    for screen in (queue := [app_map.screens[0]]):
        for edge, _ in links(app_map, screen):
            if edge.to not in ways:
                ways[edge.to] = (*ways[screen.id], edge)
                queue.append(app_map.by_id[edge.to])
    return ways


class Ways:
    """To one goal. A place is a screen, and how many of the goal's rows have been taken on the way there."""

    def __init__(self, app_map: AppMap, goal: Goal, through: Edge | None = None) -> None:
        self._map, self._goal = app_map, goal
        self.rows = (through,) if through else self._rows()
        """The edge for each label of `via`. None if no way takes them all."""

    def shortest(self, start: str, taken: int = 0, avoiding: Container[Edge] = ()) -> Way | None:
        if self.rows is None:
            return None
        order, seen = count(1), set()
        heap: list[tuple[int, int, str, int, tuple[Edge, ...]]] = [(0, 0, start, taken, ())]
        while heap:
            cost, _, here, taken, edges = heapq.heappop(heap)
            if (here, taken) == (self._goal.screen, len(self.rows)):
                return Way(edges, cost)
            if (here, taken) not in seen:
                seen.add((here, taken))
                for edge, inputs in self._edges(here, taken):
                    if edge not in avoiding:
                        place = edge.to, self.after(taken, edge)
                        heapq.heappush(heap, (cost + inputs, next(order), *place, (*edges, edge)))
        return None

    def after(self, taken: int, edge: Edge) -> int:
        """Going back above a row, or to its screen by another row, undoes it."""
        for at, row in enumerate((self.rows or ())[: taken + 1]):
            if edge == row:
                return at + 1
            if at < taken and (edge.to == row.source or (edge.to == row.to and edge.label is not None)):
                return at
        return taken

    def _edges(self, here: str, taken: int) -> Iterator[tuple[Edge, int]]:
        screen = self._map.by_id[here]
        yield from ((row, 1) for row in (self.rows or ())[taken : taken + 1] if row.source == here)
        yield from ((edge, 1 + element.scrolls) for edge, element in links(self._map, screen))
        if screen.back in self._map.by_id:
            yield Edge(here, None, screen.back), 1

    def _rows(self) -> tuple[Edge, ...] | None:
        """A label that the map lacks is content that the crawl did not see, and stands for any such row."""
        via, start = self._goal.via, self._map.screens[0].id
        if not via:
            return ()
        known = {edge.label for screen in self._map.screens for edge, _ in links(self._map, screen)}
        for exact in (True, False):
            found: dict[tuple[str, int], tuple[Edge, ...]] = {(start, 0): ()}
            for here, taken in (queue := [(start, 0)]):
                for edge, element in links(self._map, self._map.by_id[here]):
                    options = [found[here, taken]]
                    for label in via[taken : taken + 1]:
                        if label == edge.label or not (element.fixed or (exact and label in known)):
                            options.append((*options[0], edge._replace(label=label)))
                    for rows in options:
                        if (edge.to, len(rows)) not in found:
                            found[edge.to, len(rows)] = rows
                            queue.append((edge.to, len(rows)))
            if (self._goal.screen, len(via)) in found:
                return found[self._goal.screen, len(via)]
        return None
