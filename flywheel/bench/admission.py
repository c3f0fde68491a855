"""Lets a task into a benchmark only once it has been passed, and doing nothing has failed it."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from anomaly_taxonomy.assess import Assessment
from anomaly_taxonomy.records import IDLE, PERSON
from anomaly_taxonomy.stand_ins import Advised
from device_farm.actions import Action
from device_farm.episodes.records import Episode, Policy, Prefix, Reply
from device_farm.tasks.checks import Evidence
from device_farm.tasks.files import load_templates
from device_farm.tasks.shipping import files_of
from device_farm.tasks.task import Plan, Task, digest
from device_farm.tasks.template import Template
from flywheel.bench.harden.parts import is_proposed
from flywheel.bench.portable import body_of
from flywheel.bench.trained import Trained
from flywheel.browsing.browse import get_episode
from flywheel.collecting.collect import Collector

SOLVER_TRIES = 3


@dataclass(frozen=True)
class Admission:
    task: Task
    admitted: bool
    reason: str
    """Who passed it, or why it is refused."""
    decided: bool = True
    """False if a fault of the rig, or the lack of a phone, left it open. The next call tries again."""

    @property
    def refused(self) -> bool:
        return self.decided and not self.admitted


def admit(
    collector: Collector,
    scope: str,
    tasks: Sequence[Task],
    solver: Policy | None = None,
    *,
    solver_name: str = "",
    templates: Sequence[Template] | None = None,
) -> list[Admission]:
    """In the order of the tasks. Runs are stored under the scope by what they try, and never made twice.

    `solver` tries what no solution passes; a solver of another name tries afresh. `templates` are what is
    trained on, by default the config's.
    """
    gate = _Gate(collector, scope, solver, solver_name)
    templates = load_templates(collector.config.tasks.files) if templates is None else templates
    trained = Trained(collector.workspace, templates)
    unique = {_content(task): task for task in tasks}
    stages: list[Callable[[Mapping[int, Task]], Mapping[int, Admission]]] = [
        lambda left: {k: Admission(t, False, why) for k, t in left.items() if (why := trained.leak(t))},
        gate.without_a_phone,
        gate.misread,
        gate.passed_by_doing_nothing,
        gate.solved,
    ]
    decided: dict[int, Admission] = {}
    for stage in stages:
        decided |= stage({key: task for key, task in unique.items() if key not in decided})
    return [decided[_content(task)] for task in tasks]


class DoNothing:
    name = IDLE

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        return [Reply(self.name, "done", Action("done")) for _ in prefixes]


def was_met(plan: Plan, episode: Episode) -> bool:
    return any(plan.met.holds(Evidence(screen, episode.state_after)) for screen in episode.screens)


class _Gate:
    """Each stage gives the tasks that it has settled."""

    def __init__(self, collector: Collector, scope: str, solver: Policy | None, solver_name: str) -> None:
        self._collector, self._workspace, self._scope = collector, collector.workspace, scope
        self._solver, self._solver_name = solver, solver_name
        # What a virtual phone has shown is no proof for physical ones.
        self._kinds = collector.device_kinds()

    def without_a_phone(self, tasks: Mapping[int, Task]) -> dict[int, Admission]:
        return {
            key: Admission(task, False, why, decided=False)
            for key, task in tasks.items()
            if (why := self._collector.misfit(task))
        }

    def misread(self, tasks: Mapping[int, Task]) -> dict[int, Admission]:
        """A part in a model's words must be passed, alone, by someone who has only those words."""
        worded = {key: [part for part in task.parts if is_proposed(part)] for key, task in tasks.items()}
        read = self._by_a_reader({_content(part): part for parts in worded.values() for part in parts})
        return {
            key: Admission(tasks[key], False, f"a model worded it, and {part.reason}", part.decided)
            for key, parts in worded.items()
            for part in (read[_content(part)] for part in parts)
            if not part.admitted
        }

    def passed_by_doing_nothing(self, tasks: Mapping[int, Task]) -> dict[int, Admission]:
        settled, idle = {}, DoNothing()
        for key, run in self._play("idle", tasks, lambda task: idle).items():
            task, end = tasks[key], Evidence(run.episode.last_screen, run.episode.state_after)
            done = [p for p in task.parts if p.checks and all(check.holds(end) for check in p.checks)]
            if not run.verdict.scored:
                settled[key] = _undecided(task, run)
            elif run.verdict.outcome == "pass":
                settled[key] = Admission(task, False, "doing nothing passes it")
            elif done:
                settled[key] = Admission(task, False, f"its part {done[0].template} is done from the start")
        return settled

    def solved(self, tasks: Mapping[int, Task]) -> dict[int, Admission]:
        advised = Advised(self._collector.assessors.detector.offline())
        scripted = {key: task for key, task in tasks.items() if task.solution}
        runs = self._play("solution", scripted, lambda task: advised if task.plans else None)
        settled = {key: _judged(tasks[key], run, "its solution") for key, run in runs.items()}
        left = {key: task for key, task in tasks.items() if key not in settled or settled[key].refused}
        for key, read in self._by_a_reader(left).items():
            if read.admitted or key not in settled:
                settled[key] = read
        return settled

    def _by_a_reader(self, tasks: Mapping[int, Task]) -> dict[int, Admission]:
        """A person, or else the solver."""
        settled = {
            key: Admission(task, True, f"a person passed it in {shown}")
            if (shown := self._demonstration(task))
            else Admission(task, False, "neither a person nor a model has passed it; give a model to try it")
            for key, task in tasks.items()
        }
        for number in range(SOLVER_TRIES if self._solver else 0):
            left = {key: task for key, task in tasks.items() if settled[key].refused}
            runs = self._play(("solver", self._solver_name, number), left, lambda task: self._solver)
            settled |= {key: _judged(tasks[key], run, "the model") for key, run in runs.items()}
        return settled

    def _demonstration(self, task: Task) -> str | None:
        query = "SELECT key FROM episodes WHERE actor = ? AND instruction = ?"
        for (key,) in self._workspace.database.run(query, PERSON, task.instruction).fetchall():
            shown = get_episode(self._workspace, key)
            if shown.episode.task == task and _judged(task, shown, "").admitted:
                return str(key)
        return None

    def _play(
        self, role: object, tasks: Mapping[int, Task], policy: Callable[[Task], Policy | None]
    ) -> dict[int, Assessment]:
        collector, runs = self._collector, dict[int, Assessment]()
        numbers = {self._number(role, key): key for key in tasks}
        names = {collector.group_name(self._scope, number): key for number, key in numbers.items()}
        groups = ((number, tasks[key], policy(tasks[key])) for number, key in numbers.items())
        for run in collector.singly(self._scope, groups) if tasks else ():
            runs[names[run.episode.job.group]] = run
            collector.progress(self._scope, len(runs), len(tasks))
        return runs

    def _number(self, role: object, content: int) -> int:
        """Of the run that tells, or else of one not yet made.

        A run that the rig spoiled is passed over, unless it may have paid, sent or deleted.
        """
        for number in map(partial(digest, role, content, self._kinds), itertools.count()):
            keys = self._workspace.episodes.keys(self._collector.group_name(self._scope, number))
            run = get_episode(self._workspace, max(keys)) if keys else None
            if not run or run.verdict.scored or run.episode.irreversible:
                break
        return number


def _judged(task: Task, run: Assessment, who: str) -> Admission:
    if not run.verdict.scored:
        return _undecided(task, run)
    if run.verdict.outcome != "pass":
        return Admission(task, False, f"{who} fails it: {run.verdict.reason}")
    if missed := [plan.cause for plan in task.plans if not was_met(plan, run.episode)]:
        return Admission(task, False, f"{missed[0]} was provoked and did not come about")
    return Admission(task, True, f"{who} passed it")


def _undecided(task: Task, run: Assessment) -> Admission:
    return Admission(
        task, False, f"{run.verdict.outcome.replace('_', ' ')}: {run.verdict.reason}", decided=False
    )


def _content(task: Task) -> int:
    """With the user's Python, as a task that calls it is another once that is edited."""
    code = sorted(source.hex() for source in files_of(task).values())
    return digest(body_of(task), code)
