"""Reads a screen as a page: its headings, its frame and rows, and its controls by what they are."""

import functools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from anomaly_taxonomy.detect.detector import legible
from anomaly_taxonomy.detect.layers import is_mute, layers
from device_farm.actions import Action
from device_farm.screen import Element, Screen

_LIST = re.compile(r"ListView|RecyclerView|GridView|TypeTable$|TypeCollectionView")
_HEAD = 0.25
"""The part of a page that its heading is in."""
LARGE = 0.25
"""An element with this share of the screen is a canvas or a backdrop, and no control."""


class Control(NamedTuple):
    """What an element is, wherever it lies."""

    name: str
    row: str
    """The first words of its row, if it lies in one or has no words of its own."""
    nth: int = 0
    """Among those with the same name and row."""


@dataclass(frozen=True)
class Page:
    """A tree without the system's bars and the keyboard."""

    screen: Screen
    """What its elements' bounds refer to."""
    headings: tuple[str, ...]
    """One for each layer, so a dialog makes another page; and then the selected tabs."""
    frame: frozenset[str]
    """The words outside its lists."""
    rows: frozenset[str]
    build: frozenset[str]
    """The ids and roles outside its lists."""
    row_ids: frozenset[str]
    controls: dict[Control, Element]
    values: dict[Control, str | bool]
    """What its fields hold, and how its switches stand."""
    scrolls: bool
    floats: bool
    mute: bool

    @property
    def words(self) -> frozenset[str]:
        return self.frame | self.rows

    @property
    def focus(self) -> Control | None:
        return next((c for c in self.values if self.controls[c].editable and self.controls[c].focused), None)


def page_of(screen: Screen) -> Page:
    """A screen whose tree says nothing is read by OCR, which sees words but no fields or switches."""
    page = _read(screen.size, screen.elements or ())
    return _read_picture(screen) if page.mute and screen.screenshot else page


def has_tree(screen: Screen) -> bool:
    return not page_of(screen).mute


def touched(action: Action | None, screen: Screen) -> Control | None:
    """The smallest control under an action's point."""
    if action is None or action.x is None or action.y is None or action.kind == "swipe":
        return None
    screen, controls = page_of(screen).screen, page_of(screen).controls
    under = [c for c in reversed(controls) if _holds(screen, controls[c], action.x, action.y)]
    found = min(under, key=lambda control: share_of(screen, controls[control]), default=None)
    return found if found and share_of(screen, controls[found]) < LARGE else None


def _holds(screen: Screen, element: Element, x: float, y: float) -> bool:
    left, top, right, bottom = screen.box(element)
    return left <= x <= right and top <= y <= bottom


def share_of(screen: Screen, element: Element) -> float:
    """How much of the screen it takes up."""
    left, top, right, bottom = screen.box(element)
    return (right - left) * (bottom - top)


def _words(element: Element) -> str:
    return "" if element.editable else (element.text or element.description).strip()


@functools.lru_cache(maxsize=64)
def _read_picture(screen: Screen) -> Page:
    read = legible(screen)
    return replace(_read(read.size, tuple(e for e in read.elements or () if not e.editable)), mute=True)


@functools.lru_cache(maxsize=256)
def _read(size: tuple[int, int], elements: tuple[Element, ...]) -> Page:
    screen = Screen(size, elements=elements)
    shown = list(layers(screen))
    stack = [layer.elements for layer in shown]
    content = {id(element) for layer in stack for element in layer}
    around: list[list[int]] = []
    for at, element in enumerate(elements):
        chain = [*around[-1], at - 1] if at else []
        around.append([outer for outer in chain if elements[outer].depth < element.depth])
    lists = {at for at, e in enumerate(elements) if _LIST.search(e.role)}
    moving = lists | {at for at, e in enumerate(elements) if e.scrollable}
    # A pager or a collapsing toolbar scrolls too, but what differs between phones is in the innermost.
    moving -= {outer for at in moving for outer in around[at]} - lists
    first_words: dict[int, str] = {}
    for at, element in enumerate(elements):
        for holder in (*around[at], at) if _words(element) else ():
            first_words.setdefault(holder, _words(element))

    frame, rows, build, row_ids, titles, tabs = set(), set(), set(), set(), set(), set()
    controls: dict[Control, Element] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for at, element in enumerate(elements):
        if id(element) not in content or element.on_keyboard or not screen.shows(element):
            continue
        chain, words = [*around[at], at], _words(element)
        if moving.intersection(around[at]):
            rows.add(words)
            row_ids.add(element.short_id)
        else:
            frame.add(words)
            tabs.add(first_words.get(at, "") if element.selected else "")
            build.add(f"{element.role} {element.short_id}")
            if words and not any(
                elements[i].clickable and share_of(screen, elements[i]) < LARGE for i in chain
            ):
                titles.add(id(element))
        if element.name or element.clickable or element.checkable:
            holders = [inner for outer, inner in pairwise(chain) if outer in lists][-1:]
            if not words and not element.editable:
                holders += reversed(chain)
            row = next((first_words[i] for i in holders if i in first_words), "")
            key = element.name or element.role, row
            controls[Control(*key, seen[key])] = element
            seen[key] += 1

    def heading(layer: Sequence[Element]) -> str:
        _, top, _, bottom = layer[0].bounds
        end = top + _HEAD * max(bottom - top, size[1] / 2)
        return next((_words(e) for e in layer if id(e) in titles and e.bounds[1] < end), "")

    return Page(
        screen,
        (*map(heading, stack), *sorted(tabs - {""})),
        frozenset(frame - {""}),
        frozenset(rows - {""}),
        frozenset(build),
        frozenset(row_ids - {""}),
        controls,
        {c: e.text if e.editable else e.checked for c, e in controls.items() if e.editable or e.checkable},
        any(element.scrollable for element in elements),
        bool(shown) and shown[0].floats,
        is_mute(screen),
    )
