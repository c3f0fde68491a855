"""Reads the maps that PhoneCLI writes."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from device_farm.yaml_files import Many

_ITS_KEYS = frozenset({"screen_w", "screen_h", "screen_macros", "launch_behavior"})


class _Theirs(BaseModel):
    model_config = ConfigDict(extra="ignore")


class _Element(_Theirs):
    text: str
    center: tuple[float, float] | None = None
    fixed: bool = False
    found_at_scroll: int = 0
    leads_to: str | None = None
    aliases: Many[str] = ()


class _Screen(_Theirs):
    id: str
    description: str | None = None
    elements: Many[_Element] = ()


class _Map(_Theirs):
    app: str
    package: str
    screens: list[_Screen]
    screen_macros: dict[str, list[dict[str, Any]]] | None = None


def wrote(given: dict[str, Any]) -> bool:
    return not _ITS_KEYS.isdisjoint(given)


def converted(given: dict[str, Any]) -> dict[str, Any]:
    theirs = _Map.model_validate(given)
    is_ios = any("bundle_id" in step for macro in (theirs.screen_macros or {}).values() for step in macro)
    screens = [
        {
            "id": s.id,
            "description": s.description or "",
            "elements": [
                {
                    "label": e.text,
                    "center": e.center,
                    "scrolls": e.found_at_scroll,
                    "leads_to": e.leads_to,
                    "aliases": e.aliases,
                }
                for e in s.elements
            ],
        }
        for s in theirs.screens
    ]
    return {
        "app": theirs.app,
        "package": theirs.package,
        "platform": "ios" if is_ios else "android",
        "screens": screens,
    }
