"""Finds on one screen the row that an edge names, scrolling for it."""

from collections.abc import Container, Sequence

from device_farm.actions import SCROLLS, Box, Target
from device_farm.screen import Screen
from flywheel.maps.records import MapElement, MapScreen
from flywheel.maps.screens.caution import why_skipped
from flywheel.maps.screens.moves import swipe
from flywheel.maps.screens.reading import Item, view_of
from flywheel.maps.screens.recognise import find_item
from flywheel.maps.ways import Edge

_MOST_SCROLLS = 40
"""Each way. A feed has no end."""
_SPARE_SCROLLS = 3


class Search:
    """Unless it is `exact`, any row that leads to the same screen will do, but for those `ruled_out`."""

    def __init__(self, here: MapScreen, edge: Edge, exact: bool, ruled_out: Container[str | None]) -> None:
        self.edge, self._here, self._exact = edge, here, exact
        self.label = str(edge.label)
        """Of the row that was found."""
        rows = [e for e in here.elements if e.leads_to == edge.to and e.is_link]
        own = next((e for e in rows if e.label == edge.label), None)
        self._row = own or rows[0].model_copy(update={"label": edge.label, "fixed": False})
        others = [e for e in rows if e is not own and e.label not in ruled_out and not exact]
        self.rows = [self._row, *others]
        self.is_content = not self._row.fixed
        self.kinds = ("button",) if self._row.shape else ("button", "text")
        """Another program's map may name a label that lies on a control, and not in it."""
        self._directions: list[str] = []
        self._before: Screen | None = None
        self._scrolls = 0

    def item(self, screen: Screen) -> Item | None:
        """It may have become a switch, or the like."""
        for row in self.rows:
            item = find_item(row, screen) or (None if self.is_content else _flipping(row, screen))
            if item:
                self.label = row.label
                return item
        return None

    def scroll(self, screen: Screen) -> Target | None:
        """None once the list has been gone through."""
        if (scroller := view_of(screen).scroller) is None:
            return None
        most = self._row.scrolls + _SPARE_SCROLLS if self.is_content and not self._exact else _MOST_SCROLLS
        if self._before is None:
            self._directions = ["up", "down"] if self._lies_above(screen) else ["down", "up"]
        elif screen.looks_like(self._before) or self._scrolls >= most:
            self._directions, self._scrolls = self._directions[1:], 0
        self._before, self._scrolls = screen, self._scrolls + 1
        return _swipe(self._directions[0], screen.box(scroller)) if self._directions else None

    def stranger(self, screen: Screen, avoid: Sequence[str]) -> Item | None:
        """A row that the map lacks, built like the content that has gone."""
        if self._exact or not self.is_content:
            return None
        known = {element.label for element in self._here.elements}
        build = (self._row.kind, self._row.shape, self._row.listed)
        rows = (i for i in view_of(screen).items if (i.mapped.kind, i.mapped.shape, i.mapped.listed) == build)
        return next(
            (i for i in rows if i.mapped.label not in known and not why_skipped(i, screen, avoid)), None
        )

    def _lies_above(self, screen: Screen) -> bool:
        order = {e.label: at for at, e in enumerate(self._here.elements)}
        shown = [
            order[i.mapped.label]
            for i in view_of(screen).items
            if i.mapped.listed and i.mapped.label in order
        ]
        return bool(shown) and order.get(self._row.label, len(order)) < min(shown)


def shows_row(screen: Screen, label: str) -> bool:
    """Whether it is the page of the row with that label."""
    return view_of(screen).title.casefold() == label.casefold()


def _swipe(direction: str, box: Box) -> Target:
    """The usual one, unless that would begin outside the list."""
    left, top, right, bottom = box
    usual = SCROLLS[direction]
    if left < (usual.x or 0) < right and top < (usual.y or 0) < bottom:
        return Target(usual)
    return Target(swipe(direction, box))


def _flipping(row: MapElement, screen: Screen) -> Item | None:
    items = (item for item in view_of(screen).items if item.mapped.kind in ("switch", "choice", "field"))
    return next((item for item in items if item.mapped.label == row.label), None)
