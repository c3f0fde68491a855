"""A fleet, as a user declares it."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from device_farm.drivers.android import Driver
from device_farm.drivers.connect import Route, tidy
from device_farm.errors import InputError
from device_farm.tasks.task import RiskLevel
from device_farm.versions import Versioned
from device_farm.yaml_files import Many, Schema, Word, place_in, read_yaml


def _with_versions(given: Any) -> Any:
    if isinstance(given, dict):
        return {app: version or "" for app, version in given.items()}
    apps = [given] if isinstance(given, str) else given
    return dict.fromkeys(map(str, apps), "") if isinstance(apps, list) else given


class Entry(Schema):
    """One phone. What is None stays as it was registered."""

    address: Annotated[Word, AfterValidator(tidy)]
    driver: Driver | None = None
    adb_server: Word | None = None
    tags: Many[Word] | None = None
    accounts: Many[Word] | None = None
    max_risk: RiskLevel | None = None
    apps: Annotated[dict[Word, str] | None, BeforeValidator(_with_versions)] = None

    @property
    def route(self) -> Route:
        return Route(self.address, self.driver or "auto", self.adb_server, self.apps or {})

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        try:
            self.route  # noqa: B018
        except InputError as error:
            raise ValueError(str(error)) from error
        return self


class _Fleet(Versioned):
    devices: Annotated[
        Many[Annotated[Entry, BeforeValidator(lambda e: {"address": e} if isinstance(e, str) else e)]],
        Field(min_length=1),
    ]

    @model_validator(mode="before")
    @classmethod
    def _a_list(cls, given: Any) -> Any:
        if isinstance(given, str):
            raise ValueError("a fleet file is YAML; give each phone a line such as `- R5CT20ABCDE`")
        return {"devices": given} if isinstance(given, list) else given


def read_fleet(path: Path) -> tuple[Entry, ...]:
    entries = read_yaml(path, _Fleet).devices
    places: dict[str, int] = {}
    for at, entry in enumerate(entries):
        if places.setdefault(name := entry.route.name, at) != at:
            raise InputError(f"{place_in(path, 'devices', at)}: {name} is listed twice; keep one")
    return entries
