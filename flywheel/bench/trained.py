"""Whether a task is one that a model may train on, or has trained on in this workspace."""

import logging
from collections.abc import Sequence
from functools import cache, cached_property

from device_farm.tasks.leaks import Leaks, bare
from device_farm.tasks.task import Task
from device_farm.tasks.template import Template
from flywheel.bench.harden.parts import is_proposed, parts_of
from flywheel.bench.harden.words import places, stated
from flywheel.bench.rounds import Round
from flywheel.browsing.browse import stored_episode
from flywheel.workspace import Workspace

log = logging.getLogger(__name__)


class Trained:
    """Today's templates cannot tell of one that was renamed or edited; the stored episodes can."""

    def __init__(self, workspace: Workspace, templates: Sequence[Template]) -> None:
        self._workspace = workspace
        self._leaks = Leaks(templates)
        self._task = cache(lambda key: stored_episode(workspace, key).task)

    def leak(self, task: Task) -> str:
        """Why it may not be in a benchmark. Empty if it may."""
        if task.split != "benchmark":
            return f"it is of the {task.split} split"
        return next(filter(None, map(self._of_part, parts_of(task))), "")

    def _of_part(self, part: Task) -> str:
        original, words = self._leaks.original(part), bare(part.instruction)
        if why := self._leaks.of(original) or (
            is_proposed(part) and self._leaks.of_wording(part.instruction)
        ):
            return why
        params = stated(original.model_copy(update={"extras": {}}))
        needles = list(map(bare, params))
        for instruction, plain, key in self._instructions:
            if plain == words and (is_proposed(part) or not original.checks):
                return f"its instruction was trained on, in {key}"
            # Only a likely episode is read: one that states the same parameters.
            likely = (
                params and all(n in plain for n in needles) and all(places(v, instruction) for v in params)
            )
            if (likely or plain == words) and self._leaks.same(original, other := self._task(key)):
                return f"it was trained on as {other.template}, in {key}"
        return ""

    @cached_property
    def _instructions(self) -> list[tuple[str, str, str]]:
        query = (
            "SELECT instruction, min(key) FROM episodes WHERE split = 'train' GROUP BY template, instruction"
        )
        return [(text, bare(text), key) for text, key in self._workspace.database.run(query)]


def warn_of_trained(workspace: Workspace, round_: Round) -> None:
    """For a round that has had no admission here. A task is known by its instance, or by its words."""
    rows = workspace.ledger.select(
        "instance, instruction, min(key)", None, None, "split = 'train'", "GROUP BY 1, 2"
    )
    keys = {name: key for instance, instruction, key in rows for name in (instance, bare(instruction))}
    met = {
        entry.id: keys[name]
        for entry in round_.entries
        for part in parts_of(entry.task)
        for name in (part.instance, bare(part.instruction))
        if name in keys
    }
    if met:
        log.warning(
            "%d of the %d tasks of %s have training episodes here already, such as %s. "
            "A model that learnt from those will score too well.",
            *(len(met), len(round_.entries), round_.bench, min(met.values())),
        )
