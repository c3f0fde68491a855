"""Counts a set of templates, and tries them on a phone."""

import logging
import random
import sys
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from itertools import islice
from typing import get_args

from anomaly_taxonomy.chat import Chat
from anomaly_taxonomy.detect.detector import Detector
from anomaly_taxonomy.judges.panel import Panel
from anomaly_taxonomy.stand_ins import Advised
from device_farm.device import DeviceInfo
from device_farm.episodes.fit import misfit
from device_farm.episodes.records import Episode, Job, Policy
from device_farm.episodes.solution import SolutionPolicy
from device_farm.errors import DeviceError, InputError
from device_farm.fleet.hold import Hold, Slot
from device_farm.tasks.draw import provocations_for, with_plan
from device_farm.tasks.schema import Provocation
from device_farm.tasks.task import Split, Task
from device_farm.tasks.template import Template
from flywheel.bench.admission import DoNothing, was_met
from flywheel.bench.axes import cell_of
from flywheel.collecting.detection import detector_of
from flywheel.collecting.suites import Suites
from flywheel.config import Config
from flywheel.devices.farm_settings import FarmSettings
from flywheel.devices.phones import holding, list_devices, slot_of, slots
from flywheel.maps.tasks.apps import with_app_tasks
from flywheel.progress import Progress, silent
from flywheel.workspace import Workspace

log = logging.getLogger(__name__)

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
    """None if the template has no solution, the phone cannot take it, or nothing can judge it."""
    doing_nothing_fails: bool | None
    """None if the phone cannot take it, or nothing can judge it."""
    problem: str
    """Empty if all is well."""
    device: str


def list_tasks(workspace: Workspace, config: Config) -> list[TemplateSummary]:
    suites = Suites(with_app_tasks(workspace, config, crawl=False))
    return [
        TemplateSummary(
            t.id, t.size, _splits(t), *cell_of(t.task(0)), t in suites.trained, t.task(0).instruction
        )
        for t in suites.templates
    ]


def check_judges(config: Config, suites: Suites) -> list[str]:
    """Raises InputError if no task could ever pass, and warns if some could not."""
    panel = _panel(config)
    lacking = [f"{t.id} cannot pass, as {why}" for t in suites.templates if (why := panel.lacks(t.task(0)))]
    if lacking and len(lacking) == len(suites.templates):
        raise InputError(f"No task can be judged. {lacking[0]}")
    count = f"{len(lacking)} of {len(suites.templates)} templates"
    return [f"The episodes of {count} will wait for a person. {lacking[0]}."] if lacking else []


def check_tasks(
    workspace: Workspace,
    config: Config,
    *,
    instances: int = 2,
    device: str | None = None,
    progress: Progress = silent,
) -> list[TaskCheck]:
    """Try some instances of each template on a phone, by its address or `virtual`.

    Given none, each is tried on the first phone of every platform that can take it.
    """
    config = with_app_tasks(workspace, config, progress)
    rng, phones = random.Random(config.seed), _phones(workspace, config, device)
    trials = [
        (template, task, slot)
        for template in Suites(config).templates
        for task in map(template.task, islice(template.instances(None, rng), instances))
        for slot in _takers(task, phones)
    ]
    _say_what_is_left_out(trials, phones)
    checks: list[TaskCheck] = []
    testers: dict[Slot, _Tester] = {}
    panel, detector = _panel(config), detector_of(workspace)
    # The user's Python may print, and standard output is for the result.
    with ExitStack() as stack, redirect_stdout(sys.stderr):
        for template, task, slot in trials:
            if slot not in testers:
                testers[slot] = _Tester(slot, stack.enter_context(holding(slot)), panel, detector)
            checks.append(testers[slot].check(template, task))
            progress("tasks check", len(checks), len(trials))
    unmet = {id(check): why for tester in testers.values() for check, why in tester.unmet()}
    return [replace(check, problem=check.problem or unmet.get(id(check), "")) for check in checks]


def _panel(config: Config) -> Panel:
    """It asks a model only where no rule can tell."""
    chat = Chat(config.judge) if config.judge else None
    return Panel(chat, config.judges.model_copy(update={"second_opinions": 0}))


def _splits(template: Template) -> dict[str, int] | None:
    if template.size > _MOST_COUNTED:
        return None
    found = [template.split(index) for index in range(template.size)]
    return {split: found.count(split) for split in get_args(Split)}


def _phones(workspace: Workspace, config: Config, device: str | None) -> list[Slot]:
    if device not in (None, "virtual"):
        return [slot_of(phone) for phone in list_devices(workspace, [str(device)])]
    return slots(workspace, FarmSettings(devices="virtual") if device else config.farm)


def _takers(task: Task, phones: list[Slot]) -> list[Slot]:
    """If none fits, the first phone, which will say why."""
    fitting: dict[str, Slot] = {}
    for slot in phones:
        if slot.info and not misfit(task, slot.info, slot.labels):
            fitting.setdefault(slot.info.platform, slot)
    return list(fitting.values()) or phones[:1]


