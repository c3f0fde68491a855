"""Reads a screen as a person would: a title, and the things on it by their labels."""

import functools
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

from anomaly_taxonomy.detect.detector import legible
from anomaly_taxonomy.detect.layers import Layer, layers
from device_farm.screen import Element, Screen
from flywheel.maps.records import ElementKind, MapElement
from flywheel.maps.screens.words import id_words, says

DISABLED = "it is disabled"
_LIST = re.compile(r"ListView|RecyclerView|GridView|(?<!Horizontal)ScrollView|TypeTable$|TypeCollectionView")
_ADAPTER = re.compile(r"ListView|GridView")
_CHOICE = re.compile(r"Radio|CheckedTextView")
_DIAL = re.compile(r"SeekBar|Slider|RatingBar|Picker|Stepper")
_SECOND_LINE = re.compile(r"summary|subtitle", re.IGNORECASE)
_STATES = {"on", "off", "开", "关", "开启", "关闭"}
_LONGEST = 80
_HEAD, _BAR, _FOOT = 0.25, 0.14, 0.85
"""Of a screen's height: where a title may lie, where the top bar ends, and where a tab bar begins."""
_STATUS_BAR, _WIDE = 0.07, 0.6
_BACKDROP = 0.4
"""What takes touches over this share of the screen is no control."""
_CUT = 0.7
"""A row at its list's edge with less of the usual height may be hiding its label or its switch."""


class Item(NamedTuple):
    """One thing on a screen."""

    mapped: MapElement
    element: Element
    """What to touch."""
    worded: bool = True
    """False if its label is only its id, or its place."""
    up: bool = False
    """It is the arrow that goes back."""


class View(NamedTuple):
    """What is in sight of a screen's foremost layer."""

    title: str = ""
    tab: str = ""
    floats: bool = False
    items: tuple[Item, ...] = ()
    scroller: Element | None = None
    """The list to swipe, if more may lie in it and no dial would take the swipe."""


def view_of(screen: Screen) -> View:
    """Where the tree says nothing, OCR reads the words, which are then all taken for text."""
    shown = legible(screen)
    return _view(shown.size, shown.elements or (), shown is not screen)


@functools.lru_cache(maxsize=256)
def _view(size: tuple[int, int], elements: tuple[Element, ...], pictured: bool) -> View:
    if pictured:
        elements = tuple(e._replace(clickable=False, editable=False) for e in elements)
    screen = Screen(size, elements=elements)
    layer = next(layers(screen), None)
    return _Reader(screen, layer).view() if layer else View()


