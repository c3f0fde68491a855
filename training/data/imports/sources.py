"""Finds a data set's files, and tells their formats by what they hold."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from device_farm.errors import InputError
from training.data.imports import aitz, android_control, exported, sharegpt
from training.data.imports.images import Images
from training.data.imports.recording import Found, Skip
from training.data.imports.rows import read_rows
from training.data.imports.splits import SPLITS_FILE, Splits
from training.data.imports.tfrecords import read_examples
from training.dialects.dialect import Dialect

_TFRECORD = re.compile(r"android_control-\d+-of-\d+|.*\.tfrecords?(\.gz)?", re.IGNORECASE)
_ROWS = (".json", ".jsonl", ".ndjson", ".parquet")
_NOT_EPISODES = (SPLITS_FILE, "test_subsplits.json", "dataset_info.json")
_FORMATS = {
    "flywheel": {"record", "instruction"},
    "aitz": {"result_action_type"},
    "episodes": {"goal", "steps"},
    "single steps": {"gt", "image"},
    "conversations": {"conversations"},
    "messages": {"messages"},
}
_UNKNOWN = "it is not AndroidControl, AITZ or ShareGPT data"


@dataclass(frozen=True)
class Source:
    path: Path
    """A file, or a folder of them."""
    images: Path | None = None
    dialect: Dialect | None = None
    as_train: bool = False

    def files(self) -> list[Path]:
        if self.images and not self.images.is_dir():
            raise InputError(f"{self.images} is not a folder of screenshots")
        if not self.path.is_dir():
            if not self.path.is_file():
                raise InputError(f"{self.path} is neither a file nor a folder")
            return [self.path]
        found = [
            file
            for file in self.path.rglob("*")
            if (file.suffix.lower() in _ROWS or _TFRECORD.fullmatch(file.name))
            and file.name not in _NOT_EPISODES
            and not any(part.startswith(".") for part in file.relative_to(self.path).parts)
            and file.is_file()
        ]
        if not found:
            raise InputError(f"{self.path} holds no JSON, JSON Lines, Parquet or TFRecord file")
        return sorted(found)

    def read(self, file: Path) -> Iterator[Found]:
        """Raises InputError for a file that cannot be read to its end."""
        splits = self._splits(file)
        if _TFRECORD.fullmatch(file.name):
            if not splits.lists and not self.as_train:
                raise InputError(
                    f"{file} mixes training and test episodes. Put the data set's {SPLITS_FILE} beside it, "
                    "or say --as-train"
                )
            yield from android_control.from_examples(_placed(file, read_examples(file)), splits)
            return
        near = [file.parent / name for name in ("", "images", "screenshots")]
        images = Images([*filter(None, [self.images]), *near, *([self.path] if self.path.is_dir() else [])])
        for kind, rows in itertools.groupby(_placed(file, read_rows(file)), key=lambda row: _format(row[1])):
            match kind:
                case "flywheel":
                    yield from exported.from_rows(rows, images)
                case "aitz":
                    yield from aitz.from_steps(rows, images, splits)
                case "episodes":
                    yield from android_control.from_episodes(rows, images, splits)
                case "single steps":
                    yield from android_control.from_single_steps(rows, images, splits)
                case "conversations" | "messages":
                    yield from sharegpt.from_conversations(rows, images, splits, self.dialect)
                case _:
                    yield from (Found(where, partial(_unknown, row)) for where, row in rows)

    def _splits(self, file: Path) -> Splits:
        names = file.relative_to(self.path.parent).parts
        if file == self.path and file.parent.name.isalpha():  # Such as `test`, but not `my-test-run`.
            names = (file.parent.name.lower(), *names)
        lists = (folder / SPLITS_FILE for folder in (file.parent, self.path))
        return Splits(names, next(filter(Path.is_file, lists), None), self.as_train)


def _placed(file: Path, rows: Iterator[Any]) -> Iterator[tuple[str, Any]]:
    return ((f"{file.name}, row {number}", row) for number, row in enumerate(rows, 1))


def _format(row: object) -> str | None:
    keys = row.keys() if isinstance(row, dict) else set()
    return next((name for name, needed in _FORMATS.items() if needed <= keys), None)


def _unknown(row: object) -> NoReturn:
    raise Skip(_UNKNOWN, f"its keys are {', '.join(list(row)[:8])}" if isinstance(row, dict) else "")
