"""Looks up stored episodes."""

from dataclasses import dataclass

from anomaly_taxonomy.assess import Assessment
from anomaly_taxonomy.taxonomy import causes
from device_farm.errors import InputError
from device_farm.store.database import under
from device_farm.yaml_files import suggest
from flywheel.workspace import Workspace


@dataclass(frozen=True)
class EpisodeSummary:
    key: str
    instruction: str
    split: str
    device: str
    steps: int
    outcome: str
    cause: str | None


def list_episodes(
    workspace: Workspace, scope: str | None = None, *, cause: str | None = None, limit: int | None = None
) -> list[EpisodeSummary]:
    """The newest first. A scope is the start of a key, up to a slash."""
    if cause is not None and cause not in causes():
        raise InputError(f"{cause!r} is not a cause; {suggest(cause, list(causes()))}")
    rows = workspace.database.run(
        "SELECT key, instruction, split, device, steps, outcome, cause FROM episodes AS e "
        "JOIN standing_verdicts AS v ON v.episode = key LEFT JOIN diagnoses AS d ON d.verdict = v.id "
        f"WHERE (?1 IS NULL OR {under('key')}) AND (?2 IS NULL OR cause = ?2) ORDER BY e.id DESC LIMIT ?3",
        *(scope and scope.strip("/"), cause, limit or -1),
    )
    return [EpisodeSummary(*row) for row in rows]


def get_episode(workspace: Workspace, key: str) -> Assessment:
    """With its verdict, diagnosis and samples, and without its screenshots."""
    episode = workspace.episodes.get(key)
    if episode is None:
        raise InputError(f"There is no episode {key}; `flywheel episodes list` gives their keys")
    return workspace.ledger.of(episode)
