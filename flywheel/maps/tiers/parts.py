"""The parts of a request: where a map can take each, and what it can do there."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from flywheel.maps.records import AppMap, MapElement, MapScreen
from flywheel.maps.tiers.phrases import Words
from flywheel.maps.ways import links


@dataclass(frozen=True, eq=False)
class Place:
    """A screen, with the shortest way to it."""

    app_map: AppMap
    screen: MapScreen
    parent: "Place | None" = None
    doors: tuple[MapElement, ...] = ()
    """What leads here from the parent."""

    @cached_property
    def way(self) -> tuple["Place", ...]:
        return (*self.parent.way, self) if self.parent else (self,)

    @cached_property
    def is_record(self) -> bool:
        """It shows whichever row of its parent's list was tapped, as a contact's page does."""
        listed = sum(door.listed for door in self.doors)
        return listed > 1 or (bool(self.doors) and not any(door.fixed for door in self.doors))

    @cached_property
    def record(self) -> "Place | None":
        """The record on the way here, whose row a request must name."""
        return next((place for place in self.way if place.is_record), None)

    @cached_property
    def names(self) -> list[str]:
        if self.is_record and self.parent:
            # Beside New event, the rows are events.
            buttons = (Words(e.label) for e in self.parent.screen.elements if e.fixed and e.leads_to)
            kinds = [label.between(label.all - new) for label in buttons if 0 in (new := label.say("new"))]
            return [*self.screen.aliases, *filter(None, kinds)]
        doors = [name for door in self.doors for name in (door.label, *door.aliases)]
        app = [] if self.parent else [self.app_map.app]
        return [name for name in (*app, *doors, self.screen.title, *self.screen.aliases) if name]

    def path(self, row: str) -> str:
        return " > ".join(row if place.is_record else place.names[0] for place in self.way)

    def __str__(self) -> str:
        return self.path("(a row)")


@dataclass(frozen=True)
class Deed:
    """What the map does on arriving. Turning a choice `on` makes it; reading any gives the one made."""

    verb: Literal["on", "off", "read", "type"]
    element: MapElement
    text: str = ""


@dataclass(frozen=True)
class Part:
    """A piece of a request that one app serves."""

    text: str
    places: tuple[Place, ...] = ()
    """Where to go. The next is tried if a list has no row that the text names."""
    whole: bool = False
    """Arriving, and the deeds, are all that it asks. Otherwise a model carries on."""
    deeds: tuple[Deed, ...] = ()
    row: str = ""
    """What the row must say, for it to be whole."""
    unproven: bool = False
    """Being whole is an opinion: that of a model, or that some words are the very text to type."""


def places_of(app_map: AppMap) -> list[Place]:
    """Nearest first. It leaves out anomalies, and a record within a record."""
    places, seen = [Place(app_map, app_map.screens[0])], {app_map.screens[0].id}
    for place in places:
        doors = defaultdict(list)
        for edge, element in links(app_map, place.screen):
            if edge.to not in seen:
                doors[edge.to].append(element)
        for id_, elements in doors.items():
            child = Place(app_map, app_map.by_id[id_], place, tuple(elements))
            if not child.screen.anomaly and not (child.is_record and place.record):
                places.append(child)
                seen.add(id_)
    return places
