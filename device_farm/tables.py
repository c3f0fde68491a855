"""Reads a CSV or JSON Lines file into rows, with errors that name the file, the line and the cure."""

import csv
import difflib
import io
import re
from collections.abc import Container, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from pydantic import AliasChoices, BaseModel, ValidationError

from device_farm.errors import InputError
from device_farm.user_files import read_json, read_utf8
from device_farm.yaml_files import explain

MAX_BYTES = 20_000_000
MAX_ROWS = 20_000
JSON_LINES = (".jsonl", ".ndjson")
TABLES = (".csv", ".tsv", *JSON_LINES)
TYPO = 0.8
"""Where other names are passed over, one that is this like a known name is taken for a slip."""

_MOST_ABOVE_THE_HEADER = 50

Row = TypeVar("Row", bound=BaseModel)
_Cells = Iterator[tuple[int, dict[str, Any]]]


def read_table(path: Path, schema: type[Row]) -> list[tuple[int, Row]]:
    """Each row, with its line. Empty cells, empty rows and other columns are left out.

    A column is named by a field or its `AliasChoices`, whatever its letter case, spaces and punctuation.
    """
    columns, rows = _Columns(schema), list[tuple[int, Row]]()
    too_large = f"{path} is over {MAX_BYTES // 10**6} MB; split it"
    read = _json_cells if path.suffix.lower() in JSON_LINES else _csv_cells
    for line, cells in read(path, too_large, columns):
        rows.append((line, _checked(schema, cells, f"{path}:{line}")))
        if len(rows) > MAX_ROWS:
            raise InputError(f"{path} has over {MAX_ROWS:,} rows; split it")
    return rows


def _checked(schema: type[Row], cells: dict[str, Any], where: str) -> Row:
    stripped = {name: cell.strip() if isinstance(cell, str) else cell for name, cell in cells.items()}
    try:
        row = schema.model_validate({name: cell for name, cell in stripped.items() if cell not in ("", None)})
    except ValidationError as error:
        raise InputError(f"{where}: {explain(error)[1]}") from error
    for name, cell in stripped.items():
        if isinstance(number := getattr(row, name), int) and cell == f"{number}.000":
            raise InputError(f"{where}: {name}: {cell} may be {number} or {number}000; write one of these")
    return row


class _Columns:
    def __init__(self, schema: type[BaseModel]) -> None:
        self.required = {name for name, field in schema.model_fields.items() if field.is_required()}
        self._fields: dict[str, str] = {}
        for name, field in schema.model_fields.items():
            aliases = (
                field.validation_alias.choices if isinstance(field.validation_alias, AliasChoices) else []
            )
            self._fields |= {_bare(str(alias)): name for alias in (name, *aliases)}
        self._harmless: set[str] = set()

    def known(self, names: list[str]) -> set[str]:
        return {self._fields[_bare(name)] for name in names if _bare(name) in self._fields}

    def places(self, names: list[str], where: str) -> Mapping[str, int]:
        """Where each field stands. A misspelt column would be dropped without a word, and so is refused."""
        places: dict[str, int] = {}
        for at, name in enumerate(names):
            if (field := self._fields.get(_bare(name))) and places.setdefault(field, at) != at:
                raise InputError(f"{where}: {names[places[field]]!r} and {name!r} are one column; keep one")
        for name in sorted(set(names) - self._harmless):
            if meant := self.misspelt(name, places):
                raise InputError(f"{where}: unknown column {name!r}; did you mean {meant!r}?")
            self._harmless.add(name)
        return places

    def misspelt(self, name: str, present: Container[str] = ()) -> str | None:
        """The absent field that an unknown name is close to."""
        if _bare(name) in self._fields:
            return None
        absent = [known for known, field in self._fields.items() if field not in present]
        near = difflib.get_close_matches(_bare(name)[:80], absent, 1, TYPO)
        return self._fields[near[0]] if near else None


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _csv_cells(path: Path, too_large: str, columns: _Columns) -> _Cells:
    """The header is the first row with the required columns, and its separator the one that finds most."""
    text = read_utf8(path, MAX_BYTES, too_large, '"CSV UTF-8"')
    top = list(enumerate(islice(io.StringIO(text), _MOST_ABOVE_THE_HEADER)))
    tried = (
        (at, mark, next(csv.reader([line[:10_000]], delimiter=mark), []))
        for at, line in top
        for mark in ",;\t"
    )
    headers = [
        (at, -len(known), mark)
        for at, mark, row in tried
        if (known := columns.known(row)) >= columns.required
    ]
    if not headers:
        for at, written in top:
            for name in re.split("[,;\t]", written[:1000].strip()):
                if (meant := columns.misspelt(name)) in columns.required:
                    raise InputError(f"{path}:{at + 1}: unknown column {name!r}; did you mean {meant!r}?")
        needed = " and ".join(sorted(columns.required))
        raise InputError(f"{path} has no header with the column {needed}; add one")
    above, _, mark = min(headers, key=lambda header: header[:2])
    lines = islice(io.StringIO(text), above, None)
    reader, line = csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=True), above + 1
    try:
        header = next(reader)
        places, line = columns.places(header, f"{path}:{line}"), above + reader.line_num + 1
        for row in reader:
            if any(map(str.strip, row[len(header) :])):
                raise InputError(
                    f"{path}:{line}: more cells than the header has; quote text that holds {mark!r}"
                )
            if any(map(str.strip, row)) and row != header:
                yield line, {field: row[at] for field, at in places.items() if at < len(row)}
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'{path}:{line}: not valid CSV ({error}); in a quoted cell, write " as ""'
        ) from error


def _json_cells(path: Path, too_large: str, columns: _Columns) -> _Cells:
    for line, row in read_json(path, MAX_BYTES, too_large):
        if not isinstance(row, dict):
            raise InputError(f"{path}:{line}: not a JSON object; give each object one line")
        cells = list(row.values())
        yield line, {field: cells[at] for field, at in columns.places(list(row), f"{path}:{line}").items()}
