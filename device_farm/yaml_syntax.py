"""YAML as people type it: scalars stay text, and what YAML would silently take otherwise is refused."""

import gc
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import yaml

from device_farm.errors import InputError

MAX_VALUES = 2_000_000
MAX_DEPTH = 50

_TAG = "tag:yaml.org,2002:"
_CHARACTERS_TO_A_VALUE = 50
_ODD_SPACE = "[\xa0\u2007\u202f\u3000]"
_MISTYPED = re.compile(
    rf"^ *-?{_ODD_SPACE}|^[ -]*(\w[\w.-]*({_ODD_SPACE}:|:{_ODD_SPACE})|[a-z][a-z_]*：)", re.ASCII
)
"""A line, or what YAML took for text, that was meant as a key or an item."""
_CURLY = re.compile("“[^“”]*”|‘[^‘’]*’")
_HASHTAG = re.compile(r" #\w")
_RETYPE = "it has a no-break space, or a full-width space or colon; type a plain one"
_CURES = {
    r"^\s*\t": "indent with spaces, and not with tabs",
    r"^```": "take out the ``` lines",
    r"^---": "a file holds one document, so take out this line",
    r'"[A-Za-z]:\\': "put a Windows path in single quotes",
    r"[:-] +[{*&!@%`]|: .*: ": "if this is text, put all of it in quotes",
}


class _Loader(yaml.CSafeLoader):
    """Leaves scalars as text for the schema to convert, so `on`, `007` and `07:30` stay as typed."""

    yaml_implicit_resolvers: ClassVar[dict[str, Any]] = {}  # type: ignore[misc]
    depth = nodes = 0

    def descend_resolver(self, parent: yaml.Node | None, index: object) -> None:
        """Called before each node. The composer recurses in C, where deep nesting would crash Python."""
        self.depth += 1
        self.nodes += 1
        if parent and (self.depth > MAX_DEPTH or self.nodes > MAX_VALUES):
            raise _too_deep(parent) if self.depth > MAX_DEPTH else _too_many(parent)

    def ascend_resolver(self) -> None:
        self.depth -= 1


_Loader.add_implicit_resolver(f"{_TAG}null", re.compile(r"^(?:~|null|)$"), ["~", "n", ""])
_Loader.add_implicit_resolver(f"{_TAG}merge", re.compile(r"^<<$"), ["<"])
for _kind in ("bool", "int", "float", "timestamp"):
    _Loader.add_constructor(f"{_TAG}{_kind}", _Loader.construct_yaml_str)  # type: ignore[type-var]


class Dumper(yaml.SafeDumper):
    """Writes any text so that `parse` gives it back."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # Only double quotes keep line breaks and the like on one line, and as they are.
        plain = data.isprintable() and not _MISTYPED.match(data) and not _CURLY.fullmatch(data)
        return self.represent_scalar(f"{_TAG}str", data, None if plain else '"')


Dumper.add_representer(str, Dumper.represent_str)


class _Refused(Exception):
    def __init__(self, node: yaml.Node, problem: str) -> None:
        super().__init__(f"{node.start_mark.line + 1}: {problem}")


@contextmanager
def _uncollected() -> Iterator[None]:
    """The collector would take most of a large file's time, and find nothing."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_uncollected()
def parse(content: bytes, source: str, *, typed: bool = True) -> tuple[yaml.Node | None, Any]:
    """The tree, which knows its lines, and the value. Raises InputError."""
    loader = _Loader(content)
    lines = dict(enumerate(content.decode("utf-8-sig", "replace").splitlines()))  # Only for hints.
    try:
        if (root := loader.get_single_node()) is None:
            return None, None
        _inspect(root, 1, lines if typed else {}, {})
        return root, loader.construct_document(root)
    except _Refused as error:
        raise InputError(f"{source}:{error}") from error
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{source}:{_not_yaml(error, lines)}") from error
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise InputError(f"{source}:{line}: this is not plain UTF-8 text; save it as UTF-8") from error


