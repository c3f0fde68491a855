"""A map, as it is stored."""

from functools import cached_property
from typing import Literal

from device_farm.device import Platform
from device_farm.yaml_files import Many, Schema

VERSION = 1


class MapElement(Schema):
    label: str
    kind: Literal["button", "switch", "choice", "field", "text"] = "button"
    """A `choice` is one of several, such as a radio button."""
    value: str | None = None
    """What it showed: a row's second line, or `on` or `off`."""
    fixed: bool = True
    """False for content, which another day or another account would change."""
    leads_to: str | None = None
    skipped: str = ""
    """Why the crawl did not tap it."""
    aliases: Many[str] = ()
    center: tuple[float, float] | None = None
    """Where it was, as fractions of the screen. It is found again by its label, and not by this."""
    scrolls: int = 0
    """How many scrolls down it was."""


class MapScreen(Schema):
    id: str
    title: str = ""
    description: str = ""
    aliases: Many[str] = ()
    back: str | None = None
    """Where Back leads."""
    anomaly: str | None = None
    """The class of a screen at which the crawl stopped."""
    elements: tuple[MapElement, ...] = ()


class AppMap(Schema):
    version: int = VERSION
    app: str
    package: str
    platform: Platform = "android"
    app_version: str = ""
    screens: tuple[MapScreen, ...]
    """The app opens on the first."""

    @cached_property
    def by_id(self) -> dict[str, MapScreen]:
        return {screen.id: screen for screen in self.screens}
