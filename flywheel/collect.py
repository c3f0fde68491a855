"""Plays tasks on the farm and stores the episodes. What is already stored is never played again."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from anomaly_taxonomy.assess import Assessment, assess
from device_farm.episodes.records import Job, Policy
from device_farm.fleet.farm import Farm, retry_of
from device_farm.store.episodes import without_screenshots
from device_farm.tasks.task import Task
from flywheel.config import Config
from flywheel.progress import Progress
from flywheel.workspace import Workspace


@dataclass(frozen=True)
class Collector:
    """A `scope` names a batch, and starts the keys of its episodes. With no policy, the solutions act."""

    workspace: Workspace
    farm: Farm
    config: Config
    progress: Progress

    def play(
        self, scope: str, tasks: Sequence[Task], policy: Policy | None, group_size: int = 1
    ) -> list[Assessment]:
        """Each member's last attempt, in the order of the tasks."""
        batch = _Batch(self, scope)
        for _ in batch.run(enumerate(tasks), policy, group_size):
            self.progress(scope, len(batch.finished), len(tasks) * group_size)
        return batch.results()

    def spend(
        self, scope: str, tasks: Iterator[Task], policy: Policy, group_size: int, steps: int
    ) -> list[Assessment]:
        """Play whole groups, from tasks without end, until so many phone steps are spent."""
        batch, groups = _Batch(self, scope), enumerate(tasks)
        begun = (int(key.removeprefix(f"{scope}/").partition("/")[0]) for key in batch.stored)
        last_begun, drawn = max(begun, default=-1), 0

        def wanted() -> bool:
            # Episodes under way count at their expected length, or a large farm would far overspend.
            # A group counts as a step at least, so that phones which take none cannot spin for ever.
            return drawn <= last_begun or max(batch.steps + sum(batch.expected.values()), drawn) < steps

        def within_budget() -> Iterator[tuple[int, Task]]:
            nonlocal drawn
            while wanted():
                drawn += 1
                yield next(groups)

        while wanted():
            for _ in batch.run(within_budget(), policy, group_size):
                self.progress(scope, min(batch.steps, steps), steps)
        return batch.results()


class _Batch:
    def __init__(self, collector: Collector, scope: str) -> None:
        self._collector, self._workspace, self._scope = collector, collector.workspace, scope
        self.stored = set(self._workspace.episodes.keys(scope))
        self.finished: list[Assessment] = []
        self.steps = 0
        self.expected: dict[str, int] = {}
        """The likely steps of each episode under way."""

    def run(self, groups: Iterable[tuple[int, Task]], policy: Policy | None, size: int) -> Iterator[None]:
        for episode in self._collector.farm.run(self._jobs(groups, size), policy):
            assessment = assess(episode, corrections=self._collector.config.corrections.enabled)
            self._workspace.record(assessment)
            self._count(replace(assessment, episode=without_screenshots(episode)))
            yield

    def results(self) -> list[Assessment]:
        return sorted(self.finished, key=lambda done: (done.episode.job.group, done.episode.job.member))

    def _jobs(self, groups: Iterable[tuple[int, Task]], size: int) -> Iterator[Job]:
        for number, task in groups:
            deadline = time.monotonic() + self._collector.config.farm.group_deadline_s
            for member in range(size):
                job: Job | None = Job(f"{self._scope}/{number:06d}", member, task)
                while job and job.key in self.stored and (episode := self._workspace.episodes.get(job.key)):
                    job = self._count(self._workspace.ledger.of(episode))
                if job and time.monotonic() < deadline:
                    self.expected[job.key] = task.length + 1
                    yield job

    def _count(self, assessment: Assessment) -> Job | None:
        """The next attempt, if this one calls for it."""
        self.expected.pop(assessment.episode.key, None)
        self.steps += len(assessment.episode.steps)
        if not (again := retry_of(assessment.episode)):
            self.finished.append(assessment)
        return again
