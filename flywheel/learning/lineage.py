"""What each checkpoint started from, and what it was trained on."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from anomaly_taxonomy.records import PERSON, Sample
from device_farm.store.database import Database

MIGRATIONS = [
    [
        """CREATE TABLE trainings (
            id INTEGER PRIMARY KEY, checkpoint TEXT NOT NULL, start TEXT NOT NULL, stage TEXT NOT NULL,
            finished INTEGER NOT NULL)""",
        """CREATE TABLE uses (
            training INTEGER NOT NULL REFERENCES trainings (id) ON DELETE CASCADE,
            sample TEXT NOT NULL, times INTEGER NOT NULL, PRIMARY KEY (training, sample)) WITHOUT ROWID""",
        "CREATE INDEX uses_by_sample ON uses (sample)",
        """CREATE TABLE portions (
            training INTEGER NOT NULL REFERENCES trainings (id) ON DELETE CASCADE,
            kind TEXT NOT NULL, cause TEXT, number INTEGER NOT NULL, by_person INTEGER NOT NULL)""",
    ]
]

StageName = Literal["cpt", "sft", "step-rl", "agentic-rl"]


class Use(NamedTuple):
    checkpoint: str
    times: int


class Portion(NamedTuple):
    """The distinct samples of one kind and cause. For agentic RL, the scored episodes of one outcome."""

    kind: str
    cause: str | None
    number: int
    by_person: int = 0


@dataclass(frozen=True)
class Training:
    checkpoint: str
    start: str
    stage: StageName
    portions: list[Portion]
    """The largest first."""

    @property
    def unit(self) -> str:
        return {"cpt": "exercises", "agentic-rl": "episodes"}.get(self.stage, "samples")

    @property
    def number(self) -> int:
        return sum(portion.number for portion in self.portions)

    @property
    def by_person(self) -> int:
        return sum(portion.by_person for portion in self.portions)


class Lineage:
    def __init__(self, database: Database) -> None:
        self._database = database

    def begin(self, checkpoint: str, start: str, stage: StageName, drawn: Iterable[Sample] = ()) -> None:
        """Before training, so that no kill can leave a checkpoint without its samples."""
        run, times, people = self._database.run, Counter(drawn), defaultdict(list)
        with self._database.transaction():
            run("DELETE FROM trainings WHERE checkpoint = ? AND NOT finished", checkpoint)
            row = run("INSERT INTO trainings VALUES (NULL, ?, ?, ?, false)", checkpoint, start, stage)
            for sample in times:
                run("INSERT OR IGNORE INTO uses VALUES (?, ?, ?)", row.lastrowid, sample.id, times[sample])
                people[sample.kind, sample.cause].append(sample.source == PERSON)
            self._add(checkpoint, (Portion(*group, len(each), sum(each)) for group, each in people.items()))

    def count(self, checkpoint: str, portions: Iterable[Portion]) -> None:
        """For a stage that learns from other things than samples. Call it between `begin` and `finish`."""
        with self._database.transaction():
            self._add(checkpoint, portions)

    def finish(self, checkpoint: str) -> None:
        self._database.run("UPDATE trainings SET finished = true WHERE checkpoint = ?", checkpoint)

    def uses(self, sample: Sample) -> list[Use]:
        rows = self._database.run(
            "SELECT checkpoint, times FROM uses JOIN trainings ON id = training "
            "WHERE sample = ? AND finished ORDER BY id",
            sample.id,
        )
        return [Use(*row) for row in rows]

    def checkpoints(self) -> list[str]:
        rows = self._database.run("SELECT DISTINCT checkpoint FROM trainings WHERE finished ORDER BY id")
        return [name for (name,) in rows]

    def of(self, checkpoint: str) -> list[Training]:
        """The stages that led to it, the first first. Empty, if it was not trained here."""
        found, before = list[Training](), float("inf")
        # A folder may be deleted and its name used again, so each step goes back in time.
        while row := self._database.run(
            "SELECT id, start, stage FROM trainings WHERE checkpoint = ? AND finished AND id < ? "
            "ORDER BY id DESC LIMIT 1",
            *(checkpoint, before),
        ).fetchone():
            before, start, stage = row
            rows = self._database.run(
                "SELECT * FROM portions WHERE training = ? ORDER BY number DESC", before
            )
            found.append(Training(checkpoint, start, stage, [Portion(*rest) for _, *rest in rows]))
            checkpoint = start
        return found[::-1]

    def _add(self, checkpoint: str, portions: Iterable[Portion]) -> None:
        run, unfinished = self._database.run, "FROM trainings WHERE checkpoint = ? AND NOT finished"
        run(f"DELETE FROM portions WHERE training IN (SELECT id {unfinished})", checkpoint)
        for portion in portions:
            run(f"INSERT INTO portions SELECT id, ?, ?, ?, ? {unfinished}", *portion, checkpoint)
