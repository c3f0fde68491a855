"""Reads a file that a user named, up to a limit: as bytes, as text or as JSON."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from device_farm.errors import InputError

_SPACE = re.compile(r"[\s\ufeff]*")
_LONE_SURROGATE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(ud[89a-f]..))", re.IGNORECASE)


def user_path(name: str | Path) -> Path:
    """With `~` expanded. Raises InputError where even asking whether it exists would fail."""
    try:
        (path := Path(name).expanduser()).exists()
    except RuntimeError as error:
        raise InputError(f"{name}: there is no such user; your own home folder is ~/") from error
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from error
    return path


def read_at_most(path: Path, limit: int, too_large: str) -> bytes:
    """Raises InputError for a file that cannot be read, and with `too_large` for one over `limit` bytes."""
    try:
        with path.open("rb") as file:
            # A pipe has no size until it is read.
            if path.stat().st_size > limit or len(content := file.read(limit + 1)) > limit:
                raise InputError(too_large)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    return content


def read_utf8(path: Path, limit: int, too_large: str, save_as: str = "UTF-8") -> str:
    """Without a byte-order mark, and with a newline for each kind of line end."""
    content = read_at_most(path, limit, too_large)
    if b"\0" in content:
        raise InputError(f"{path} is not UTF-8 text; unpack it if it is packed, or save it as {save_as}")
    content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: this is not UTF-8 text; save the file as {save_as}") from error


def read_json(path: Path, limit: int, too_large: str) -> Iterator[tuple[int, Any]]:
    """Each document with its line: one for JSON, and one a line for JSON Lines, whatever the file's name."""
    text, decoder = read_utf8(path, limit, too_large), json.JSONDecoder()
    # Text that was cut within an emoji. Python would keep the half, and then fail to store it.
    text = _LONE_SURROGATE.sub(lambda found: "\\ufffd" if found[1] else found[0], text)
    line, start, end = 1, 0, 0
    while (at := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, start = line + text.count("\n", start, at), at
        try:
            document, end = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise InputError(_not_json(path, line, error)) from error
        except (RecursionError, ValueError) as error:
            raise InputError(
                f"{path}:{line}: it nests too deeply, or holds a number of thousands of digits"
            ) from error
        yield line, document


def _not_json(path: Path, begun: int, error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos : error.pos + 20].partition("\n")[0]
    if not rest and not error.doc[error.pos :].strip():
        return f"{path}:{begun}: not valid JSON: what begins here is cut off"
    return f"{path}:{error.lineno}: not valid JSON: {error.msg.removesuffix(' at')} at {rest!r}"
