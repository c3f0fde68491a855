"""What a person can demonstrate, and what is kept of it."""

import itertools
import random
import re
import time
import uuid
from dataclasses import dataclass, replace
from pathlib import Path

from anomaly_taxonomy.assess import complete, conclude, reopened
from anomaly_taxonomy.records import PERSON, Verdict
from device_farm.episodes.guard import may_be_irreversible
from device_farm.episodes.records import Episode, Job
from device_farm.errors import InputError
from device_farm.fleet.errands import Begin
from device_farm.store.disk import writing
from device_farm.tasks.files import load_templates
from device_farm.tasks.shipping import files_of
from device_farm.tasks.task import Chore, Task
from device_farm.tasks.template import Template
from flywheel.bench.admission import DoNothing
from flywheel.collecting.desk import assessors_of
from flywheel.collecting.suites import Suites
from flywheel.labelling.drafts import Draft
from flywheel.maps.tasks.apps import with_known_tasks
from flywheel.workspace import Workspace

SCOPE = "demonstrations"
"""Where the episodes are stored."""
LONGEST_INSTRUCTION = 2000
_MOST_OFFERED = 200


@dataclass(frozen=True)
class Choice:
    """A task to demonstrate: an instance of a template, or the very task of a stored episode."""

    instruction: str
    template: str
    split: str
    index: int = 0
    episode: str = ""


@dataclass(frozen=True)
class Kept:
    episode: str
    outcome: str
    reason: str
    samples: int
    draft: str = ""
    """The task file's path."""
    text: str = ""


def task_choices(workspace: Workspace) -> list[Choice]:
    """Tasks that a benchmark has tried and no one has passed; then an instance of each template."""
    rows = workspace.database.run(
        """SELECT instruction, template, split, max(key) FROM episodes WHERE actor = ?
           AND instruction NOT IN (
               SELECT instruction FROM episodes JOIN standings USING (id) WHERE outcome = 'pass')
           GROUP BY instruction LIMIT ?""",
        DoNothing.name,
        _MOST_OFFERED,
    )
    found = [Choice(instruction, template, split, episode=key) for instruction, template, split, key in rows]
    rng, reserved = random.Random(), workspace.benches.reserved()
    for template in _templates(workspace):
        index = next(itertools.chain(template.instances("train", rng), template.instances(None, rng)))
        task = template.task(index)
        split = "benchmark" if task.instance in reserved else task.split
        found.append(Choice(task.instruction, template.id, split, index))
    return found


def of_choice(workspace: Workspace, choice: Choice) -> Begin:
    if choice.episode:
        task = episode.task if (episode := workspace.episodes.get(choice.episode)) else None
    else:
        fitting = (t for t in _templates(workspace) if t.id == choice.template and 0 <= choice.index < t.size)
        task = next((template.task(choice.index) for template in fitting), None)
    if task is None:
        raise InputError(f"The task {choice.template} is no longer there; choose again")
    return Begin(_job(task), files_of(task))


def of_instruction(workspace: Workspace, instruction: str) -> Begin:
    """It starts from the home screen."""
    if not 0 < len(instruction := instruction.strip()) <= LONGEST_INSTRUCTION:
        raise InputError(f"Say what the task is, in {LONGEST_INSTRUCTION:,} characters at most")
    if instruction in assessors_of(workspace, workspace.config()).reserved:
        raise InputError("A task that is kept for evaluation has this instruction; demonstrate another")
    task = Task(
        template="recorded", instruction=instruction, split="train", max_steps=1, setup=(Chore(key="home"),)
    )
    return Begin(_job(task), restarts_apps=True)


def keep(workspace: Workspace, begin: Begin, episode: Episode, *, left_out: bool = False) -> Kept:
    """A task's checks judge it. With only an instruction the person's word does, and a task is drafted."""
    assessors, path = assessors_of(workspace, workspace.config()), None
    if begin.restarts_apps:
        if len(episode.steps) < 2:
            raise InputError("Nothing was recorded: no step was taken, or each could have told a password")
        path = _write(workspace.folder / "tasks", Draft(episode, left_out))
        task = load_templates([path])[0].task(0)
        irreversible = may_be_irreversible(task)
        episode = replace(episode, job=replace(episode.job, task=task), irreversible=irreversible)
        assessment = conclude(episode, Verdict("pass", PERSON, progress=1, goal_met=True), assessors)
    else:
        [assessment] = complete([reopened(episode)], assessors)
    workspace.record(assessment)
    verdict, draft = assessment.verdict, (str(path), path.read_text("utf-8")) if path else ()
    return Kept(episode.key, verdict.outcome, verdict.reason, len(assessment.samples), *draft)


def _templates(workspace: Workspace) -> list[Template]:
    return Suites(with_known_tasks(workspace, workspace.config())).templates


def _job(task: Task) -> Job:
    return Job(f"{SCOPE}/{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}", 0, task)


def _write(folder: Path, draft: Draft) -> Path:
    """Under a name that no file has, and with an id that none holds."""
    words = re.findall(r"[a-z0-9]+", draft.episode.task.instruction.lower())[:6]
    name = "recorded." + ("_".join(words)[:50] or "task")
    with writing(folder):
        folder.mkdir(exist_ok=True)
        others = b"\n".join(file.read_bytes() for file in folder.glob("*.y*ml"))
        for number in itertools.count(1):
            id_ = name if number == 1 else f"{name}_{number}"
            path = folder / f"{id_}.yaml"
            if not path.exists() and not re.search(rb"%s\b" % re.escape(id_.encode()), others):
                break
        with path.open("x", encoding="utf-8") as file:
            file.write(draft.text(id_))
    return path
