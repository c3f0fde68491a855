"""Says which episodes are wanted, and turns that into SQL."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import get_args

from anomaly_taxonomy.records import IDLE, PERSON, REPLAY, Outcome
from anomaly_taxonomy.taxonomy import causes
from device_farm.errors import InputError
from device_farm.store.database import under
from device_farm.store.words import query
from device_farm.tasks.task import Split
from device_farm.yaml_files import suggest
from flywheel.workspace import Workspace

SOURCES = ("rule", "sibling", "model", PERSON)
ATTEMPTS = f"actor NOT IN ('{REPLAY}', '{IDLE}')"
"""Leaves out the episodes that only prove a correction or a task. Their failures are nobody's."""
REVIEWS = {"unreviewed": f"judge != '{PERSON}'", "doubtful": "doubtful", "reviewed": f"judge = '{PERSON}'"}

_LONGEST_SEARCH = 500
# Here and below, a plus keeps SQLite off an index whose rows it would have to sort.
_FOUND = (
    "(+id IN (SELECT rowid FROM episode_words WHERE words MATCH ?2) "
    "OR verdict IN (SELECT rowid FROM evidence_words WHERE words MATCH ?2))"
)


@dataclass(frozen=True)
class Filters:
    """One that is None or empty lets all pass."""

    scope: str | None = None
    """The start of a key, up to a slash."""
    cause: str | None = None
    outcome: str | None = None
    device: str | None = None
    """A hardware id, or a registered phone's address."""
    split: str | None = None
    template: str | None = None
    app: str | None = None
    """The one that was in front most often."""
    policy: str | None = None
    """Who took the first step."""
    source: str | None = None
    """Who named the cause."""
    review: str | None = None
    search: str | None = None
    """Words that are all in the instruction and the screens, or all in the evidence."""

    def __post_init__(self) -> None:
        require_known("a cause", self.cause or None, causes())
        require_known("an outcome", self.outcome or None, get_args(Outcome))
        require_known("a split", self.split or None, get_args(Split))
        require_known("a source", self.source or None, SOURCES)
        require_known("a state of review", self.review or None, REVIEWS)
        if len(self.search or "") > _LONGEST_SEARCH:
            raise InputError(f"A search has {_LONGEST_SEARCH} characters at most; try a few of its words")

    def sql(self, workspace: Workspace, *, proofs: bool = True) -> tuple[str, list[object]]:
        """A condition on `episodes JOIN standings`, and its values."""
        phones = workspace.devices.all() if self.device else ()
        equal = {
            "cause": self.cause,
            "outcome": self.outcome,
            "diagnosed_by": self.source,
            "device": next((p.info.hardware_id for p in phones if p.name == self.device), self.device),
            "split": self.split,
            "template": self.template,
            "app": self.app,
            "actor": self.policy,
        }
        given = {column: value for column, value in equal.items() if value}
        scope, words = (self.scope or "").strip("/"), query(self.search or "")
        tests = [
            REVIEWS.get(self.review or ""),
            _FOUND if words else "?2 = ''",
            *(f"{column} = ?{number}" for number, column in enumerate(given, 3)),
            scope and under("+key"),
            None if proofs else ATTEMPTS,
        ]
        return " AND ".join(filter(None, tests)), [scope, words, *given.values()]


def require_known(kind: str, name: str | None, known: Collection[str]) -> None:
    if name is not None and name not in known:
        raise InputError(f"{name!r} is not {kind}; {suggest(name, list(known))}")
