"""Plays a batch of tasks outside the loop."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from device_farm.errors import InputError
from device_farm.tasks.draw import draw_tasks
from device_farm.tasks.task import Split, digest
from flywheel.collect import Collector
from flywheel.config import Config
from flywheel.loop import success
from flywheel.models import find_model, identity
from flywheel.phones import farm_of
from flywheel.progress import Progress, silent
from flywheel.runs import alone_in, fingerprint
from flywheel.stages import Stages
from flywheel.suites import Suites
from flywheel.workspace import Workspace


@dataclass(frozen=True)
class RolloutResult:
    scope: str
    """What its episodes' keys start with."""
    episodes: int
    success: float | None
    outcomes: dict[str, int]
    causes: dict[str, int]
    samples: dict[str, int]


def rollout(
    workspace: Workspace,
    config: Config,
    *,
    model: str | Path | None = None,
    count: int = 100,
    split: Split = "train",
    progress: Progress = silent,
) -> RolloutResult:
    """Play `count` tasks with a model; with none, the solutions act, uninterrupted, and give demonstrations.

    The same call carries on. For other tasks, change `config.seed`.
    """
    suites, checkpoint = Suites(config), None if model is None else find_model(workspace, model)
    training = split == "train"
    if checkpoint is None:
        solved = [template for template in suites.open if template.spec.solution]
        tasks = list(islice(draw_tasks(solved, split, (config.seed, "rollout"), repeat=training), count))
    else:
        tasks = list(islice(suites.training("rollout"), count)) if training else suites.fixed(split, count)
    if not tasks:
        solved_only = " with a solution" if checkpoint is None else ""
        raise InputError(f"There is no {split} task{solved_only}; `flywheel tasks list` counts them")
    scope = f"rollout-{digest(fingerprint(workspace, config, suites), identity(checkpoint), split):016x}"[:16]
    temperature = config.collect.temperature if training else 0
    policy = Stages(workspace, config, None, progress).policy(checkpoint, temperature) if checkpoint else None
    with alone_in(workspace.runs / scope), farm_of(workspace, config.farm) as farm:
        size = config.collect.group_size if policy and training else 1
        played = Collector(workspace, farm, config, progress).play(scope, tasks, policy, size)
    return RolloutResult(
        scope,
        len(played),
        success(played),
        dict(Counter(a.verdict.outcome for a in played)),
        dict(Counter(a.diagnosis.cause for a in played if a.diagnosis).most_common()),
        dict(Counter(sample.kind for a in played for sample in a.samples)),
    )
