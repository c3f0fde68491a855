"""Plays tasks on the farm and stores the episodes. What is already stored is never played again."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from anomaly_taxonomy.assess import RULES, Assessment, Assessors
from anomaly_taxonomy.derive.takeover import Takeover
from device_farm.device import device_kind
from device_farm.episodes.records import Job, Policy
from device_farm.errors import InputError
from device_farm.fleet.farm import Farm
from device_farm.fleet.work import Work, retry_of
from device_farm.tasks.task import Task
from flywheel.collecting.desk import Desk
from flywheel.config import Config
from flywheel.progress import Progress
from flywheel.workspace import Workspace
from training.stopping import Stopped

log = logging.getLogger(__name__)

Group = tuple[int, Task, Policy | None]
"""Its number in its scope, its task, and who acts. With no policy, the task's solution does."""


@dataclass(frozen=True)
class Collector:
    """A `scope` names a batch, and starts the keys of its episodes."""

    workspace: Workspace
    farm: Farm
    config: Config
    progress: Progress
    reached: Callable[[], str | None] = lambda: None
    """Gives a reason once the budget is spent. All but `stream` then start no more, and raise Stopped."""
    assessors: Assessors = RULES

    @staticmethod
    def group_name(scope: str, number: int) -> str:
        return f"{scope}/{number:06d}"

    def device_kinds(self) -> list[str]:
        return sorted({device_kind(info.platform, info.simulated) for info in self.farm.phones.values()})

    def misfit(self, task: Task) -> str:
        """Why no phone of the farm can take it. Empty if one can."""
        try:
            self.farm.require(task)
        except InputError as error:
            return str(error)
        return ""

    def with_takeover(self, learner: Policy) -> Policy:
        """For collecting samples, and never for scoring."""
        if "takeover" not in self.assessors.kinds:
            return learner
        settings, detector = self.config.corrections.takeover, self.assessors.detector.offline()
        return Takeover(learner, settings, detector, self.assessors.teacher, self.assessors.guide)

    def play(
        self, scope: str, tasks: Sequence[Task], policy: Policy | None, group_size: int = 1
    ) -> list[Assessment]:
        """Each member's last attempt, in the order of the tasks."""
        return _in_order(list(self.each(scope, tasks, len(tasks), policy, group_size)))

    def each(
        self, scope: str, tasks: Iterable[Task], count: int, policy: Policy | None, group_size: int = 1
    ) -> Iterator[Assessment]:
        """As `play`, but as the groups end, and keeping none. `count` is for showing progress."""
        batch = _Batch(self, scope, group_size, self.reached)
        groups = ((number, task, policy) for number, task in enumerate(tasks))
        for group in batch.run(groups, lambda: self.progress(scope, batch.ended, count * group_size)):
            yield from group

    def spend(
        self, scope: str, tasks: Iterator[Task], policy: Policy, group_size: int, steps: int
    ) -> list[Assessment]:
        """Play whole groups, from tasks without end, until so many phone steps are spent."""
        batch, played = _Batch(self, scope, group_size, self.reached), []
        begun = (int(key.removeprefix(f"{scope}/").partition("/")[0]) for key in batch.stored)
        last_begun, drawn = max(begun, default=-1), 0

        def wanted() -> bool:
            # Episodes under way count at their expected length, or a large farm would far overspend.
            # A group counts as a step at least, so that phones which take none cannot spin for ever.
            return drawn <= last_begun or max(batch.steps + batch.expected_steps, drawn) < steps

        def within_budget() -> Iterator[Group]:
            nonlocal drawn
            while wanted():
                drawn += 1
                yield drawn - 1, next(tasks), policy

        while wanted():
            for group in batch.run(
                within_budget(), lambda: self.progress(scope, min(batch.steps, steps), steps)
            ):
                played += group
        return _in_order(played)

    def singly(self, scope: str, groups: Iterable[Group]) -> Iterator[Assessment]:
        """Play groups of one episode, and yield each one's last attempt as it ends."""
        for group in _Batch(self, scope, 1, self.reached).run(groups, lambda: None):
            yield from group

    def stream(
        self, scope: str, groups: Iterable[Group | None], group_size: int
    ) -> Iterator[list[Assessment]]:
        """Yield each group, as its members' last attempts, once they have all ended.

        A group is drawn shortly before a phone is free for it. A None says that none may start yet.
        """
        return _Batch(self, scope, group_size, lambda: None).run(groups, lambda: None)