class _Reader:
    """Elements go by their index in the layer."""

    def __init__(self, screen: Screen, layer: Layer) -> None:
        self._screen, self._floats = screen, layer.floats
        self._all = [e for e in layer.elements if screen.shows(e) and not self._is_system(e)]
        self._around: list[list[int]] = []
        for at, element in enumerate(self._all):
            chain = [at - 1, *self._around[-1]] if at else []
            self._around.append([outer for outer in chain if self._all[outer].depth < element.depth])
        lists = {at for at, e in enumerate(self._all) if e.scrollable or _LIST.search(e.role)}
        # A pager, or what collapses a toolbar, scrolls too; but it holds the title and the real list.
        tall = [at for at in lists if self._height(at) > screen.size[1] / 2]
        self._lists = lists - {outer for at in tall for outer in self._around[at]}
        self._parts: dict[int, list[int]] = defaultdict(list)
        """Each control with what lies in it and in no inner control; and each text outside any."""
        controls = {at for at in range(len(self._all)) if self._is_control(at)}
        for at, element in enumerate(self._all):
            holders = [i for i in (at, *self._around[at]) if i in controls]
            if element.checkable and not _words(element) and holders[1:] and holders[0] == at:
                del holders[0]  # A row and its switch are one thing.
            if holders or _words(element) or element.checkable:
                self._parts[holders[0] if holders else at].append(at)
        self._controls = sorted(controls & self._parts.keys())

    def view(self) -> View:
        if not self._all:
            return View()
        found = self._paired([(at, item) for at in self._whole() if (item := self._item(at))])
        found = self._with_short_lists(found)
        title = next((item for at, item in found if self._is_title(at, item)), None)
        selected = [item for at, item in found if any(self._all[i].selected for i in self._parts[at][:2])]
        tabs = [item.mapped.label for item in selected if self._is_tab(item, found)]
        chosen = {i.mapped.shape for i in selected if i.mapped.listed and i.mapped.label not in tabs}
        items = [_as_choice(i, i in selected) if i.mapped.shape in chosen else i for _, i in found]
        scrollers = [self._all[at] for at in sorted(self._lists) if self._all[at].scrollable]
        has_wheel = any("Picker" in e.role for e in self._all)
        return View(
            title.mapped.label if title else "",
            " / ".join(dict.fromkeys(tabs)),
            self._floats and not (tabs and self._height(0) > self._screen.size[1] * _FOOT),
            tuple(item for item in items if item is not title),
            None if has_wheel else max(scrollers, key=lambda e: e.bounds[3] - e.bounds[1], default=None),
        )

    def _is_system(self, element: Element) -> bool:
        in_bar = element.bounds[3] < self._screen.size[1] * _STATUS_BAR or self._screen.box(element)[1] > 0.93
        return element.on_keyboard or (element.package == "com.android.systemui" and in_bar)

    def _is_control(self, at: int) -> bool:
        element = self._all[at]
        left, top, right, bottom = self._screen.box(element)
        if element.editable or _DIAL.search(element.role):
            return True
        if (right - left) * (bottom - top) > _BACKDROP or _LIST.search(element.role):
            return False
        # Android's older lists take their rows' touches, and the rows do not say so.
        in_adapter = any(_ADAPTER.search(self._all[outer].role) for outer in self._around[at][:1])
        is_row = element.role.endswith("Layout") or element.short_id == "text1"
        return element.clickable or (in_adapter and is_row)

    def _height(self, at: int) -> int:
        return self._all[at].bounds[3] - self._all[at].bounds[1]

    def _width(self, at: int) -> float:
        left, _, right, _ = self._screen.box(self._all[at])
        return right - left

    def _list_of(self, at: int) -> int | None:
        return next((outer for outer in self._around[at] if outer in self._lists), None)

    def _whole(self) -> Iterator[int]:
        """All but the rows that their list cuts short."""
        heights = defaultdict(list)
        for at in self._controls:
            heights[self._list_of(at)].append(self._height(at))
        usual = {holder: median(found) for holder, found in heights.items()}
        for at in sorted(self._parts):
            holder, (_, top, _, bottom) = self._list_of(at), self._all[at].bounds
            if holder is not None and at in self._controls and self._all[holder].scrollable:
                at_edge = top <= self._all[holder].bounds[1] or bottom >= self._all[holder].bounds[3]
                is_bare = self._width(at) > _WIDE and not any(
                    self._all[i].editable or _words(self._all[i]) for i in self._parts[at]
                )
                if at_edge and (is_bare or self._height(at) < _CUT * usual[holder]):
                    continue
            yield at

    def _item(self, at: int) -> Item | None:
        element, parts = self._all[at], [self._all[i] for i in self._parts[at]]
        # What is written comes before what a picture is said to be.
        worded = sorted(filter(_words, parts), key=lambda e: not e.text and e is not element)
        lines = list(dict.fromkeys(s.strip() for e in worded for s in _words(e).splitlines() if s.strip()))
        lines.sort(key=lambda line: len(line) == 1 or line.rstrip("+").isdecimal())  # An initial, or a badge.
        toggle = next((e for e in parts if e.checkable and e.short_id != "design_menu_item_text"), None)
        kind: ElementKind = "button" if at in self._controls else "text"
        label, value = lines[0] if lines else "", lines[1] if lines[1:] else None
        if element.editable or _DIAL.search(element.role):
            kind, label, value = "field", element.description or element.hint, None
        elif toggle and not self._is_in_tab_bar(at, toggle):
            kind, value = "choice" if _CHOICE.search(toggle.role) else "switch", _state(toggle.checked)
        touched = toggle or element
        if kind == "button":
            uncovered = next((e for e in (element, *worded) if not self._is_covered(e, at)), None)
            if uncovered is None:
                return None
            touched = uncovered
        left, top, right, bottom = self._screen.box(touched)
        x, y = (left + right) / 2, (top + bottom) / 2
        in_corner = kind == "button" and x < 0.15 and y < _BAR and not self._floats
        name = label or next((e.short_id for e in parts if e.short_id), "") or _place(kind, x, y)
        # An iPhone's is labelled with the title of the page before.
        is_up = says("up", label or " ".join(id_words(name))) or (
            in_corner and left == 0 and "XCUI" in element.role
        )
        build = f"{kind} {element.role} {id_words(element.short_id)} {self._width(at) > _WIDE}"
        mapped = MapElement(
            label=name[:_LONGEST],
            kind=kind,
            value=value and value[:_LONGEST],
            skipped=DISABLED if kind == "button" and not element.enabled else "",
            center=(round(x, 3), round(y, 3)),
            listed=self._list_of(at) is not None,
            shape=f"{zlib.crc32(build.encode()):08x}"[:5],
        )
        return Item(mapped, touched, bool(label), kind == "button" and y < _HEAD and is_up)

    def _is_in_tab_bar(self, at: int, toggle: Element) -> bool:
        """Many apps make theirs of radio buttons."""
        left, top, right, _ = self._screen.box(self._all[at])
        is_low = top > _FOOT and right - left < 0.4 and self._list_of(at) is None
        return is_low and "Radio" in toggle.role and not self._floats

    def _is_covered(self, element: Element, control: int) -> bool:
        """Whether a touch in its middle would go to another control, within it or drawn over it."""
        left, top, right, bottom = element.bounds
        x, y = (left + right) / 2, (top + bottom) / 2
        later = (self._all[at].bounds for at in self._controls if at > control)
        return any(box[0] <= x < box[2] and box[1] <= y < box[3] for box in later)

    def _paired(self, found: Sequence[tuple[int, Item]]) -> list[tuple[int, Item]]:
        """Joins what the tree leaves side by side: a label, and its second line, its value or its switch."""
        joined: list[tuple[int, Item]] = []
        for at, item in found:
            if joined and (both := _joined(joined[-1][1], item)):
                joined[-1] = joined[-1][0], both
            else:
                joined.append((at, item))
        return joined

    def _with_short_lists(self, found: Sequence[tuple[int, Item]]) -> list[tuple[int, Item]]:
        """Flutter and web pages do not mark a list that fits the screen. Its rows are wide, and alike."""
        wide = [i for at, i in found if at in self._controls and self._width(at) > _WIDE]
        rows = [i for i in wide if sum(other.mapped.shape == i.mapped.shape for other in wide) > 1]
        return [(at, _with(item, listed=True) if item in rows else item) for at, item in found]

    def _is_title(self, at: int, item: Item) -> bool:
        _, top, _, bottom = self._all[0].bounds
        end = top + _HEAD * max(bottom - top, self._screen.size[1] / 2)
        is_picture = "Image" in item.element.role or item.element.role == "img"
        is_text = item.mapped.kind == "text" and not is_picture
        # A large title scrolls with the rows, in a list that has no bar above it.
        holder = self._list_of(at)
        is_large = holder is not None and self._screen.box(self._all[holder])[1] < _STATUS_BAR
        is_large = is_large and (item.element.role == "h1" or item.element.short_id.endswith("page_title"))
        return is_text and (is_large or not item.mapped.listed) and self._all[at].bounds[1] < end

    def _is_tab(self, item: Item, found: Sequence[tuple[int, Item]]) -> bool:
        """Tabs stand side by side. A label that scrolls sideways says that it is selected too."""
        beside = (other for _, other in found if other is not item and other.mapped.kind == "button")
        narrow = item.element.bounds[2] - item.element.bounds[0] <= self._screen.size[0] * 0.55
        return (
            item.mapped.kind == "button" and narrow and any(_level(item.element, o.element) for o in beside)
        )


