"""Collects failures until every class has its samples."""

import itertools
import logging
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from anomaly_taxonomy.stand_ins import Heedless
from anomaly_taxonomy.taxonomy import causes
from device_farm.episodes.records import Policy
from device_farm.errors import InputError
from device_farm.tasks.task import digest
from flywheel.collecting.collect import Collector
from flywheel.collecting.coverage import coverage, kept_aim
from flywheel.collecting.rollouts import choose_actor
from flywheel.collecting.suites import Suites
from flywheel.collecting.task_checks import check_judges
from flywheel.config import Config
from flywheel.learning.models import identity
from flywheel.learning.stages import Stages
from flywheel.maps.tasks.apps import with_app_tasks
from flywheel.progress import Progress, silent
from flywheel.running.fingerprint import fingerprint
from flywheel.running.runs import alone_in, collecting
from flywheel.workspace import Workspace

log = logging.getLogger(__name__)

_TASKS_A_PHONE = 5
_FEWEST_TASKS = 100
"""In a batch, after which it aims again."""
_LEAST_YIELD = 0.02
"""A batch that gives fewer wanted samples than this for each task ends the search."""


@dataclass(frozen=True)
class MiningResult:
    scope: str
    episodes: int
    phone_steps: int
    samples: int
    """Distinct ones that answer a cause, on all kinds of device together."""
    coverage: dict[str, dict[str, int]]
    """By kind of device, then by cause."""
    short: dict[str, list[str]]
    """By kind of device, the classes that these tasks did not bring up to their quota."""


def mine(
    workspace: Workspace,
    config: Config,
    *,
    model: str | Path | None = None,
    count: int = 0,
    progress: Progress = silent,
) -> MiningResult:
    """Play training tasks until each of the 14 classes has its quota, and there are `count` samples in all.

    With no model, the solutions act, heedless of interruptions. It stops early when more episodes bring next
    to nothing that is wanted. The same call carries on.
    """
    if not config.corrections.derived:
        raise InputError("These settings derive no samples; see corrections.enabled and corrections.kinds")
    config = config.model_copy(update={"collect": config.collect.model_copy(update={"anomalous": 1.0})})
    solutions, checkpoint, config = choose_actor(workspace, config, model)
    config = with_app_tasks(workspace, config, progress)
    suites = Suites(config, workspace.benches.reserved())
    if solutions and not (suites := suites.solved()).trained:
        raise InputError("No training task has a solution; name a model with --model")
    for warning in check_judges(config, suites):
        log.warning(warning)
    actor = Heedless.name if solutions else identity(checkpoint)
    scope = f"mine-{digest(fingerprint(workspace, config, suites), actor):016x}"[:13]
    with (
        alone_in(workspace.runs / scope),
        Stages(workspace, config, scope, progress) as stages,
        collecting(stages, progress) as collector,
    ):
        policy: Policy
        if solutions:
            policy, size = Heedless(collector.assessors.detector.offline()), 1
        else:
            learner = stages.policy(checkpoint, config.collect.temperature)
            policy, size = collector.with_takeover(learner), config.collect.group_size
        goal = _Goal(collector, scope, count)
        tasks_a_batch = max(_FEWEST_TASKS, _TASKS_A_PHONE * collector.farm.size) // size
        for number in itertools.count():
            batch = f"{scope}/{number}"
            begun, lacking = bool(workspace.episodes.keys(batch)), goal.lacking()
            if not lacking:
                break
            log.info("%d samples so far; %d more are wanted.", goal.total(), lacking)
            aim = kept_aim(workspace, batch, config.corrections, goal.device_kinds, [scope])
            tasks = islice(suites.training(f"mine-{number}", aim), min(tasks_a_batch, max(lacking, 10) * 5))
            played = sum(1 for _ in collector.each(batch, list(tasks), tasks_a_batch, policy, size))
            goal.count_again()
            if not begun and lacking - goal.lacking() < _LEAST_YIELD * played:
                break
    episodes = workspace.episodes
    counts = {kind: dict(found.most_common()) for kind, found in goal.counts.items()}
    short = {kind: list(classes) for kind, classes in goal.shortfalls().items() if classes}
    return MiningResult(scope, len(episodes.keys(scope)), episodes.steps(scope), goal.total(), counts, short)


class _Goal:
    def __init__(self, collector: Collector, scope: str, count: int) -> None:
        self._workspace, self._scope, self._count = collector.workspace, scope, count
        self.device_kinds, quota = collector.device_kinds(), collector.config.corrections.quota_of
        self._quotas = Counter({c.name: quota(c.name) for c in causes().values() if c.family == "anomaly"})
        self.count_again()

    def count_again(self) -> None:
        found = coverage(self._workspace, self._scope)
        self.counts = {kind: Counter[str]() for kind in self.device_kinds} | found

    def total(self) -> int:
        return sum(found.total() for found in self.counts.values())

    def shortfalls(self) -> dict[str, Counter[str]]:
        return {kind: self._quotas - found for kind, found in self.counts.items()}

    def lacking(self) -> int:
        return max(self._count - self.total(), sum(short.total() for short in self.shortfalls().values()))
