"""A map, as it is stored."""

from functools import cached_property
from typing import Literal

from device_farm.device import Platform
from device_farm.yaml_files import Many, Schema
from flywheel.maps.screens.words import says

VERSION = 1

ElementKind = Literal["button", "switch", "choice", "field", "text"]


class MapElement(Schema):
    label: str
    kind: ElementKind = "button"
    """A `choice` is one of several, such as a radio button."""
    value: str | None = None
    """What it showed: a row's second line, or `on` or `off`."""
    fixed: bool = True
    """False for content, which another day or another account would change."""
    leads_to: str | None = None
    skipped: str = ""
    """Why it is not tapped. A person may write one."""
    outcome: str = ""
    """What came of a tap that led to no other screen of the app."""
    aliases: Many[str] = ()
    center: tuple[float, float] | None = None
    """Where it was, as fractions of the screen. It is found again by its label, and not by this."""
    scrolls: int = 0
    """How many scrolls down it was."""
    listed: bool = False
    """It lies in a list, so it may be scrolled out of sight."""
    shape: str = ""
    """The same for rows that are built alike."""

    @property
    def is_link(self) -> bool:
        return self.kind == "button" and bool(self.leads_to) and not self.skipped

    @property
    def untried(self) -> bool:
        """A crawl has yet to tap it."""
        return self.kind == "button" and not (self.leads_to or self.skipped or self.outcome)


class MapScreen(Schema):
    id: str
    title: str = ""
    title_varies: bool = False
    """It is titled after what it shows, as a contact's page is. Its `title` is then empty."""
    tab: str = ""
    """The selected tabs."""
    floats: bool = False
    """It is a dialog, a sheet or a menu."""
    description: str = ""
    aliases: Many[str] = ()
    back: str | None = None
    """Where Back leads."""
    anomaly: str | None = None
    """The class of a screen at which the crawl stopped."""
    stale: bool = False
    """It is from an earlier crawl, and the latest has not come upon it."""
    elements: tuple[MapElement, ...] = ()

    @property
    def save(self) -> MapElement | None:
        """The button without which no change here counts."""
        return next((e for e in self.elements if e.kind == "button" and says("saves", e.label)), None)


class AppMap(Schema):
    version: int = VERSION
    app: str
    package: str
    platform: Platform = "android"
    app_version: str = ""
    avoid: Many[str] = ()
    """No crawl taps what has any of these words in it."""
    screens: tuple[MapScreen, ...]
    """The app opens on the first."""

    @cached_property
    def by_id(self) -> dict[str, MapScreen]:
        return {screen.id: screen for screen in self.screens}
