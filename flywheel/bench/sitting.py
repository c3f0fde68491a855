"""A model sits a round. What an earlier command finished is not played again."""

import logging
from collections.abc import Iterator

from anomaly_taxonomy.assess import Assessment
from device_farm.episodes.records import SPOILED, Policy
from device_farm.errors import InputError
from device_farm.fleet.work import retry_of
from device_farm.tasks.task import Task
from flywheel.bench.portable import thaw
from flywheel.bench.results import attempts_in
from flywheel.bench.rounds import Round
from flywheel.bench.store import Sitting
from flywheel.browsing.browse import stored_episode
from flywheel.collecting.collect import Collector
from flywheel.workspace import Workspace

log = logging.getLogger(__name__)

CODE = "round-code"
"""The folder of a workspace into which its rounds' Python is written."""


def due(workspace: Workspace, sitting: Sitting, round_: Round, trials: int) -> dict[int, int]:
    """The goes still to play, by number, with their entries. Every task has one trial before any has two.

    A trial whose attempts were all spoiled gets a new go, unless something irreversible may have happened.
    """
    store, attempts = workspace.benches, attempts_in(workspace, sitting)
    newest = {place: go for go, place in enumerate(store.goes(sitting.scope))}
    wanted, new = [], []
    for place in ((at, trial) for trial in range(trials) for at in range(len(round_.entries))):
        made = attempts.get(place, [])
        if any(attempt.outcome not in SPOILED and not attempt.pending for attempt in made):
            continue
        if made and made[-1].go == newest[place] and made[-1].outcome in SPOILED:
            if (episode := stored_episode(workspace, made[-1].key)).irreversible:
                continue
            if not retry_of(episode):
                del newest[place]
        wanted.append(place)
        if place not in newest:
            new.append(place)
    store.add_goes(sitting.scope, new)
    newest = {place: go for go, place in enumerate(store.goes(sitting.scope))}
    return {newest[place]: place[0] for place in wanted}


def sit(
    collector: Collector, sitting: Sitting, round_: Round, goes: dict[int, int], policy: Policy
) -> Iterator[Assessment]:
    """Yields each go's last attempt as it ends. Raises Stopped once the budget is spent."""
    folder = collector.workspace.folder / CODE
    tasks = [thaw(entry.task, round_.code, folder) for entry in round_.entries]
    goes = _with_a_phone(collector, tasks, goes)
    if lacks := list(filter(None, map(collector.assessors.panel.lacks, tasks))):
        log.warning("%d tasks will wait for a person to judge them. For one, %s.", len(lacks), lacks[0])
    groups = ((go, tasks[at], policy) for go, at in goes.items())
    collector.progress(sitting.scope, 0, len(goes))
    for done, played in enumerate(collector.singly(sitting.scope, groups), 1):
        collector.progress(sitting.scope, done, len(goes))
        yield played


def _with_a_phone(collector: Collector, tasks: list[Task], goes: dict[int, int]) -> dict[int, int]:
    """The others stay due. Raises InputError if no phone can take any."""
    misfits = {at: why for at in dict.fromkeys(goes.values()) if (why := collector.misfit(tasks[at]))}
    takeable = {go: at for go, at in goes.items() if at not in misfits}
    if first := next(iter(misfits.values()), None):
        if not takeable:
            raise InputError(first)
        log.warning("%d of %d tasks are left out until a phone fits. %s", len(misfits), len(tasks), first)
    return takeable
