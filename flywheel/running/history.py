"""What each run has finished: its turns, and which checkpoint is its best."""

import json
import time
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from device_farm.errors import InputError
from device_farm.store.database import Database

MIGRATIONS = [
    [
        "CREATE TABLE runs (name TEXT PRIMARY KEY, fingerprint TEXT NOT NULL, config TEXT NOT NULL)",
        """CREATE TABLE turns (
            run TEXT NOT NULL REFERENCES runs (name), turn INTEGER NOT NULL, start TEXT, record TEXT,
            PRIMARY KEY (run, turn))""",
        """CREATE TABLE promotions (
            id INTEGER PRIMARY KEY, run TEXT NOT NULL REFERENCES runs (name), model TEXT NOT NULL,
            reason TEXT NOT NULL, at REAL NOT NULL)""",
    ]
]


@dataclass(frozen=True)
class Turn:
    """Shares run from 0 to 1, and are None where no task was scored. Scores are those of `best`."""

    turn: int
    candidate: str
    """The checkpoint that this turn trained or took untouched, as a path below the workspace's `runs`."""
    promoted: bool
    promotion: str
    """Why, or why not."""
    best: str
    held_out_success: float | None
    held_out_tasks: int
    held_out_anomalous_tasks: int
    held_out_unscored: int
    """Tasks left out of the score, after faults of the rig or interruptions."""
    clean_success: float | None
    anomalous_success: float | None
    unseen_wording_success: float | None
    unseen_template_success: float | None
    causes: dict[str, int]
    """Of this turn's failed training episodes."""
    samples: dict[str, int]
    """Derived this turn, by kind."""
    phone_steps: int
    """Spent on training episodes."""
    updates: int
    round: int
    round_difficulty: float | None
    round_success: float | None
    retired: int


class Promotion(NamedTuple):
    model: str
    reason: str
    at: float


_TURN = TypeAdapter(Turn)
_BEGUN = "EXISTS (SELECT 1 FROM turns WHERE run = ?1)"
"""A run that its first checks stopped has made nothing, so its settings may still be mended."""


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin_run(self, run: str, fingerprint: str, config: str) -> None:
        self._database.run(
            "INSERT INTO runs VALUES (?1, ?2, ?3) "
            f"ON CONFLICT (name) DO UPDATE SET fingerprint = ?2, config = ?3 WHERE NOT {_BEGUN}",
            *(run, fingerprint, config),
        )
        self.require_same(run, fingerprint)

    def require_same(self, run: str, fingerprint: str) -> None:
        """Raises InputError if a run of this name began with another fingerprint."""
        query = f"SELECT fingerprint != ?2 FROM runs WHERE name = ?1 AND {_BEGUN}"
        if self._database.value(query, run, fingerprint):
            raise InputError(
                f"The run {run} began with other settings or tasks; restore them, or choose another name"
            )

    def runs(self) -> list[str]:
        return [name for (name,) in self._database.run("SELECT name FROM runs ORDER BY rowid")]

    def settings(self, run: str) -> dict[str, Any]:
        """Those that it began with."""
        return dict(json.loads(self._database.value("SELECT config FROM runs WHERE name = ?", run) or "{}"))

    def begin_turn(self, run: str, turn: int) -> str | None:
        """The checkpoint that the turn starts from: the best when it first began."""
        self._database.run("INSERT OR IGNORE INTO turns VALUES (?, ?, ?, NULL)", run, turn, self.best(run))
        start: str | None = self._database.value(
            "SELECT start FROM turns WHERE run = ? AND turn = ?", run, turn
        )
        return start

    def end_turn(self, run: str, turn: Turn) -> None:
        with self._database.transaction():
            record = _TURN.dump_json(turn).decode()
            self._database.run(
                "UPDATE turns SET record = ? WHERE run = ? AND turn = ?", record, run, turn.turn
            )
            if turn.promoted:
                self.promote(run, turn.candidate, turn.promotion)

    def turns(self, run: str) -> list[Turn]:
        rows = self._database.run(
            "SELECT record FROM turns WHERE run = ? AND record NOT NULL ORDER BY turn", run
        )
        return [_TURN.validate_json(record) for (record,) in rows]

    def promote(self, run: str, model: str, reason: str) -> None:
        self._database.run(
            "INSERT INTO promotions VALUES (NULL, ?, ?, ?, ?)", run, model, reason, time.time()
        )

    def promotions(self, run: str) -> list[Promotion]:
        """The oldest first. The last made its best."""
        rows = self._database.run("SELECT model, reason, at FROM promotions WHERE run = ? ORDER BY id", run)
        return [Promotion(*row) for row in rows]

    def best(self, run: str) -> str | None:
        model: str | None = self._database.value(
            "SELECT model FROM promotions WHERE run = ? ORDER BY id DESC", run
        )
        return model
