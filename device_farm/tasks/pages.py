"""Finds on a screen what a task names: an element, a switch, a title, or the value beside a label."""

from itertools import islice

from device_farm.screen import Element, Screen

_BACKDROP = 0.4
"""What takes touches over this share of the screen is no control."""


def lines_of(element: Element) -> list[str]:
    """Some toolkits give a whole row as one element, with its label on the first line."""
    said = "" if element.editable else element.text.strip() or element.description
    return [line.strip() for line in said.splitlines() if line.strip()]


def is_called(element: Element, name: str) -> bool:
    """Whether a task's name for an element fits this one."""
    names = (element.text, element.description, element.hint, element.resource_id, element.short_id)
    return name in names or ((element.clickable or element.checkable) and lines_of(element)[:1] == [name])


def switches_called(screen: Screen, name: str) -> list[Element]:
    """The switches of that name; or, as Android leaves a switch unnamed, the one in the row of that name."""
    elements = screen.elements or ()
    called = [at for at, element in enumerate(elements) if is_called(element, name)]
    if named := [at for at in called if elements[at].checkable]:
        # On an iPhone the whole row can be a switch, with the one that takes the tap inside it.
        return [[e for e in screen.family(at) if e.checkable][-1] for at in named]
    for at in called:
        for row in (at, *islice(screen.ancestors(at), 3)):
            if elements[row].clickable:
                if len(found := [e for e in screen.family(row) if e.checkable]) == 1:
                    return found
                break
    return []


def has_title(screen: Screen, title: str) -> bool:
    """Whether it is the topmost text of a window, apart from what can be pressed."""
    elements = screen.elements or ()
    for at, element in enumerate(elements):
        if lines_of(element)[:1] == [title] and _is_plain(screen, at):
            window = [at, *screen.ancestors(at)][-1]
            inside = range(window, window + len(screen.family(window)))
            above = (n for n in inside if elements[n].bounds[3] <= element.bounds[1] and elements[n].text)
            if not any(_is_plain(screen, n) for n in above):
                return True
    return False


def value_beside(screen: Screen, label: str) -> str | None:
    """A row's second line, or what stands at its other end. A title is no row, if a row shares its name."""
    worded = [(e, lines) for e in screen.elements or () if (lines := lines_of(e)) and screen.shows(e)]
    for at, (element, lines) in reversed(list(enumerate(worded))):
        if element.description == label and lines[0] != label:
            return lines[0]
        if lines[0] != label:
            continue
        if lines[1:]:
            return lines[1]
        other, said = next((pair for pair in worded[at + 1 :] if pair[1] != lines), (None, []))
        if other and not (other.clickable or other.checkable) and _is_next_to(other, element):
            return said[0]
    return None


def _is_next_to(other: Element, label: Element) -> bool:
    _, top, _, bottom = label.bounds
    return other.bounds[3] > top and other.bounds[1] < bottom + (bottom - top) / 2


def _is_plain(screen: Screen, at: int) -> bool:
    elements = screen.elements or ()
    boxes = (screen.box(elements[n]) for n in (at, *screen.ancestors(at)) if elements[n].clickable)
    return screen.shows(elements[at]) and all((r - le) * (b - t) > _BACKDROP for le, t, r, b in boxes)