def line_of(node: yaml.Node | None, place: Iterable[int | str]) -> int:
    """Of as much of the place as the tree has."""
    line = node.start_mark.line if node else 0
    for part in place:
        if isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
            node = node.value[part]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            for key, child in node.value:
                if key.value == part:
                    node, line = child, key.start_mark.line
    return line + 1


def _not_yaml(error: yaml.MarkedYAMLError, lines: dict[int, str]) -> str:
    at = error.problem_mark.line if error.problem_mark else 0
    # YAML takes a mistyped line for text, and stumbles only over one of the next.
    for near in range(at, at - 4, -1):
        if _MISTYPED.match(lines.get(near, "")):
            return f"{near + 1}: not valid YAML: {_RETYPE}"
    begun = error.context_mark.line if error.context_mark else at
    context = f" ({error.context} from line {begun + 1})" if begun != at else ""
    line = lines.get(at, "")[:500]
    cure = next((f"; {cure}" for sign, cure in _CURES.items() if re.search(sign, line)), "")
    return f"{at + 1}: not valid YAML: {error.problem}{context}{cure}"


def _inspect(
    node: yaml.Node, depth: int, lines: dict[int, str], seen: dict[yaml.Node, tuple[int, int]]
) -> tuple[int, int]:
    """Its count of values and of levels once aliases are expanded, which is found without expanding them."""
    if depth > MAX_DEPTH:
        raise _too_deep(node)
    if isinstance(node, yaml.ScalarNode):
        return 1 + len(node.value) // _CHARACTERS_TO_A_VALUE, 1
    if node not in seen:
        values, levels, keys = 1, 0, set[str]()
        for entry in node.value:
            key, child = entry if isinstance(node, yaml.MappingNode) else (None, entry)
            if key:
                _check_key(key, keys, lines)
                values += 1 + len(key.value) // _CHARACTERS_TO_A_VALUE
            _check_text(child, lines, key is not None and key.start_mark.line == child.start_mark.line)
            more, below = _inspect(child, depth + 1, lines, seen)
            values, levels = values + more, max(levels, below)
            if values > MAX_VALUES:
                raise _too_many(node)
        seen[node] = values, levels + 1
    if depth + seen[node][1] - 1 > MAX_DEPTH:
        raise _too_deep(node)
    return seen[node]


def _check_key(key: yaml.Node, earlier: set[str], lines: dict[int, str]) -> None:
    if not isinstance(key, yaml.ScalarNode):
        raise _Refused(key, "a key must be plain text; quote text that starts with { or [")
    if key.value in earlier:  # YAML would keep the last.
        raise _Refused(key, f"{key.value!r} is given twice; keep one")
    earlier.add(key.value)
    if not key.style and key.value != key.value.strip():
        raise _Refused(key, f"{key.value!r}: {_RETYPE}")
    _check_text(key, lines, after_a_key=False)


def _check_text(node: yaml.Node, lines: dict[int, str], after_a_key: bool) -> None:
    """Refuses unquoted text that most likely is not what its author meant. Without lines, nobody typed it."""
    if not lines or not isinstance(node, yaml.ScalarNode) or node.style:
        return
    text, end = node.value, node.end_mark
    if " " in text and _HASHTAG.match(lines.get(end.line, ""), end.column):
        raise _Refused(node, "YAML drops all from the # on; quote the text, or put a space after the #")
    if text.isascii():
        return
    if text[0].isspace() or (not after_a_key and _MISTYPED.match(text)):
        raise _Refused(node, f"{text[:60]!r}: {_RETYPE}, or quote the text")
    if _CURLY.fullmatch(text):
        raise _Refused(node, f'{text[:60]} is in curly quotes; type " in their place, or around them')


def _too_deep(node: yaml.Node) -> _Refused:
    return _Refused(node, f"it nests more than {MAX_DEPTH} levels deep")


def _too_many(node: yaml.Node) -> _Refused:
    return _Refused(node, f"it expands to over {MAX_VALUES:,} values; split it, or use fewer aliases")
