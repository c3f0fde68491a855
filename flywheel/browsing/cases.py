"""All that is on record about one episode: its assessments, its samples, and what became of them."""

from dataclasses import dataclass

from anomaly_taxonomy.assess import Assessment
from anomaly_taxonomy.ledger import Entry, Replayed
from anomaly_taxonomy.records import Sample
from flywheel.browsing.browse import get_episode
from flywheel.learning.lineage import Use
from flywheel.workspace import Workspace


@dataclass(frozen=True)
class Traced:
    id: str
    sample: Sample
    withdrawn: bool
    """A later entry does not give it."""
    replayed: Replayed | None
    used_by: list[Use]


@dataclass(frozen=True)
class Case:
    standing: Assessment
    entries: list[Entry]
    """The oldest first. The last one stands."""
    samples: list[Traced]
    """The standing ones, and withdrawn ones that a checkpoint has used or that were asked for."""


def get_case(workspace: Workspace, name: str) -> Case:
    """From an episode's key, or the id of one of its samples."""
    ledger = workspace.ledger
    standing = get_episode(workspace, ledger.episode_of(name) or name)
    entries, current = ledger.entries(standing.episode.key), {sample.id for sample in standing.samples}
    ever = {s.id: s for entry in entries for s in ledger.of(standing.episode, entry.number).samples}
    traced = (
        Traced(id_, sample, id_ not in current, ledger.proof(sample), workspace.lineage.uses(sample))
        for id_, sample in ever.items()
    )
    return Case(standing, entries, [t for t in traced if not t.withdrawn or t.used_by or t.id == name])
