"""Every stored format has a version, and what a newer release wrote is refused. docs/store.md lists them."""

from typing import Any

from pydantic import model_validator

from device_farm.errors import InputError
from device_farm.yaml_files import Schema

NEWER = "was written by a newer release; upgrade phone-flywheel to read it"


def require_readable(source: object, document: Any, newest: int = 1) -> None:
    """Call it before anything else is checked: a newer file's other faults are beside the point."""
    if _is_newer(document, newest):
        raise InputError(f"{source} {NEWER}")


class Versioned(Schema):
    """The top of a file. One that gives no version has the first."""

    version: int = 1
    """Of this file's format."""

    @model_validator(mode="before")
    @classmethod
    def _not_newer(cls, given: Any) -> Any:
        if _is_newer(given, cls.model_fields["version"].default):
            raise ValueError(f"this file {NEWER}")
        return given


def _is_newer(document: Any, newest: int) -> bool:
    try:
        return float(document["version"]) > newest
    except (LookupError, TypeError, ValueError, OverflowError):
        return False
