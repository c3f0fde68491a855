"""Counts a set of templates, and tries them on a phone."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import get_args

from anomaly_taxonomy.detect.watcher import Detector
from anomaly_taxonomy.judges.state import judge
from device_farm.actions import Action
from device_farm.episodes.records import Job, Policy, Prefix, Reply
from device_farm.episodes.solution import SolutionPolicy
from device_farm.errors import DeviceError, InputError
from device_farm.fleet.hold import Hold, Slot
from device_farm.tasks.task import Split, Task
from device_farm.tasks.template import Template
from device_farm.yaml_files import suggest
from flywheel.bench.axes import cell_of
from flywheel.config import Config, FarmSettings
from flywheel.phones import slots
from flywheel.progress import Progress, silent
from flywheel.suites import Suites
from flywheel.workspace import Workspace

_MOST_COUNTED = 20_000
_MOST_NAMED = 20


@dataclass(frozen=True)
class TemplateSummary:
    id: str
    instances: int
    splits: dict[str, int] | None
    """Instances in each; None for a template too large to count."""
    scenario: str
    complexity: str
    interaction: str
    trained: bool
    example: str


@dataclass(frozen=True)
class TaskCheck:
    template: str
    instruction: str
    solution_passes: bool | None
    """None if the template has no solution."""
    doing_nothing_fails: bool
    problem: str
    """Empty if all is well."""


def list_tasks(config: Config) -> list[TemplateSummary]:
    suites = Suites(config)
    return [
        TemplateSummary(
            t.id, t.size, _splits(t), *cell_of(t.task(0)), t in suites.trained, t.task(0).instruction
        )
        for t in suites.templates
    ]


def check_tasks(
    workspace: Workspace,
    config: Config,
    *,
    instances: int = 2,
    device: str | None = None,
    progress: Progress = silent,
) -> list[TaskCheck]:
    """Try some instances of each template on one phone: an address, `virtual`, or else the first."""
    rng = random.Random(config.seed)
    tasks = [
        t.task(index) for t in Suites(config).templates for index in islice(t.instances(None, rng), instances)
    ]
    hold, checks = Hold(_slot(workspace, config, device)), []
    try:
        for task in tasks:
            checks.append(_check(hold, task))
            progress("tasks check", len(checks), len(tasks))
    finally:
        hold.release()
    return checks


def _splits(template: Template) -> dict[str, int] | None:
    if template.size > _MOST_COUNTED:
        return None
    found = [template.split(index) for index in range(template.size)]
    return {split: found.count(split) for split in get_args(Split)}


def _slot(workspace: Workspace, config: Config, device: str | None) -> Slot:
    if device is None:
        return slots(workspace, config.farm)[0]
    phones = {
        slot.name: slot
        for slot in slots(workspace, FarmSettings(devices="virtual" if device == "virtual" else "registered"))
    }
    if device != "virtual" and device not in phones:
        raise InputError(f"{device} is not registered; {suggest(device, [*phones, 'virtual'])}")
    return phones.get(device) or next(iter(phones.values()))


class _DoNothing:
    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        return [Reply("nothing", "done", Action("done")) for _ in prefixes]


def _check(hold: Hold, task: Task) -> TaskCheck:
    def attempt(policy: Policy) -> tuple[str, str]:
        episode = hold.run(Job("check", 0, task), policy, Detector())
        hold.acknowledge()
        try:
            hold.clear_up()
        except DeviceError as error:
            return "environment_error", str(error)
        verdict = judge(episode)
        if episode.ending == "malformed_reply":
            last = episode.steps[-1]
            showing = ", ".join([e.name for e in last.screen.elements or () if e.name][:_MOST_NAMED])
            return verdict.outcome, f"cannot {last.reply.text}; the screen shows {showing or 'no tree'}"
        if episode.ending == "out_of_steps":
            cure = (
                "if it rightly changes nothing, add `quiet: true`; if it is far down a list, raise max_steps"
            )
            return verdict.outcome, f"stuck at {episode.steps[-1].reply.text}; {cure}"
        return verdict.outcome, verdict.reason

    if lacking := [app for app in task.needs if app not in hold.info.apps]:
        return TaskCheck(
            task.template, task.instruction, False, False, f"the phone lacks {', '.join(lacking)}"
        )
    idle, why_idle = attempt(_DoNothing())
    solved, why = attempt(SolutionPolicy(task)) if task.solution else (None, "")
    problem = ""
    if idle == "pass":
        problem = "doing nothing passes; let the setup undo the goal"
    elif idle != "fail":
        problem = f"{idle.replace('_', ' ')}: {why_idle}"
    elif solved not in ("pass", None):
        problem = why if solved == "fail" else f"{str(solved).replace('_', ' ')}: {why}"
    return TaskCheck(
        task.template, task.instruction, solved == "pass" if solved else None, idle == "fail", problem
    )
