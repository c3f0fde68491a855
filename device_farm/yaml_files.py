"""Reads a YAML file into a schema, with errors that name the file, the line and the cure."""

import difflib
import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, TypeAdapter, ValidationError, model_validator

from device_farm.errors import InputError
from device_farm.user_files import read_at_most

MAX_BYTES = 4_000_000
MAX_VALUES = 1_000_000
MAX_DEPTH = 50

T = TypeVar("T")


Many = Annotated[
    tuple[T, ...], BeforeValidator(lambda given: [given] if isinstance(given, str | dict) else given or ())
]
"""A list, which may also be written as its one item, or left empty."""


class Schema(BaseModel):
    """A frozen model that refuses unknown keys and suggests the nearest known one."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if given is None:  # A section whose every line is commented out.
            return {}
        if isinstance(given, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                if key not in known:
                    raise ValueError(f"unknown key {key!r}; {suggest(str(key), known)}")
        return given


def suggest(word: str, known: list[str]) -> str:
    """The end of an error message about an unknown name."""
    folded = {name.casefold(): name for name in known}
    if near := difflib.get_close_matches(word.casefold(), folded, n=1):
        return f"did you mean {folded[near[0]]!r}?"
    return f"choose from {', '.join(known)}" if known else "none is defined"


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text for the schema to convert, so `on`, `007` and `07:30` stay as typed."""

    yaml_implicit_resolvers: ClassVar[dict[str, Any]] = {}  # type: ignore[misc]


_Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"^(?:~|null|)$"), ["~", "n", ""])
_Loader.add_implicit_resolver("tag:yaml.org,2002:merge", re.compile(r"^<<$"), ["<"])


def read_yaml(path: Path, schema: type[T]) -> T:
    """Raises InputError for a file that is missing, too large, not YAML, or against the schema."""
    too_large = f"{path} is over {MAX_BYTES // 10**6} MB; split it into smaller files"
    content = read_at_most(path, MAX_BYTES, too_large)
    root, value = _parse(content, str(path))
    try:
        return TypeAdapter(schema).validate_python({} if value is None else value)
    except ValidationError as error:
        place, problem = explain(error)
        raise InputError(f"{path}:{_line(root, place, problem)}: {problem}") from error


def parse_yaml(text: str, source: str) -> Any:
    """The value of a short piece of YAML, such as one from the command line."""
    return _parse(text.encode(errors="surrogateescape"), source)[1]


def explain(error: ValidationError) -> tuple[tuple[int | str, ...], str]:
    """The place of the most specific problem, and a sentence about it."""
    deepest = max(error.errors(), key=lambda found: (found["type"] == "value_error", len(found["loc"])))
    where = ".".join(str(part) for part in deepest["loc"] if re.fullmatch(r"[\w.-]+", str(part)))
    message = deepest["msg"].removeprefix("Value error, ")
    return deepest["loc"], f"{where}: {message}" if where else message


def _parse(content: bytes, source: str) -> tuple[yaml.Node | None, Any]:
    try:
        loader = _Loader(content)
        root = loader.get_single_node()
        if root is None:
            return None, None
        _inspect(root, source)
        return root, loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        context = f" ({error.context})" if error.context else ""
        raise InputError(f"{source}:{line}: not valid YAML: {error.problem}{context}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not UTF-8 text; save it as UTF-8") from error
    except RecursionError as error:
        raise InputError(f"{source} nests more than {MAX_DEPTH} levels deep") from error


def _inspect(root: yaml.Node, source: str) -> None:
    """Refuse repeated keys, of which YAML silently keeps the last, and aliases that multiply."""
    pending, seen = [(root, 0)], 1
    while pending:
        node, depth = pending.pop()
        if depth > MAX_DEPTH:
            raise InputError(f"{source} nests more than {MAX_DEPTH} levels deep")
        children = node.value if isinstance(node, yaml.SequenceNode) else []
        if isinstance(node, yaml.MappingNode):
            keys = set()
            for key, child in node.value:
                where = f"{source}:{key.start_mark.line + 1}"
                if not isinstance(key, yaml.ScalarNode):
                    raise InputError(
                        f"{where}: a key must be plain text; quote text that starts with {{ or ["
                    )
                if key.value in keys:
                    raise InputError(f"{where}: {key.value!r} is given twice; keep one")
                keys.add(key.value)
                children.append(child)
        seen += len(children)
        if seen > MAX_VALUES:
            raise InputError(f"{source} expands to over {MAX_VALUES:,} values; use fewer aliases")
        pending += [(child, depth + 1) for child in children]


def _line(node: yaml.Node | None, place: tuple[int | str, ...], problem: str) -> int:
    line = node.start_mark.line if node else 0
    for part in (*place, *re.findall(r"unknown key '(.*?)';", problem)):
        if isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
            node = node.value[part]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            for key, child in node.value:
                if key.value == part:
                    node, line = child, key.start_mark.line
    return line + 1
