"""Reads a file that a user named, up to a limit."""

from pathlib import Path

from device_farm.errors import InputError


def read_at_most(path: Path, limit: int, too_large: str) -> bytes:
    """Raises InputError for a file that cannot be read, and with `too_large` for one over `limit` bytes."""
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(content) > limit:
        raise InputError(too_large)
    return content
