"""Knows a map's screen again on a phone, whatever its content, its size and how far it is scrolled."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from device_farm.screen import Screen
from flywheel.maps.records import AppMap, MapElement, MapScreen
from flywheel.maps.screens.reading import Item, view_of
from flywheel.maps.screens.words import plain, says

_SOME, _MOST = 0.4, 0.7


class Marks(NamedTuple):
    """What a screen is known by. All its words are `plain`."""

    title: str
    tab: str
    floats: bool
    frame: frozenset[str]
    """The controls that no scroll moves."""
    body: frozenset[str]
    """The rows and the texts."""
    content: frozenset[str]
    """Those of either that are known to change."""
    shapes: frozenset[str]
    is_feed: bool
    """Most of its body is content."""


def describe(screen: Screen) -> MapScreen:
    """What is in sight, as a map would hold it; but with no id, and without the arrow that goes back."""
    view = view_of(screen)
    elements: dict[tuple[str, str], MapElement] = {}
    for item in view.items:
        if not item.up:
            elements.setdefault((item.mapped.label, item.mapped.kind), item.mapped)
    return MapScreen(
        id="", title=view.title, tab=view.tab, floats=view.floats, elements=tuple(elements.values())
    )


def locate(app_map: AppMap, screen: Screen) -> MapScreen | None:
    """None in another app, and on a screen that the map lacks."""
    if screen.app and screen.app not in (app_map.package, app_map.app):
        return None
    seen = marks_of(describe(screen))
    return best(app_map.screens, seen) or _retitled(app_map.screens, seen)


def find_item(element: MapElement, screen: Screen) -> Item | None:
    """By its label; of several, the nearest to where it was. Outside lists, a badge's number may differ."""
    items = [item for item in view_of(screen).items if not item.up]
    # Another program's map may not say what kind of thing each is.
    items = [item for item in items if item.mapped.kind == element.kind or not element.shape]
    found = [item for item in items if item.mapped.label.casefold() == element.label.casefold()]
    if not found and element.kind == "button" and not element.listed and (words := _unbadged(element.label)):
        found = [item for item in items if not item.mapped.listed and _unbadged(item.mapped.label) == words]
        found = found if len(found) == 1 else []

    def distance(item: Item) -> tuple[bool, bool, float]:
        (x, y), (was_x, was_y) = item.mapped.center or (0, 0), element.center or (0, 0)
        other_kind, moved = item.mapped.kind != element.kind, item.mapped.listed != element.listed
        return other_kind, moved, abs(x - was_x) + abs(y - was_y)

    return min(found, key=distance, default=None)


def best(screens: Iterable[MapScreen], seen: Marks, *, strict: bool = False) -> MapScreen | None:
    """The one that fits best, if any does."""
    screens = list(screens)
    shared = furniture(screens)
    fits = [(fit, not known.stale, known) for known in screens if (fit := _fit(known, seen, strict, shared))]
    return max(fits, key=lambda found: found[:2])[2] if fits else None


def furniture(screens: Iterable[MapScreen]) -> frozenset[str]:
    """The controls of an app's ordinary pages, such as its tab bar. They single out no record's page."""
    pages = (screen for screen in screens if not (screen.title_varies or screen.floats))
    return frozenset().union(*(marks_of(page).frame for page in pages))


def alike_but_for_title(known: Marks, seen: Marks, shared: frozenset[str] = frozenset()) -> bool:
    """Whether they could be one page showing two records. `shared` is the app's `furniture`."""
    frame, body = _frame_likeness(known, seen), _overlap(known.body - known.content, seen.body)
    if known.floats != seen.floats or frame < _SOME:
        return False
    ignored = known.content | shared
    in_frame, in_body = (
        {label for label in labels - ignored if not says("common", label)}
        for labels in (known.frame & seen.frame, known.body & seen.body)
    )
    alone = known.body == seen.body and not known.floats
    return (bool(in_frame) and frame >= _MOST) or (len(in_body) >= 2 - alone and body > 0.5)


@functools.lru_cache(maxsize=4096)
def marks_of(screen: MapScreen) -> Marks:
    frame = [e for e in screen.elements if not e.listed and e.kind != "text" and not e.scrolls]
    body = [e for e in screen.elements if e.listed or e.kind == "text" or e.scrolls]
    return Marks(
        plain(screen.title),
        plain(screen.tab),
        screen.floats,
        frozenset(plain(e.label) for e in frame),
        frozenset(plain(e.label) for e in body),
        frozenset(plain(e.label) for e in screen.elements if not e.fixed),
        frozenset(e.shape for e in body),
        2 * sum(not e.fixed for e in body) > len(body),
    )


def _fit(screen: MapScreen, seen: Marks, strict: bool, shared: frozenset[str]) -> float:
    """0 if it is another screen. Unless `strict`, rows that are merely built like its own will do."""
    known = marks_of(screen)
    if screen.elements and not any(e.shape for e in screen.elements):
        return _foreign_fit(known, seen)
    if known.tab and seen.tab and known.tab != seen.tab:
        return 0
    frame, body = _frame_likeness(known, seen), _overlap(known.body, seen.body)
    if known.floats != seen.floats:  # A sheet fills a screen that is short.
        return body if known.title and known.title == seen.title and min(frame, body) >= _MOST else 0
    if screen.title_varies:
        return 1 + frame + body if alike_but_for_title(known, seen, shared) else 0
    if known.title and seen.title and known.title != seen.title:
        return 0
    if known.title != seen.title:  # A large title scrolls away with the rows.
        return frame + body if len(known.body & seen.body) >= 3 and body >= _MOST else 0
    shapes = known.shapes if known.is_feed or not strict else frozenset()
    if known.title or known.tab or known.frame & seen.frame:
        bare = not (known.body - known.content if known.title else known.body) or not seen.body
        same_body = body >= _SOME or bare or _overlap(shapes, seen.shapes) >= 0.5
    else:
        same_body = body >= _MOST
    if (same_body and frame >= (_SOME if known.title else _MOST)) or (body >= _MOST and len(seen.body) >= 3):
        return 1 + 2 * bool(known.title) + frame + body + _dice(known.body, seen.body)
    return 0


def _foreign_fit(known: Marks, seen: Marks) -> float:
    """For a screen that a person or another program wrote, which has labels and little else."""
    labels, shown = (known.frame | known.body) - known.content, seen.frame | seen.body | {seen.title} - {""}
    titled = bool(known.title) and known.title == seen.title
    share = _overlap(labels, shown)
    enough = share >= _SOME or not labels if titled else share >= _MOST and len(labels & shown) >= 2
    return 2 * titled + share + _dice(labels, shown) if enough else 0


def _retitled(screens: Iterable[MapScreen], seen: Marks) -> MapScreen | None:
    """A page that was seen with one record only, or that an update has renamed."""
    shown = seen.frame | seen.body
    found = [
        screen
        for screen in screens
        if alike_but_for_title(known := marks_of(screen), seen)
        and not known.floats
        and known.tab == seen.tab
        and _dice(known.frame | known.body, shown) >= _MOST
    ]
    return found[0] if len(found) == 1 else None


def _frame_likeness(known: Marks, seen: Marks) -> float:
    return _dice(known.frame - known.content, seen.frame - known.content)


def _dice(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1.0


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    """The share of the smaller that the larger has."""
    return len(one & other) / min(len(one), len(other)) if one and other else 0.0


def _unbadged(label: str) -> str:
    return plain(label).replace("#", "").strip(" ()（）,+")