def _joined(first: Item, second: Item) -> Item | None:
    one, other = first.mapped, second.mapped
    beside = one.kind == "text" and _level(first.element, second.element)
    if beside and other.kind in ("switch", "choice") and not second.worded:
        return _with(second, label=one.label)._replace(worded=True)
    is_value = _SECOND_LINE.search(second.element.short_id) or (beside and one.listed)
    if other.kind == "text" and one.value is None and one.listed == other.listed and is_value:
        return _with(first, value=other.label)
    return None


def _as_choice(item: Item, chosen: bool) -> Item:
    """Of a list in which one row has a tick."""
    return _with(item, kind="choice", value=_state(chosen)) if item.mapped.kind == "button" else item


def _with(item: Item, **changes: object) -> Item:
    return item._replace(mapped=item.mapped.model_copy(update=changes))


def _level(one: Element, other: Element) -> bool:
    """Whether they stand on one line."""
    middle = (one.bounds[1] + one.bounds[3]) / 2
    apart = one.bounds[2] <= other.bounds[0] or other.bounds[2] <= one.bounds[0]
    return apart and other.bounds[1] <= middle <= other.bounds[3]


def _words(element: Element) -> str:
    if element.editable or element.password:
        return ""
    is_state = element.checkable and "Switch" in element.role and element.text.casefold() in _STATES
    said = ("" if is_state else element.text).strip() or element.description.strip()
    return said if any(c.isalnum() or c in "+＋" for c in said) else ""  # An icon font's glyph is no word.


def _state(checked: bool) -> str:
    return "on" if checked else "off"


def _place(kind: ElementKind, x: float, y: float) -> str:
    down = "top" if y < _BAR else "bottom" if y > _FOOT else "middle"
    across = "left" if x < 0.2 else "right" if x > 0.8 else "centre"
    return f"{'field' if kind == 'field' else 'icon'} at {down} {across}"
