"""Every stored format has a version, and what a newer release wrote is refused. docs/store.md lists them."""

from contextlib import suppress
from typing import Any

from pydantic import PositiveInt, model_validator

from device_farm.errors import InputError
from device_farm.yaml_files import Schema

NEWER = "was written by a newer release; upgrade phone-flywheel to read it"


def require_readable(source: object, version: object, newest: int = 1) -> None:
    """Call it before anything else is checked: a newer file's other faults are beside the point."""
    if _is_newer(version, newest):
        raise InputError(f"{source} {NEWER}")


class Versioned(Schema):
    """The top of a file. One that gives no version has the first."""

    version: PositiveInt = 1
    """Of this file's format."""

    @model_validator(mode="before")
    @classmethod
    def _not_newer(cls, given: Any) -> Any:
        if isinstance(given, dict) and _is_newer(given.get("version"), cls.model_fields["version"].default):
            raise ValueError(f"this file {NEWER}")
        return given


def _is_newer(version: object, newest: int) -> bool:
    with suppress(ValueError):
        return float(str(version)) > newest
    return False
