"""A workspace's benchmarks: their rounds, who sat them, and where those episodes lie."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter

from device_farm.errors import InputError
from device_farm.store.database import Database, under
from device_farm.yaml_files import suggest
from flywheel.bench.rounds import NAME, Round, instances_in

_INSIDE = '"$WORKSPACE/'
"""How a path within the workspace starts in stored JSON, so that the workspace can move."""

MIGRATIONS = [
    [
        "CREATE TABLE benches (name TEXT PRIMARY KEY, settings TEXT NOT NULL)",
        """CREATE TABLE bench_rounds (
            bench TEXT NOT NULL REFERENCES benches (name), number INTEGER NOT NULL, record TEXT NOT NULL,
            PRIMARY KEY (bench, number))""",
        "CREATE TABLE bench_instances (instance TEXT PRIMARY KEY)",
        "CREATE TABLE bench_models (name TEXT PRIMARY KEY, mark TEXT NOT NULL)",
        """CREATE TABLE sittings (
            scope TEXT PRIMARY KEY, bench TEXT NOT NULL, round INTEGER NOT NULL, model TEXT NOT NULL,
            simulated INTEGER NOT NULL, UNIQUE (bench, round, model, simulated))""",
        """CREATE TABLE goes (
            scope TEXT NOT NULL REFERENCES sittings (scope), number INTEGER NOT NULL,
            entry INTEGER NOT NULL, trial INTEGER NOT NULL, PRIMARY KEY (scope, number))""",
    ]
]
_ROUND = TypeAdapter(Round)
_parsed = lru_cache(maxsize=16)(_ROUND.validate_json)
"""Checking a round's tasks takes longer than fitting the scale to their results."""

DEFAULT = "main"

Place = tuple[int, int]
"""An entry's index in its round, and one of its trials."""


@dataclass(frozen=True)
class Sitting:
    """One model at one round, on the farm's own virtual phones or on registered ones."""

    scope: str
    bench: str
    round: int
    model: str
    simulated: bool


def checked(name: str) -> str:
    if not re.fullmatch(NAME, name):
        raise InputError(f"{name!r} cannot name a benchmark; use letters, digits, dots and dashes")
    return name


class Benches:
    """Rows are only added. A go is a group of one episode; a trial has another if the rig spoils it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._inside = json.dumps(f"{database.path.parent}/").removesuffix('"')

    def names(self) -> list[str]:
        return [name for (name,) in self._database.run("SELECT name FROM benches ORDER BY rowid")]

    def meant(self, name: str | None) -> str:
        """With no name, the only benchmark, or else `main`. It need not exist."""
        names = self.names()
        if name is None and len(names) > 1 and DEFAULT not in names:
            raise InputError(f"There are several benchmarks; name one with --bench: {', '.join(names)}")
        return checked(name) if name else (names[0] if len(names) == 1 else DEFAULT)

    def numbers(self, name: str) -> list[int]:
        rows = self._database.run("SELECT number FROM bench_rounds WHERE bench = ? ORDER BY 1", name)
        return [number for (number,) in rows]

    def named(self, name: str | None) -> str:
        """As `meant`, but raises InputError if there is no such benchmark."""
        if (name := self.meant(name)) not in (names := self.names()):
            cure = suggest(name, names) if names else "`flywheel bench run` makes it"
            raise InputError(f"There is no benchmark {name!r}; {cure}")
        return name

    def numbered(self, name: str, number: int | None) -> int:
        """With no number, the newest round's. Raises InputError if there is no such round."""
        if number not in (None, *(numbers := self.numbers(self.named(name)))):
            raise InputError(f"{name} has no round {number}; choose from {', '.join(map(str, numbers))}")
        return number or numbers[-1]

    def round(self, name: str | None, number: int | None = None) -> Round:
        name, select = self.named(name), "SELECT record FROM bench_rounds WHERE bench = ? AND number = ?"
        return _parsed(self._database.value(select, name, self.numbered(name, number)))

    def add(self, round_: Round, settings: dict[str, Any]) -> None:
        """`settings` are those that it was made with, which stand for the benchmark's from now on."""
        run, record = self._database.run, _ROUND.dump_json(round_, exclude_defaults=True).decode()
        with self._database.transaction():
            upsert = "INSERT INTO benches VALUES (?1, ?2) ON CONFLICT DO UPDATE SET settings = ?2"
            run(upsert, round_.bench, json.dumps(settings).replace(self._inside, _INSIDE))
            run("INSERT INTO bench_rounds VALUES (?, ?, ?)", round_.bench, round_.number, record)
            for instance in instances_in(entry.task for entry in round_.entries):
                run("INSERT OR IGNORE INTO bench_instances VALUES (?)", instance)

    def settings(self, name: str) -> dict[str, Any]:
        stored = self._database.value("SELECT settings FROM benches WHERE name = ?", name) or "{}"
        return dict(json.loads(stored.replace(_INSIDE, self._inside)))

    def reserved(self) -> frozenset[str]:
        """Each `Task.instance` that any round holds or was made from. They are never trained on."""
        return frozenset(one for (one,) in self._database.run("SELECT instance FROM bench_instances"))

    def model_name(self, name: str, mark: str) -> str:
        """Other weights or settings under a name that is taken get a name of their own."""
        self._database.run("INSERT OR IGNORE INTO bench_models VALUES (?, ?)", name, mark)
        same = self._database.value("SELECT mark = ? FROM bench_models WHERE name = ?", mark, name)
        return name if same else f"{name}@{mark[:6]}"

    def begin(self, sitting: Sitting) -> Sitting:
        """If that model has sat that round on such phones before, it is that sitting, under its own scope."""
        which = (sitting.bench, sitting.round, sitting.model, sitting.simulated)
        self._database.run("INSERT OR IGNORE INTO sittings VALUES (?, ?, ?, ?, ?)", sitting.scope, *which)
        select = "SELECT scope FROM sittings WHERE (bench, round, model, simulated) = (?, ?, ?, ?)"
        return Sitting(self._database.value(select, *which), *which)

    def sittings(self, name: str) -> list[Sitting]:
        rows = self._database.run("SELECT * FROM sittings WHERE bench = ? ORDER BY round, rowid", name)
        return [
            Sitting(scope, name, number, model, bool(virtual)) for scope, _, number, model, virtual in rows
        ]

    def newest_verdict(self, name: str, number: int | None = None) -> int | None:
        """It changes with any result of that round, or of any."""
        select = f"SELECT max(id) FROM verdicts WHERE {under('episode')}"
        scopes = [sitting.scope for sitting in self.sittings(name) if number in (None, sitting.round)]
        return max((self._database.value(select, scope) or 0 for scope in scopes), default=None)

    def goes(self, scope: str) -> list[Place]:
        """The trial of each, in the order of their numbers."""
        return self._database.run(
            "SELECT entry, trial FROM goes WHERE scope = ? ORDER BY number", scope
        ).fetchall()

    def add_goes(self, scope: str, places: Iterable[Place]) -> None:
        with self._database.transaction():
            for number, place in enumerate(places, len(self.goes(scope))):
                self._database.run("INSERT INTO goes VALUES (?, ?, ?, ?)", scope, number, *place)
