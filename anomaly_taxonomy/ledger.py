"""Stored verdicts, diagnoses and samples. Rows are only appended; an episode's newest verdict stands."""

import time
from collections import Counter
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from anomaly_taxonomy.assess import Assessment
from anomaly_taxonomy.curation import likeness
from anomaly_taxonomy.records import PERSON, Diagnosis, Proof, Sample, Verdict
from anomaly_taxonomy.siblings import SIBLING
from device_farm.episodes.records import Episode
from device_farm.store.database import Database, under
from device_farm.store.words import indexed, word_index

MIGRATIONS = [
    [
        """CREATE TABLE verdicts (
            id INTEGER PRIMARY KEY, episode TEXT NOT NULL REFERENCES episodes (key),
            outcome TEXT NOT NULL, record TEXT NOT NULL, pending INTEGER NOT NULL,
            reviewer TEXT NOT NULL, at REAL NOT NULL, restores INTEGER REFERENCES verdicts (id))""",
        """CREATE TABLE diagnoses (
            verdict INTEGER PRIMARY KEY REFERENCES verdicts (id),
            cause TEXT NOT NULL, record TEXT NOT NULL)""",
        """CREATE TABLE samples (
            id INTEGER PRIMARY KEY, verdict INTEGER NOT NULL REFERENCES verdicts (id), name TEXT NOT NULL,
            kind TEXT NOT NULL, source TEXT NOT NULL, cause TEXT, likeness TEXT NOT NULL,
            record TEXT NOT NULL)""",
        "CREATE INDEX verdicts_by_episode ON verdicts (episode)",
        "CREATE INDEX samples_by_verdict ON samples (verdict)",
        "CREATE INDEX samples_by_name ON samples (name)",
        # Each episode's newest verdict, in the order of `episodes`, so that a list reads both in one pass.
        """CREATE TABLE standings (
            id INTEGER PRIMARY KEY REFERENCES episodes (id),
            verdict INTEGER NOT NULL REFERENCES verdicts (id), outcome TEXT NOT NULL, cause TEXT,
            judge TEXT NOT NULL, pending INTEGER NOT NULL, doubtful INTEGER NOT NULL,
            planned TEXT, device_kind TEXT NOT NULL, instance TEXT NOT NULL, diagnosed_by TEXT)""",
        "CREATE INDEX standings_by_cause ON standings (cause) WHERE cause NOT NULL",
        "CREATE INDEX standings_undetermined ON standings (outcome) WHERE outcome = 'undetermined'",
        word_index("evidence_words"),
        """CREATE TABLE proofs (
            sample TEXT PRIMARY KEY, proof TEXT NOT NULL, reason TEXT NOT NULL,
            replay TEXT NOT NULL REFERENCES episodes (key))""",
    ]
]
_VERDICT, _DIAGNOSIS, _SAMPLE = TypeAdapter(Verdict), TypeAdapter(Diagnosis), TypeAdapter(Sample)

REFUTED = (
    "SELECT verdict FROM proofs JOIN samples ON name = sample "
    f"WHERE proof = 'refuted' AND source != '{PERSON}'"
)
"""SQL for the verdicts whose correction a replay has refuted. That puts all their samples in doubt."""


@dataclass(frozen=True)
class Entry:
    """One of the assessments that an episode has had."""

    number: int
    verdict: Verdict
    diagnosis: Diagnosis | None
    pending: bool
    reviewer: str
    """The person who made it, or who brought it back."""
    at: float
    restores: int | None
    """The earlier entry that it brings back."""


@dataclass(frozen=True)
class Replayed:
    proof: Proof
    reason: str
    replay: str
    """The key of the episode that tried it."""


