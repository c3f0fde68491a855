"""Everything that can differ between two virtual phones, as one JSON value."""

from collections.abc import Mapping
from typing import Any, Literal, TypedDict, get_args

from device_farm.sim.catalogue import LAUNCHER, Namespace, Table, apps, tables

NAMESPACES: tuple[Namespace, ...] = get_args(Namespace)

Row = dict[str, str]
Place = list[str]
"""A table's URI and the `_id` of one of its rows."""


class Frame(TypedDict):
    """An open page."""

    page: str
    row: Place | None
    fields: dict[str, str]
    focus: str | None
    scroll: int
    """How many lines of the body lie above the screen."""


class Interruption(TypedDict):
    cause: str
    variant: str
    lasting: bool
    """Trying again does not help."""
    after: int
    """The inputs still to come before it shows."""
    stage: Literal["armed", "showing", "cleared"]
    shown_at: float
    response: str
    """What the last button pressed on it stands for."""


class State(TypedDict):
    clock: float
    foreground: str
    stacks: dict[str, list[Frame]]
    """The back stack of each running app."""
    tables: dict[str, list[Row]]
    settings: dict[str, dict[str, str]]
    files: dict[str, str]
    interruptions: list[Interruption]
    revoked: dict[str, dict[str, bool]]
    """By package, the permissions that it lacks, and whether each was denied since the app last started."""
    radios_cut: list[str]
    """What `svc` has disabled."""
    installed: dict[str, int]
    """The version of each package that came from an APK."""


def new_state() -> State:
    return State(
        clock=0.0,
        foreground=LAUNCHER,
        stacks={LAUNCHER: [new_frame("main")]},
        tables={uri: factory_rows(table) for uri, table in tables().items()},
        settings={namespace: factory_settings(namespace) for namespace in NAMESPACES},
        files={},
        interruptions=[],
        revoked={},
        radios_cut=[],
        installed={},
    )


def new_frame(page: str, row: Place | None = None) -> Frame:
    return Frame(page=page, row=row, fields={}, focus=None, scroll=0)


def factory_rows(table: Table) -> list[Row]:
    return [{"_id": str(number), **table.columns, **row} for number, row in enumerate(table.rows, 1)]


def factory_settings(namespace: Namespace) -> dict[str, str]:
    return {key: value for app in apps().values() for key, value in app.settings.get(namespace, {}).items()}


def insert(state: State, uri: str, values: Mapping[str, str]) -> Row:
    rows = state["tables"][uri]
    rows.append({"_id": str(int(rows[-1]["_id"]) + 1 if rows else 1), **tables()[uri].columns, **values})
    return rows[-1]


def diff(a: Any, b: Any, path: tuple[str | int, ...] = ()) -> dict[tuple[str | int, ...], tuple[Any, Any]]:
    """The old and new value at each path where two states differ; None stands for absent."""
    if isinstance(a, list) and isinstance(b, list):
        a, b = dict(enumerate(a)), dict(enumerate(b))
    if not (isinstance(a, dict) and isinstance(b, dict)):
        return {} if a == b else {path: (a, b)}
    return {at: pair for key in a | b for at, pair in diff(a.get(key), b.get(key), (*path, key)).items()}