@dataclass
class _Open:
    """A group whose members have not all ended."""

    left: int
    members: list[Assessment] = field(default_factory=list)
    deadline: float | None = None


class _Batch:
    def __init__(
        self, collector: Collector, scope: str, size: int, reached: Callable[[], str | None]
    ) -> None:
        self._collector, self._workspace = collector, collector.workspace
        self._scope, self._size, self._reached = scope, size, reached
        self.stored = set(self._workspace.episodes.keys(scope))
        self.ended = self.steps = self.expected_steps = 0
        self._open: dict[str, _Open] = {}
        self._stopped: str | None = None

    def run(self, groups: Iterable[Group | None], report: Callable[[], None]) -> Iterator[list[Assessment]]:
        with Desk(self._workspace, self._collector.assessors) as self._desk:
            with closing(self._collector.farm.serve(self._work(groups))) as episodes:
                for episode in episodes:
                    if episode:
                        alone = self._size == 1 or retry_of(episode) is not None
                        if not self._count(self._desk.store(episode, alone=alone)):
                            self.expected_steps -= episode.task.length + 1
                        report()
                    yield from _last_attempts(self._desk.finished())
            yield from _last_attempts(self._desk.finished(wait_for_all=True))
        if self._stopped:
            raise Stopped(self._stopped)

    def _work(self, groups: Iterable[Group | None]) -> Iterator[Work | None]:
        for group in groups:
            if self._stopped:
                return
            while self._desk.swamped:
                yield None
            if group is None:
                yield None
                continue
            number, task, policy = group
            self._open[name := Collector.group_name(self._scope, number)] = _Open(self._size)
            for member in range(self._size):
                job: Job | None = Job(name, member, task)
                while job and job.key in self.stored and (episode := self._workspace.episodes.get(job.key)):
                    job = self._count(self._workspace.ledger.of(episode))
                if job:
                    self.expected_steps += task.length + 1
                    yield Work(job, policy, partial(self._may_start, job), partial(self._begin, name))

    def _begin(self, name: str) -> None:
        group = self._open[name]
        group.deadline = group.deadline or time.monotonic() + self._collector.config.farm.group_deadline_s

    def _may_start(self, job: Job) -> bool:
        group, now = self._open[job.group], time.monotonic()
        self._stopped = self._stopped or self._reached()
        late = group.deadline is not None and now > group.deadline
        if late:
            log.warning("%s is dropped: no phone was free within farm.group_deadline_s.", job.key)
        if self._stopped or late:
            self.expected_steps -= job.task.length + 1
            self._close_one(job.group)
            return False
        return True

    def _count(self, assessment: Assessment) -> Job | None:
        """The next attempt, if this one calls for it."""
        episode = assessment.episode
        self.steps += len(episode.steps)
        if again := retry_of(episode):
            self._desk.take([assessment])
        else:
            self._open[episode.job.group].members.append(assessment)
            self._close_one(episode.job.group)
        return again

    def _close_one(self, name: str) -> None:
        self.ended += 1
        self._open[name].left -= 1
        if not self._open[name].left:
            self._desk.take(_in_order(self._open.pop(name).members))


def _last_attempts(groups: Iterable[list[Assessment]]) -> Iterator[list[Assessment]]:
    return (group for group in groups if not (group and retry_of(group[0].episode)))


def _in_order(played: list[Assessment]) -> list[Assessment]:
    return sorted(played, key=lambda done: (done.episode.job.group, done.episode.job.member))