class Ledger:
    """A `scope` is the start of some episodes' keys, such as a run's name."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, assessment: Assessment, reviewer: str = "", restores: int | None = None) -> bool:
        """Call it inside a transaction. It overrules any earlier verdict, and withdraws its samples.

        False, with nothing added, if a person's verdict stands and this is not another.
        """
        run, episode = self._database.run, assessment.episode
        verdict, diagnosis, task = assessment.verdict, assessment.diagnosis, episode.task
        if not reviewer and verdict.judge != PERSON and self._standing("judge", episode.key) == PERSON:
            return False
        if reviewer and verdict.outcome != "pass" and self._standing("outcome", episode.key) == "pass":
            self._withdraw_siblings_lessons(episode.job.group)
        row = run(
            "INSERT INTO verdicts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            *(episode.key, verdict.outcome, _json(_VERDICT, verdict), assessment.pending),
            *(reviewer, time.time(), restores),
        ).lastrowid
        if diagnosis:
            run("INSERT INTO diagnoses VALUES (?, ?, ?)", row, diagnosis.cause, _json(_DIAGNOSIS, diagnosis))
            words = indexed([diagnosis.evidence, verdict.reason])
            run("INSERT INTO evidence_words (rowid, words) VALUES (?, ?)", row, words)
        for sample in assessment.samples:
            run(
                "INSERT INTO samples VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                *(row, sample.id, sample.kind, sample.source, sample.cause),
                *(likeness(sample, episode), _json(_SAMPLE, sample)),
            )
        run(
            "INSERT OR REPLACE INTO standings SELECT id, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? "
            "FROM episodes WHERE key = ?",
            *(row, verdict.outcome, diagnosis and diagnosis.cause, verdict.judge, assessment.pending),
            bool(diagnosis and diagnosis.doubtful),
            *(
                task.plans[0].cause if task.plans else task.hand_off,
                episode.device_kind,
                task.instance,
                diagnosis and diagnosis.source,
                episode.key,
            ),
        )
        return True

    def of(self, episode: Episode, number: int | None = None) -> Assessment:
        """The standing assessment, or the entry of that number."""
        entry = next(e for e in reversed(self.entries(episode.key)) if number in (None, e.number))
        rows = self._database.run("SELECT record FROM samples WHERE verdict = ? ORDER BY id", entry.number)
        samples = tuple(_SAMPLE.validate_json(record) for (record,) in rows)
        return Assessment(episode, entry.verdict, entry.diagnosis, samples, entry.pending)

    def entries(self, key: str) -> list[Entry]:
        """The oldest first. Each replaced the one before."""
        rows = self._database.run(
            "SELECT v.id, v.record, d.record, pending, reviewer, at, restores FROM verdicts AS v "
            "LEFT JOIN diagnoses AS d ON d.verdict = v.id WHERE episode = ? ORDER BY v.id",
            key,
        )
        return [
            Entry(n, _VERDICT.validate_json(v), d and _DIAGNOSIS.validate_json(d), bool(pending), *rest)
            for n, v, d, pending, *rest in rows
        ]

    def samples(self, scope: str | None = None, where: str = "true") -> list[Sample]:
        """The standing ones, in an order that does not depend on which phone finished first."""
        return [sample for sample, _ in self.samples_and_likenesses(scope, where)]

    def samples_and_likenesses(self, scope: str | None, where: str = "true") -> list[tuple[Sample, str]]:
        rows = self.select("samples.record, likeness", "samples", scope, where, "ORDER BY key, samples.id")
        return [(_SAMPLE.validate_json(record), like) for record, like in rows]

    def episode_of(self, sample: str) -> str | None:
        """The key behind a sample's id, even if the sample has been withdrawn."""
        key: str | None = self._database.value(
            "SELECT episode FROM samples JOIN verdicts ON verdicts.id = verdict WHERE name = ?", sample
        )
        return key

    def judged_since(self, mark: int) -> list[tuple[int, str]]:
        """The mark and the episode of each later verdict, in order. Only their samples have changed."""
        return self._database.run(
            "SELECT id, episode FROM verdicts WHERE id > ? ORDER BY id", mark
        ).fetchall()

    def add_proof(self, sample: Sample, replayed: Replayed) -> None:
        values = sample.id, replayed.proof, replayed.reason, replayed.replay
        self._database.run("INSERT OR IGNORE INTO proofs VALUES (?, ?, ?, ?)", *values)

    def proof(self, sample: Sample) -> Replayed | None:
        rows = self._database.run("SELECT proof, reason, replay FROM proofs WHERE sample = ?", sample.id)
        return next((Replayed(*row) for row in rows), None)

    def refuted(self) -> set[str]:
        """The episodes whose samples are not trained on."""
        rows = self._database.run(
            f"SELECT episode FROM verdicts AS v WHERE id IN ({REFUTED}) "
            "AND id = (SELECT max(id) FROM verdicts WHERE episode = v.episode)"
        )
        return {key for (key,) in rows}

    def sample_counts(self, scope: str | None = None) -> Counter[str]:
        """By kind."""
        return Counter(dict(self.select("kind, count(*)", "samples", scope, tail="GROUP BY 1")))

    def cause_counts(self, scope: str | None = None) -> Counter[str]:
        return Counter(dict(self.select("cause, count(*)", None, scope, "cause NOT NULL", "GROUP BY 1")))

    def screens_sampled(self, key: str) -> int:
        """How many of an episode's screens, from the first, its standing samples show."""
        [(last,)] = self.select("max(json_extract(samples.record, '$.step'))", "samples", key)
        return 0 if last is None else int(last) + 1

    def labelled(self, key: str) -> bool:
        """Whether a person gave the episode a verdict or a cause, even one overruled since."""
        return any(PERSON in (e.verdict.judge, e.diagnosis and e.diagnosis.source) for e in self.entries(key))

    def select(
        self,
        columns: str,
        table: str | None,
        scope: str | None,
        where: str = "true",
        tail: str = "",
        *values: object,
    ) -> list[Any]:
        """Rows of the episodes, their standings, and what `table` holds for their standing verdicts.

        `values` are ?2 and on.
        """
        scope = scope.strip("/") if scope else None
        joined = f"JOIN {table} USING (verdict)" if table else ""
        within = "?1 IS NULL" if scope is None else under("key")
        return self._database.run(
            f"SELECT {columns} FROM episodes JOIN standings USING (id) {joined} "
            f"WHERE {within} AND {where} {tail}",
            scope,
            *values,
        ).fetchall()

    def _withdraw_siblings_lessons(self, group: str) -> None:
        """They may be from a false pass. Those failures keep their verdicts, and wait to be diagnosed."""
        run = self._database.run
        taught = f"SELECT 1 FROM samples WHERE verdict = standings.verdict AND source = '{SIBLING}'"
        where = f"judge != '{PERSON}' AND (diagnosed_by = '{SIBLING}' OR EXISTS ({taught}))"
        for episode, verdict in self.select("id, verdict", None, group, where):
            again = "SELECT NULL, episode, outcome, record, true, '', ?, NULL FROM verdicts WHERE id = ?"
            run(
                "UPDATE standings SET verdict = ?, pending = true, cause = NULL, doubtful = false, "
                "diagnosed_by = NULL WHERE id = ?",
                *(run(f"INSERT INTO verdicts {again}", time.time(), verdict).lastrowid, episode),
            )

    def _standing(self, column: str, key: str) -> Any:
        return self._database.value(
            f"SELECT {column} FROM episodes JOIN standings USING (id) WHERE key = ?", key
        )


def _json(adapter: TypeAdapter[Any], record: object) -> str:
    return adapter.dump_json(record, exclude_defaults=True).decode()