def _say_what_is_left_out(trials: list[tuple[Template, Task, Slot]], phones: list[Slot]) -> None:
    """A task that no phone of a platform can take would else seem sound on all."""
    tried = {(task.template, slot.info.platform) for _, task, slot in trials if slot.info}
    left_out: dict[str, tuple[str, set[str]]] = {}
    for _, task, _ in trials:
        for slot in phones:
            if slot.info and not task.platforms and (task.template, slot.info.platform) not in tried:
                why = f"such as {task.template} on {slot.name}: {_lacks(task, slot.info, slot)}"
                left_out.setdefault(slot.info.platform, (why, set()))[1].add(task.template)
    for platform, (why, templates) in left_out.items():
        log.warning("No %s phone can take %d of the templates, %s", platform, len(templates), why)


def _lacks(task: Task, info: DeviceInfo, slot: Slot) -> str:
    """Empty if the phone can take the task."""
    lacking = misfit(task, info, slot.labels)
    app = lacking.partition(", ")[0]
    if app not in (task.package(name, info.platform) for name in task.needs or task.named_apps):
        return lacking and f"it needs {lacking}"
    if near := get_close_matches(app, info.apps, n=1, cutoff=0.9):
        return f"it needs {lacking}; did you mean {near[0]}?"
    cure = f"declare it with `flywheel devices add {slot.name} --app {app}`"
    return f"it needs {lacking}; {cure if info.platform == 'ios' else 'install it'}"


class _Tester:
    """Tries tasks on one phone."""

    def __init__(self, slot: Slot, hold: Hold, panel: Panel, detector: Detector) -> None:
        self._slot, self._hold, self._panel, self._detector = slot, hold, panel, detector
        self._tried: set[str] = set()
        self._shown: list[Provocation] = []
        self._missed: list[tuple[Provocation, TaskCheck, str]] = []

    def check(self, template: Template, task: Task) -> TaskCheck:
        result = partial(TaskCheck, task.template, task.instruction, device=self._slot.name)
        if lacking := _lacks(task, self._hold.info, self._slot):
            return result(None, None, lacking)
        idle, why_idle = self._outcome(self._play(task, DoNothing()))
        solved, why = self._outcome(self._play(task, SolutionPolicy(task))) if task.solution else (None, "")
        if (lack := self._panel.lacks(task)) and "undetermined" in (solved, idle) and solved != "fail":
            return result(None, idle == "fail" or None, f"it runs, but {lack}")
        problem = ""
        if idle == "pass":
            problem = f"doing nothing passes; let the setup undo the goal, or check for more. {why_idle}"
        elif idle != "fail" and (idle, solved) != ("undetermined", "fail"):
            problem = f"{idle.replace('_', ' ')}: {why_idle}"
        elif solved not in ("pass", None):
            problem = why if solved == "fail" else f"{str(solved).replace('_', ' ')}: {why}"
        if problem and not task.setup:
            problem += ". It has no setup; `setup: [stop_app: APP, key: home]` starts an app afresh"
        idle_fails = None if idle == "undetermined" else idle == "fail"
        check = result(solved == "pass" if solved else None, idle_fails, problem)
        if solved == "pass" and template.id not in self._tried:
            self._tried.add(template.id)
            for provocation in provocations_for(template, unseen=False):
                if provocation not in self._shown:
                    self._provoke(provocation, task, check)
        return check

    def unmet(self) -> list[tuple[TaskCheck, str]]:
        """The provocations that came about in no template. One that is for another's app is no fault."""
        return [(check, why) for provocation, check, why in self._missed if provocation not in self._shown]

    def _provoke(self, provocation: Provocation, task: Task, check: TaskCheck) -> None:
        task = with_plan(task, provocation, random.Random(0))
        if misfit(task, self._hold.info, self._slot.labels):
            return
        episode, met = self._play(task, Advised(self._detector)), task.plans[0].met
        if episode.ending == "environment_error":
            self._missed.append((provocation, check, f"provoking {provocation.cause}: {episode.detail}"))
        elif was_met(task.plans[0], episode):
            self._shown.append(provocation)
        else:
            self._missed.append((provocation, check, f"{provocation.cause} was provoked and not met ({met})"))

    def _play(self, task: Task, policy: Policy) -> Episode:
        episode = self._hold.run(Job("check", 0, task), policy, self._detector)
        try:
            self._hold.clear_up()
        except DeviceError as error:
            if episode.ending != "environment_error":
                return replace(episode, ending="environment_error", detail=str(error))
        return episode

    def _outcome(self, episode: Episode) -> tuple[str, str]:
        """The verdict, and why in terms of the solution."""
        verdict = self._panel.judge(episode, self._detector)
        if episode.ending not in ("malformed_reply", "out_of_steps"):
            last_screen = episode.last_screen
            shows = f"The screen shows {last_screen.summary()}" if last_screen and verdict.scored else ""
            return (
                verdict.outcome,
                shows if verdict.outcome == "pass" else f"{verdict.reason}{shows and '. '}{shows}",
            )
        last = episode.steps[-1]
        if episode.ending == "malformed_reply":
            return verdict.outcome, f"cannot {last.reply.text}; the screen shows {last.screen.summary()}"
        cure = "if it rightly changes nothing, add `quiet: true`; if it is far down a list, raise max_steps"
        return verdict.outcome, f"stuck at {last.reply.text}; {last.response or cure}"
