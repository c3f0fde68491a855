"""Carries a person's comments from a map's text to the text that replaces it."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator

import yaml

_BREAK = re.compile("[\n\x85\u2028\u2029]")
_Place = tuple[str, ...]
"""A screen's id, then an element's label. Empty for the top of the file."""


def with_comments(old: str, new: str) -> str:
    """Each goes above the screen or element that it stood at, or, if that has gone, above what held it."""
    if "#" not in old or not (comments := list(_comments(old))):
        return new
    was, now = _places(old), {place: line for line, place in reversed(_places(new))}
    lines, above = _BREAK.split(new), defaultdict[int, list[str]](list)
    for line, comment, is_alone in comments:
        passed = bisect(was, line, key=lambda found: found[0])
        _, place = was[passed] if is_alone and passed < len(was) else was[passed - 1]
        at = now.get(place, now.get(place[:1], 0))
        above[at].append(" " * (len(lines[at]) - len(lines[at].lstrip())) + comment + "\n")
    ends = [*_BREAK.findall(new), ""]
    return "".join("".join(above[at]) + line + ends[at] for at, line in enumerate(lines))


def _comments(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each with its line, and whether it has that to itself. A # within a label is none."""
    lines, used = _BREAK.split(text), dict[int, int]()
    for token in yaml.scan(text, yaml.CSafeLoader):
        start, end = token.start_mark, token.end_mark
        if start.index != end.index:
            used |= {at: len(lines[at]) for at in range(start.line, end.line)} | {end.line: end.column}
    for at, line in enumerate(lines):
        if (column := line.find("#", used.get(at, 0))) >= 0:
            yield at, line[column:].rstrip(), not used.get(at)


def _places(text: str) -> list[tuple[int, _Place]]:
    """In order, each with its first line."""
    root = yaml.compose(text, yaml.CSafeLoader)
    assert root, "only a map that has been read is saved over"
    top = next((name.start_mark.line for name, _ in root.value if name.value == "screens"), 0)
    places: list[tuple[int, _Place]] = [(0, ()), (top, ())]
    for line, id_, screen in _listed(root, "screens", "id"):
        places.append((line, (id_,)))
        places += [(at, (id_, label)) for at, label, _ in _listed(screen, "elements", "label")]
    return places


def _listed(mapping: yaml.Node, key: str, called: str) -> Iterator[tuple[int, str, yaml.Node]]:
    """The items under a key, each with its line and its name."""
    for name, items in mapping.value:
        if name.value == key and isinstance(items, yaml.SequenceNode):
            for item in items.value:
                names = (value.value for field, value in item.value if field.value == called)
                yield item.start_mark.line, next(names, ""), item
