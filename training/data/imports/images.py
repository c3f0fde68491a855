"""Finds and checks the screenshots that a data set's rows name."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from pydantic import Field

from device_farm.drivers.captures import MAX_BYTES, MAX_PIXELS, HugeImage, open_image
from device_farm.screen import Screen
from training.data.imports.recording import Skip
from training.data.imports.rows import Row

MISSING = "a screenshot is missing"
_TOO_LARGE = f"a screenshot is over {MAX_BYTES // 10**6} MB or {MAX_PIXELS // 10**6} million pixels"


class Embedded(Row):
    """An image as `datasets` stores it."""

    path: str | None = None
    content: bytes | None = Field(None, alias="bytes")


@dataclass(frozen=True)
class Images:
    folders: Sequence[Path]

    def screen(self, image: str | Embedded) -> Screen:
        if isinstance(image, Embedded):
            return screen_of(image.content) if image.content else self.screen(image.path or "")
        try:
            with self._find(image).open("rb") as file:
                return screen_of(file.read(MAX_BYTES + 1), image)
        except OSError as error:
            raise Skip("a screenshot cannot be read", f"{image}: {error.strerror}") from error

    def _find(self, name: str) -> Path:
        """Rows name paths on their author's machine, so the longest tail of one that exists here is taken."""
        given = PureWindowsPath(name)  # It splits at both kinds of slash.
        parts = given.parts[bool(given.anchor) :][-20:]
        tails = (folder.joinpath(*parts[at:]) for at in range(len(parts)) for folder in self.folders)
        for path in (*([Path(name)] if Path(name).is_absolute() else []), *tails):
            if os.path.isfile(path):  # noqa: PTH113  Path.is_file raises for a name that is too long.
                return path
        raise Skip(MISSING, name)


def screen_of(content: bytes, name: str = "") -> Screen:
    if len(content) > MAX_BYTES:
        raise Skip(_TOO_LARGE, name)
    try:
        image = open_image(content)
        size = image.size
        if image.format == "PNG":
            image.verify()
        elif image.format == "JPEG":
            image.draft("L", (1, 1))  # Decoding at an eighth of the size still finds a file that is cut off.
            image.load()
        else:
            image.convert("RGB").save(file := io.BytesIO(), "PNG")
            content = file.getvalue()
    except HugeImage as error:
        raise Skip(_TOO_LARGE, name) from error
    except (OSError, SyntaxError, ValueError) as error:
        raise Skip("a screenshot is damaged, or is not an image", name) from error
    return Screen(size, screenshot=content, missing="the data set has no tree")
