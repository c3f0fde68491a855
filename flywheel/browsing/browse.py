"""Looks up stored episodes."""

import gc
from itertools import repeat
from typing import NamedTuple

from anomaly_taxonomy.assess import Assessment
from device_farm.episodes.records import Episode
from device_farm.errors import InputError
from flywheel.browsing.filters import Filters
from flywheel.workspace import Workspace

_MOST_ROWS = 2**63 - 1


class EpisodeSummary(NamedTuple):
    """A tuple, because a list may have a hundred thousand."""

    key: str
    instruction: str
    split: str
    device: str
    steps: int
    outcome: str
    cause: str | None


def list_episodes(
    workspace: Workspace,
    scope: str | None = None,
    *,
    cause: str | None = None,
    outcome: str | None = None,
    device: str | None = None,
    split: str | None = None,
    template: str | None = None,
    app: str | None = None,
    policy: str | None = None,
    search: str | None = None,
    limit: int | None = None,
) -> list[EpisodeSummary]:
    """Those that pass every filter, the newest first. `Filters` says what each means."""
    filters = Filters(scope, cause, outcome, device, split, template, app, policy, search=search)
    where, values = filters.sql(workspace)
    rows = workspace.database.run(
        f"SELECT {', '.join(EpisodeSummary._fields)} FROM episodes JOIN standings USING (id) "
        f"WHERE {where} ORDER BY id DESC LIMIT ?",
        *(*values, min(limit or _MOST_ROWS, _MOST_ROWS)),
    )
    # The rows hold no cycles, and looking for some every few hundred takes a third of the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return list(map(tuple.__new__, repeat(EpisodeSummary), rows))  # `_make`, less a call for each row.
    finally:
        if collecting:
            gc.enable()


def get_episode(workspace: Workspace, key: str) -> Assessment:
    """With its verdict, diagnosis and samples, and without its screenshots."""
    return workspace.ledger.of(stored_episode(workspace, key))


def passes_in_group(workspace: Workspace, episode: Episode) -> list[Episode]:
    """Those of its task, with their screenshots. It is among them if it passed."""
    passed, group, instance = "outcome = 'pass' AND instance = ?2", episode.job.group, episode.task.instance
    keys = workspace.ledger.select("key", None, group, passed, "ORDER BY key", instance)
    return [stored_episode(workspace, key, screenshots=True) for (key,) in keys]


def stored_episode(workspace: Workspace, key: str, *, screenshots: bool = False) -> Episode:
    episode = workspace.episodes.get(key, screenshots=screenshots)
    if episode is None:
        raise InputError(f"There is no episode {key}; `flywheel episodes list` gives their keys")
    return episode
