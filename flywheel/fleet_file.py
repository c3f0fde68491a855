"""A fleet, as a user declares it."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from device_farm.drivers.android import Driver
from device_farm.drivers.connect import Route, tidy
from device_farm.errors import InputError
from device_farm.tasks.task import RiskLevel
from device_farm.versions import Versioned
from device_farm.yaml_files import Many, Schema, read_yaml


def _one_word(text: str) -> str:
    if "," in text:
        raise ValueError(f"{text!r} holds a comma; give each on its own, or as a list such as [a, b]")
    return text


def _with_versions(given: Any) -> Any:
    if isinstance(given, dict):
        return {app: version or "" for app, version in given.items()}
    apps = [given] if isinstance(given, str) else given
    return dict.fromkeys(map(str, apps), "") if isinstance(apps, list) else given


Word = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(_one_word)
]


class Entry(Schema):
    """One phone. What is None stays as it was registered."""

    address: Annotated[str, AfterValidator(tidy)]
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


def read_fleet(path: Path) -> tuple[Entry, ...]:
    entries = read_yaml(path, _Fleet).devices
    [(name, count)] = Counter(entry.route.name for entry in entries).most_common(1)
    if count > 1:
        raise InputError(f"{path}: {name} is listed {count} times; keep one")
    return entries
