"""Reads the maps that PhoneCLI writes. It records a link with each macro, so the macros add nothing."""

import re
from typing import Any
from xml.sax.saxutils import unescape

from pydantic import BaseModel, ConfigDict

from device_farm.device import Platform
from device_farm.yaml_files import Many
from flywheel.maps.records import AppMap, ElementKind, MapElement, MapScreen

ITS_KEYS = frozenset({"screen_w", "screen_h", "screen_macros", "launch_behavior"})
ITS_KEY = re.compile(rf"^({'|'.join(ITS_KEYS)}):", re.MULTILINE)
_FIRST = "screen_0"
_KINDS: dict[str | None, ElementKind] = {"toggle": "switch", "input": "field"}
_WIDEST_IN_POINTS = 500


class _Theirs(BaseModel):
    model_config = ConfigDict(extra="ignore", allow_inf_nan=False)


class _Element(_Theirs):
    """Its `fixed` is left out: that means that no scroll moves it, and not that it is no content."""

    text: str
    center: tuple[float, float] | None = None
    found_at_scroll: int = 0
    leads_to: str | None = None
    aliases: Many[str] = ()
    semantic_type: str | None = None


class _Screen(_Theirs):
    id: str
    description: str | None = None
    elements: Many[_Element] = ()


class _Map(_Theirs):
    app: str
    package: str
    screen_w: float | None = None
    screens: Many[_Screen]
    screen_macros: dict[str, Many[dict[str, Any]]] | None = None


def converted(given: dict[str, Any]) -> AppMap:
    theirs = _Map.model_validate(given)
    screens = (
        MapScreen(
            id=screen.id, description=screen.description or "", elements=tuple(map(_element, screen.elements))
        )
        for screen in sorted(theirs.screens, key=lambda screen: screen.id != _FIRST)
    )
    return AppMap(app=theirs.app, package=theirs.package, platform=_platform(theirs), screens=tuple(screens))


def _platform(theirs: _Map) -> Platform:
    """The file does not say; but its macros name the app by the platform's own word."""
    keys = {key for macro in (theirs.screen_macros or {}).values() for step in macro for key in step}
    if keys.isdisjoint(("bundle_id", "package")):
        return "ios" if theirs.screen_w and theirs.screen_w < _WIDEST_IN_POINTS else "android"
    return "ios" if "bundle_id" in keys else "android"


def _element(theirs: _Element) -> MapElement:
    # Its text is cut out of the page source, escapes and all; and its type is a model's guess from that text.
    return MapElement(
        label=unescape(theirs.text, {"&quot;": '"', "&apos;": "'", "&#10;": "\n"}),
        kind="button" if theirs.leads_to else _KINDS.get(theirs.semantic_type, "button"),
        leads_to=theirs.leads_to,
        aliases=theirs.aliases,
        center=theirs.center,
        scrolls=max(theirs.found_at_scroll, 0),
    )
