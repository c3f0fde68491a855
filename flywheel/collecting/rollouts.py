"""Plays a batch of tasks outside the loop."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from device_farm.episodes.records import Policy
from device_farm.errors import InputError
from device_farm.tasks.draw import draw_tasks
from device_farm.tasks.task import Split, digest
from flywheel.collecting.suites import Suites
from flywheel.config import Config
from flywheel.learning.checkpoints import starting_point
from flywheel.learning.models import identity
from flywheel.learning.stages import Stages
from flywheel.maps.tasks.apps import with_app_tasks
from flywheel.maps.tiers.lineup import TIERS, Lineup, confined
from flywheel.progress import Progress, silent
from flywheel.running.fingerprint import fingerprint
from flywheel.running.runs import alone_in, collecting
from flywheel.workspace import Workspace

SOLUTIONS = "solutions"
_LOGGED_TOGETHER = 200


@dataclass(frozen=True)
class RolloutResult:
    scope: str
    """What its episodes' keys start with."""
    episodes: int
    success: float | None
    outcomes: dict[str, int]
    causes: dict[str, int]
    samples: dict[str, int]
    cost: float
    """At the server's prices."""


def choose_actor(
    workspace: Workspace, config: Config, model: str | Path | None
) -> tuple[bool, Path | None, Config]:
    """Whether the solutions act; else the checkpoint, or None for the server's model; and the settings."""
    if model == SOLUTIONS or not (model or config.server or config.model.pretrained):
        return True, None, config.model_copy(update={"server": None})
    if not config.server or config.server.kind == "vllm":
        return False, *starting_point(workspace, config, model)
    if model:
        raise InputError(
            f"The server acts with its own model. For {model}, say server.kind=vllm, or server=null"
        )
    return False, None, config


def rollout(
    workspace: Workspace,
    config: Config,
    *,
    model: str | Path | Policy | None = None,
    name: str | None = None,
    count: int = 100,
    split: Split = "train",
    progress: Progress = silent,
) -> RolloutResult:
    """Play `count` tasks with `model`, else with the config's server or pretrained model.

    With none of these, or with `model="solutions"`, the solutions act, uninterrupted, and give
    demonstrations. The same call carries on. For other tasks, change `config.seed`.
    With `model="tiers"`, the workspace's maps and `config.tiers` act. A `Policy` needs a `name`.
    """
    tiers = own = None
    if not isinstance(model, str | Path | None):
        if not name:
            raise InputError("Give the policy a `name`, by which its results are kept")
        own, model, config = model, None, config.model_copy(update={"server": None})
    if model == TIERS:
        tiers = Lineup(workspace, with_app_tasks(workspace, confined(config), progress))
    solutions, checkpoint, config = (
        (False, None, tiers.config if tiers else config)
        if tiers or own
        else choose_actor(workspace, config, model)
    )
    config = with_app_tasks(workspace, config, progress)
    suites, training = Suites(config, workspace.benches.reserved()), split == "train"
    if solutions:
        solved = [template for template in suites.open if template.spec.solution]
        tasks = draw_tasks(solved, split, (config.seed, "rollout"), repeat=training)
    else:
        tasks = suites.training("rollout") if training else iter(suites.fixed(split, count))
    if (first := next(tasks, None)) is None:
        solved_only = " with a solution" if solutions else ""
        raise InputError(
            f"There is no {split} task{solved_only}; `flywheel tasks list` counts them. "
            f"A template with few instances needs more `params`, or `split: {split}`"
        )
    actor = SOLUTIONS if solutions else tiers.mark if tiers else name if own else identity(checkpoint)
    scope = f"rollout-{digest(fingerprint(workspace, config, suites), actor, split):016x}"[:16]
    with (
        alone_in(workspace.runs / scope),
        Stages(workspace, config, scope, progress) as stages,
        tiers or nullcontext(),
    ):
        policy, size, tasks = tiers.policy() if tiers else None, 1, chain([first], tasks)
        if not (solutions or tiers):
            policy = own or stages.policy(checkpoint, config.collect.temperature if training else 0)
            size = config.collect.group_size if training else 1
        outcomes, causes, samples = Counter[str](), Counter[str](), Counter[str]()
        with collecting(stages, progress) as collector:
            played = collector.each(scope, islice(tasks, count), count, policy, size)
            while some := list(islice(played, _LOGGED_TOGETHER)):
                stages.metrics.episodes("rollout", some)
                outcomes.update(a.verdict.outcome for a in some)
                causes.update(a.diagnosis.cause for a in some if a.diagnosis)
                samples.update(sample.kind for a in some for sample in a.samples)
    scored = outcomes["pass"] + outcomes["fail"]
    return RolloutResult(
        scope,
        outcomes.total(),
        outcomes["pass"] / scored if scored else None,
        dict(outcomes),
        dict(causes.most_common()),
        dict(samples),
        workspace.episodes.cost(scope),
    )
