"""Replays stored corrections outside the loop."""

import logging
from collections import Counter
from pathlib import Path

from anomaly_taxonomy.records import REPLAY
from anomaly_taxonomy.stand_ins import Advised
from device_farm.errors import InputError
from device_farm.tasks.task import Task
from flywheel.browsing.browse import stored_episode
from flywheel.collecting.proofs import prove, unproven
from flywheel.collecting.rollouts import choose_actor
from flywheel.config import Config
from flywheel.learning.stages import Stages
from flywheel.progress import Progress, silent
from flywheel.running.runs import alone_in, collecting
from flywheel.workspace import Workspace

log = logging.getLogger(__name__)

_IDLE_PHONES = -1000
"""A priority below any other command's."""
_UNSOLVED = (
    "{} corrections are of tasks with no solution to play on with; name a model with --model, or set `server`"
)


def verify_samples(
    workspace: Workspace,
    config: Config,
    *,
    samples: str | None = None,
    model: str | Path | None = None,
    steps: int | None = None,
    progress: Progress = silent,
) -> Counter[str]:
    """Replay the untried corrections under the scope `samples`, or all, on phones that nobody else wants.

    `model` plays on after each correction; with none, the task's solution does. `steps` bounds this call.
    """
    if not (untried := unproven(workspace, samples)):
        return Counter()
    solutions, checkpoint, config = choose_actor(workspace, config, model)
    # With none at all, say so before a farm is started.
    if solutions and not any(stored_episode(workspace, one.episode).task.solution for one in untried):
        raise InputError(_UNSOLVED.format(len(untried)))
    if "priority" not in config.farm.model_fields_set:
        config = config.model_copy(update={"farm": config.farm.model_copy(update={"priority": _IDLE_PHONES})})
    with (
        alone_in(workspace.runs / REPLAY),
        Stages(workspace, config, REPLAY, progress) as stages,
        collecting(stages, progress) as collector,
    ):
        policy = (
            Advised(collector.assessors.detector.offline()) if solutions else stages.policy(checkpoint, 0)
        )
        until, unsolved = steps and workspace.episodes.steps(REPLAY) + steps, list[Task]()

        def plays_on(task: Task) -> bool:
            if lacking := solutions and not task.solution:
                unsolved.append(task)
            return not lacking

        proofs = prove(collector, REPLAY, untried, policy, until, plays_on)
    if unsolved:
        log.warning(_UNSOLVED.format(len(unsolved)))
    return proofs
