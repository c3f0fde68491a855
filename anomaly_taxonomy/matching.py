"""Tells whether two phones show the same screen, and finds a touched element again by what it is.

Their sizes, clocks, badges, feeds and the order of their rows may differ.
"""

import re
from dataclasses import replace

from anomaly_taxonomy.page import LARGE, Control, Page, page_of, share_of, touched
from anomaly_taxonomy.pictures import place_again
from device_farm.actions import Action, Target
from device_farm.screen import Element, Screen

_SLIDER = re.compile(r"SeekBar|Slider|RatingBar")
_NUMBERS = re.compile(r"[\d\W_]*\d[\d\W_]*")
_ALIKE = 0.7
_ROWS_ALIKE = 0.5
_FEW = 3


def same_page(one: Screen, other: Screen, instruction: str = "") -> bool:
    """Whatever has been typed, switched or scrolled. Numbers count only if the instruction names them."""
    if one.app != other.app:
        return False
    first, second = page_of(one), page_of(other)
    if not (first.words or first.values) or not (second.words or second.values):
        return all(seen.screenshot or seen.elements for seen in (one, other)) and one.looks_like(other)
    if first is second:
        return True

    def plain(label: str) -> str:
        return label if is_named(label, instruction) else _without_numbers(label)

    if list(map(plain, first.headings)) != list(map(plain, second.headings)):
        return False
    frames = [frozenset(filter(None, map(plain, page.frame))) for page in (first, second)]
    if _likeness(first.build | frames[0], second.build | frames[1]) < _ALIKE:
        return False
    if not any(first.headings) and _likeness(*frames) < _ALIKE:
        return False
    fewest = min(len(first.rows), len(second.rows))
    if len(first.rows & second.rows) >= _ROWS_ALIKE * fewest or (any(first.headings) and fewest < _FEW):
        return True
    # A feed has other rows on another phone, but they are built alike, under the same words.
    named = any(first.headings) or len(frames[0] & frames[1]) >= _FEW
    return named and bool(first.row_ids) and _likeness(first.row_ids, second.row_ids) >= _ROWS_ALIKE


def same_screen(recorded: Screen, screen: Screen, instruction: str = "") -> bool:
    """The same page, with the same in its fields, and with what the instruction names as it was."""
    if not same_page(recorded, screen, instruction):
        return False
    old, new = page_of(recorded), page_of(screen)
    shared = old.values.keys() & new.values.keys()
    held = (c for c in shared if old.controls[c].editable or is_named(c.row or c.name, instruction))
    return (
        all(old.values[control] == new.values[control] for control in held)
        and (old.focus == new.focus or not {old.focus, new.focus} & shared)
        and not lacks_named(screen, recorded, instruction)
    )


def lacks_named(screen: Screen, other: Screen, instruction: str) -> bool:
    """Whether the other shows something that the instruction names, and no scroll would bring it up here."""
    here, there = page_of(screen), page_of(other)
    missing = (there.frame if here.scrolls else there.words) - here.words
    return any(is_named(label, instruction) for label in missing)


def is_named(label: str, instruction: str) -> bool:
    """As a whole: "7:30" is not named by "17:30". A lone character, such as a badge's, is never named."""
    label, instruction = label.casefold(), instruction.casefold()
    if len(label) < 2 or label not in instruction:
        return False
    return re.search(rf"(?<![a-z\d]){re.escape(label)}(?![a-z\d])", instruction) is not None


def find_again(action: Action, recorded: Screen, screen: Screen) -> Target | None:
    """The same action on another screen. None unless just one thing there is what it touched."""
    if action.x is None or action.y is None or action.kind == "swipe":
        return Target(action)
    if control := touched(action, recorded):
        return _moved(action, control, page_of(recorded), page_of(screen))
    old, new = recorded.screenshot, screen.screenshot
    if old and new and (box := place_again(action.x, action.y, old, new)):
        return Target(replace(action, y=(box[1] + box[3]) / 2), box)
    return Target(action) if screen.size == recorded.size and screen.looks_like(recorded) else None


def _moved(action: Action, control: Control, old: Page, new: Page) -> Target | None:
    """To the middle of its counterpart; or on a slider, as far along."""
    if (element := _counterpart(control, old, new)) is None:
        return None
    left, top, right, bottom = new.screen.box(element)
    along = 0.5
    if _SLIDER.search(element.role):
        start, _, end, _ = old.screen.box(old.controls[control])
        along = ((action.x or 0) - start) / ((end - start) or 1)
    moved = replace(action, x=left + along * (right - left), y=(top + bottom) / 2)
    return Target(moved, new.screen.box(_pressable(element, new.screen)))


def _counterpart(control: Control, old: Page, new: Page) -> Element | None:
    """One with its very words; else one whose words differ in a number, if that is a badge's and no name."""

    def namesakes(page: Page) -> list[Control]:
        return [other for other in page.controls if other[:2] == control[:2]]

    def lookalikes(page: Page) -> list[Control]:
        wanted = _without_numbers(control.name), _without_numbers(control.row)
        return [c for c in page.controls if (_without_numbers(c.name), _without_numbers(c.row)) == wanted]

    was = old.controls[control]
    found = [new.controls[c] for c in namesakes(new)]
    if len(found) == len(namesakes(old)):
        return found[control.nth]
    if not found and not control.row and _without_numbers(control.name) and len(lookalikes(old)) == 1:
        found = [new.controls[c] for c in lookalikes(new)]
    found = [e for e in found if (e.short_id, e.clickable) == (was.short_id, was.clickable)]
    return found[0] if len(found) == 1 else None


def _pressable(element: Element, screen: Screen) -> Element:
    """The element, or the row or button that takes a touch on it."""
    elements = screen.elements or ()
    around = (elements[at] for at in screen.ancestors(elements.index(element)))
    found = next((e for e in (element, *around) if e.clickable or e.editable), element)
    return found if share_of(screen, found) < LARGE else element


def _likeness(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1.0


def _without_numbers(label: str) -> str:
    return _NUMBERS.sub(" ", label).strip()
