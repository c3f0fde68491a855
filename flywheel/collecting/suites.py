"""The tasks that a config gives, for each purpose."""

import copy
import logging
import random
from collections.abc import Container, Iterator
from functools import cached_property
from itertools import islice

from anomaly_taxonomy.taxonomy import causes
from device_farm.errors import InputError
from device_farm.tasks.draw import draw_tasks, with_plan
from device_farm.tasks.files import load_templates
from device_farm.tasks.leaks import Leaks
from device_farm.tasks.task import Split, Task
from device_farm.tasks.template import Template
from device_farm.yaml_files import suggest
from flywheel.collecting.coverage import Aim
from flywheel.config import Config

log = logging.getLogger(__name__)

_MOST_DEMONSTRATIONS_AN_INSTANCE = 3
_MOST_LEAKS = 2000
_MOST_RESERVED_IN_A_ROW = 2000
MORE_INSTANCES = "`flywheel tasks list` counts them; for more, add parameter values or `split: train`"
_FIXED = "fixed"
"""The seed of the evaluation suites, so that runs with different seeds can be compared."""


class Suites:
    def __init__(self, config: Config, reserved: Container[str] = ()) -> None:
        """The `reserved` instances are in a benchmark round, and are never drawn for training."""
        self._config, self._reserved = config, reserved
        self.templates = [] if config.apps else load_templates(config.tasks.files)
        """None while the config's `apps` have no tasks."""
        for template in self.templates:
            _check_causes(template)
        self.held_back = [t for t in self.templates if set(t.spec.tags) & set(config.tasks.hold_back)]
        self.open = [t for t in self.templates if t not in self.held_back]
        """The templates that may be trained on."""
        self.trained = [t for t in self.open if any(True for _ in t.instances("train", random.Random(0)))]

    def solved(self) -> "Suites":
        """These, with only the templates that have a solution to train on."""
        solved = copy.copy(self)
        solved.trained = [template for template in self.trained if template.spec.solution]
        return solved

    def examples(self) -> Iterator[Task]:
        """A task of each template, alone and with each provocation: what the phones must be able to take."""
        for template in self.templates:
            yield (task := template.task(0))
            for provocation in template.provocations:
                yield with_plan(task, provocation, random.Random(0))

    def demonstrations(self, count: int) -> list[Task]:
        solved = self.solved().trained
        most = _MOST_DEMONSTRATIONS_AN_INSTANCE * sum(template.size for template in solved)
        drawn = draw_tasks(solved, "train", (self._config.seed, "demonstrations"), repeat=True)
        return [task for task in islice(drawn, min(count, most)) if task.instance not in self._reserved]

    def training(self, purpose: str, aim: Aim | None = None) -> Iterator[Task]:
        """Without end, and different for each purpose."""
        if not self.trained:
            raise InputError(f"No template has a training instance. {MORE_INSTANCES}")
        seed, share = (self._config.seed, purpose), self._config.collect.anomalous
        templates = [one for template in self.trained for one in _aimed(template, aim or Aim())]
        return self._unreserved(draw_tasks(templates, "train", seed, anomalous=share, repeat=True))

    def _unreserved(self, tasks: Iterator[Task]) -> Iterator[Task]:
        while task := next(
            (t for t in islice(tasks, _MOST_RESERVED_IN_A_ROW) if t.instance not in self._reserved), None
        ):
            yield task
        raise InputError("Every training task is in a benchmark round, so none may be trained on; add others")

    def fixed(self, split: Split, count: int) -> list[Task]:
        drawn = draw_tasks(self.open, split, _FIXED, anomalous=self._config.evaluation.anomalous)
        return list(islice(drawn, count)) if split == "train" else self._untrained(drawn, count)

    def unseen_wordings(self) -> list[Task]:
        drawn = draw_tasks(self.open, "held_out", _FIXED, anomalous=1, unseen_wordings=True)
        return [task for task in self._untrained(drawn, self._config.evaluation.unseen) if task.plans]

    def unseen_templates(self) -> list[Task]:
        return self._untrained(draw_tasks(self.held_back, "held_out", _FIXED), self._config.evaluation.unseen)

    def _untrained(self, drawn: Iterator[Task], count: int) -> list[Task]:
        """The first that are not training instances in other words."""
        tasks, leaks = list[Task](), list[str]()
        while len(tasks) < count and len(leaks) < _MOST_LEAKS and (task := next(drawn, None)):
            if why := self._leaks.in_training(task):
                leaks.append(why)
            else:
                tasks.append(task)
        if leaks and len(tasks) < count:
            log.warning(
                "A suite has %d of %d tasks. %d were left out: %s.", len(tasks), count, len(leaks), leaks[0]
            )
        return tasks

    @cached_property
    def _leaks(self) -> Leaks:
        return Leaks(self.trained)


def _aimed(template: Template, aim: Aim) -> Iterator[Template]:
    """A copy for each time that it is to be drawn, with its provocations weighted."""
    for _ in range(aim.templates.get(template.id, 1)):
        aimed = copy.copy(template)
        aimed.provocations = tuple(
            p.model_copy(update={"weight": p.weight * aim.causes.get(p.cause, 1)})
            for p in template.provocations
        )
        yield aimed


def _check_causes(template: Template) -> None:
    """The task format lies below the taxonomy, so it cannot check these names itself."""
    states = [cause.name for cause in causes().values() if cause.family != "slip"]
    task = template.task(0)
    for name in (
        task.hand_off,
        *(move.hand_off for move in task.solution),
        *(p.cause for p in template.provocations),
    ):
        if name is not None and name not in states:
            raise InputError(
                f"{template.id}: {name!r} is not an anomaly or obstacle; {suggest(name, states)}"
            )
