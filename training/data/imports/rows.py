"""The rows of a JSON, JSON Lines or Parquet file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from device_farm.errors import InputError
from device_farm.user_files import read_json
from device_farm.yaml_files import explain
from training.data.imports.recording import Skip

MAX_BYTES = 2_000_000_000

Word = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
"""One of a few, such as a speaker or a kind of action."""

Model = TypeVar("Model", bound="Row")


class Row(BaseModel):
    """The keys that we read of a row. It may have others."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


def checked(model: type[Model], row: object) -> Model:
    try:
        return model.model_validate(row)
    except ValidationError as error:
        raise Skip("a field is missing or of the wrong type", explain(error)[1]) from error


def read_rows(path: Path) -> Iterator[Any]:
    """Of JSON, every document in the file; a list stands for its items."""
    if path.suffix.lower() == ".parquet":
        yield from _parquet_rows(path)
        return
    too_large = f"{path} is over {MAX_BYTES // 10**9} GB; split it, and import the folder"
    for _, document in read_json(path, MAX_BYTES, too_large):
        yield from document if isinstance(document, list) else [document]


def _parquet_rows(path: Path) -> Iterator[Any]:
    from pyarrow import ArrowException, parquet

    try:
        with parquet.ParquetFile(path) as file:
            for batch in file.iter_batches(batch_size=16):
                yield from batch.to_pylist()
    except (ArrowException, OSError) as error:
        raise InputError(f"{path} is cut off or damaged, or is not a Parquet file") from error
