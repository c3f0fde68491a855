"""Reads a YAML file into a schema, with errors that name the file, the line and the cure."""

import difflib
import functools
import re
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from device_farm.errors import InputError
from device_farm.user_files import read_at_most
from device_farm.yaml_syntax import line_of, parse

MAX_BYTES = 10_000_000
SUFFIXES = (".yaml", ".yml")

_SHOWS_ITS_VALUE = re.compile(r"literal_error|\w+_parsing|(dict|model|tuple|list)_type")

T = TypeVar("T")


Many = Annotated[
    tuple[T, ...], BeforeValidator(lambda given: [given] if isinstance(given, str | dict) else given or ())
]
"""A list, which may also be written as its one item, or left empty."""


def _one_word(text: str) -> str:
    if re.search("[,，、]", text):
        raise ValueError(f"{text!r} holds a comma; give each on its own, or as a list such as [a, b]")
    return text


Word = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(_one_word)
]
"""A tag or the like. `a, b` without brackets would otherwise pass for one."""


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
            known = _keys(cls)
            for key in given:
                if key not in known:
                    raise ValueError(f"unknown key {key!r}; {suggest(str(key), known)}")
        return given


@functools.cache
def _keys(schema: type[Schema]) -> list[str]:
    return [field.alias or name for name, field in schema.model_fields.items()]


def suggest(word: str, known: list[str]) -> str:
    """The end of an error message about an unknown name."""
    folded = {name.casefold(): name for name in known}
    if near := difflib.get_close_matches(word.casefold(), folded, n=1):
        return f"did you mean {folded[near[0]]!r}?"
    return f"choose from {', '.join(known)}" if known else "none is defined"


def read_yaml(path: Path, schema: type[T], *, typed: bool = True) -> T:
    """Raises InputError for a file that is missing, too large, not YAML, or against the schema.

    What another program wrote is not `typed`, so text that looks like a slip is meant.
    """
    root, value = parse(_content(path), str(path), typed=typed)
    try:
        return TypeAdapter(schema).validate_python({} if value is None else value)
    except ValidationError as error:
        place, problem = explain(error)
        line = line_of(root, (*place, *re.findall(r"unknown key '(.*?)';", problem)))
        raise InputError(f"{path}:{line}: {problem}") from error


def parse_yaml(text: str, source: str) -> Any:
    """The value of a short piece of YAML, such as one from the command line."""
    return parse(text.encode(errors="surrogateescape"), source)[1]


def place_in(path: Path, *keys: int | str) -> str:
    """`file:line`, for a mistake that shows only after the file is read. It reads the file again."""
    return f"{path}:{line_of(parse(_content(path), str(path))[0], keys)}"


def yaml_named(folder: Path, stem: str) -> Path | None:
    """The YAML file of this name, however its extension is spelt."""
    files = folder.iterdir() if folder.is_dir() else ()
    found = sorted(file for file in files if file.stem == stem and file.suffix.lower() in SUFFIXES)
    if len(found) > 1:
        raise InputError(f"There is both {found[0]} and {found[1].name}; keep one")
    return found[0] if found else None


def explain(error: ValidationError) -> tuple[tuple[int | str, ...], str]:
    """The place of the most specific problem, and a sentence about it."""
    deepest = max(error.errors(), key=lambda found: (found["type"] == "value_error", len(found["loc"])))
    where = ".".join(str(part) for part in deepest["loc"] if re.fullmatch(r"[\w.-]+", str(part)))
    message = deepest["msg"].removeprefix("Value error, ")
    if deepest["type"] in ("dict_type", "model_type"):
        message = "Input should be keys with values, as in `key: value`"
    if deepest["type"] == "string_type" and isinstance(deepest["input"], dict):
        message += "; put text that starts with { or holds a colon in quotes"
    if _SHOWS_ITS_VALUE.fullmatch(deepest["type"]) and isinstance(deepest["input"], str):
        message = f"{message.partition(', unable to')[0]}, not {deepest['input'][:60]!r}"
    return deepest["loc"], f"{where}: {message}" if where else message


def _content(path: Path) -> bytes:
    too_large = f"{path} is over {MAX_BYTES // 10**6} MB; split it into smaller files"
    return read_at_most(path, MAX_BYTES, too_large)
