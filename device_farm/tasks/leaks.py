"""Finds the training instance that a task is, under another id or in other words.

The split is a hash of a template's id and parameters, so a copied template, or a parameter that changes only
the wording, puts one task in two splits. Here a task is known by what it checks and how it is solved.
"""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from device_farm.tasks.checks import Check
from device_farm.tasks.hooks import short
from device_farm.tasks.placeholders import fill
from device_farm.tasks.task import Call, Chore, Script, Task
from device_farm.tasks.template import Template, flat

_MOST_TRIED = 200
"""Of the instances that differ only in what nothing reads. Seven in ten train."""
_QUOTING = re.compile(r"""[\s\\'"“”‘’]""")
_SLOT = re.compile("\0(\\d+)\0")


class Leaks:
    def __init__(self, templates: Sequence[Template]) -> None:
        self._shapes = {template.id: _Shapes(template) for template in templates}

    def of(self, task: Task) -> str:
        """Why a single task, as its template made it, may not be in a benchmark. Empty if it may."""
        if task.split != "benchmark":
            return f"{task.template} is of the {task.split} split here"
        return self.in_training(task)

    def in_training(self, task: Task) -> str:
        """How a single task is a training instance, whatever its own split. Empty if it is none."""
        views = _views(task)
        return next(
            (
                f"{task.template} has training instances that differ from this one only in wording or setup; "
                "make such a parameter one of its `extras`"
                if name == task.template
                else f"{task.template} is here a training instance of {name} in other words"
                for name, shapes in self._shapes.items()
                if any(map(shapes.trains, shapes.instances(views)))
            ),
            "",
        )

    def of_wording(self, instruction: str) -> str:
        """Likewise, for an instruction that no template made."""
        for template, params in self.worded(instruction):
            if template.split(template.index_of(params)) == "train":
                return f"its instruction is that of a training instance of {template.id}"
        return ""

    def worded(self, instruction: str) -> Iterator[tuple[Template, dict[str, Any]]]:
        """The instances that could be worded so, each as its template and parameters."""
        text = bare(instruction)
        for shapes in self._shapes.values():
            yield from ((shapes.template, p) for shape in shapes.wordings for p in shape.instances(text))

    def same(self, task: Task, other: Task) -> bool:
        """Whether `other`, of whatever template, is the same instance as `task`."""
        if (shapes := self._shapes.get(task.template)) is None:
            return _views(task)["route"] == _views(other)["route"]
        views = _views(other)
        return any(shape.admits(views[view], task.params) for view, shape in shapes.telling)

    def original(self, part: Task) -> Task:
        """A single task as it was before it was hardened, if its template still makes it."""
        try:
            template = self._shapes[part.template].template
            return template.task(template.index_of(part.params), given=part.extras)
        except (KeyError, ValueError):
            return part


def bare(text: str) -> str:
    """Without what quoting, spacing and letter case can change."""
    return _QUOTING.sub("", unicodedata.normalize("NFKC", text).casefold()).rstrip(".。!?")


class _Shape:
    """A text of a template's, which tells from a filled copy what the parameters were."""

    def __init__(self, template: Template, text: str) -> None:
        self._template, self._sources = template, template.params | template.extras
        self._slots = {
            slot: name for name, values in self._sources.items() for slot in flat({name: values[0]})
        }
        marked = fill(text, {slot: f"\0{at}\0" for at, slot in enumerate(self._slots)})
        self._pieces = _SLOT.split(bare(marked))
        self._used = [list(self._slots)[int(at)] for at in self._pieces[1::2]]
        self.reads = {self._slots[slot] for slot in self._used} & template.params.keys()

    def instances(self, text: str) -> Iterator[dict[str, Any]]:
        """The parameters that give this text."""
        if (found := self._match(text)) is None:
            return
        choices = []
        for name, values in self._template.params.items():
            if isinstance(values, range) and name in found:
                values = [found[name]]
            fitting = (v for v in values if _agrees({name: v}, found))
            choices.append(
                [v if isinstance(v, dict) else str(v) for v in itertools.islice(fitting, _MOST_TRIED)]
            )
        for chosen in itertools.islice(itertools.product(*choices), _MOST_TRIED):
            yield dict(zip(self._template.params, chosen, strict=True))

    def admits(self, text: str, params: Mapping[str, Any]) -> bool:
        return (found := self._match(text)) is not None and _agrees(params, found)

    def _match(self, text: str) -> dict[str, str] | None:
        if not text.startswith(self._pieces[0]) or not (match := self._pattern.fullmatch(text)):
            return None
        found = {slot: match[f"s{self._used.index(slot)}"] for slot in self._used}
        ranges = ((found[n], v) for n, v in self._sources.items() if n in found and isinstance(v, range))
        return found if all(int(number) in values for number, values in ranges) else None

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        pattern = re.escape(self._pieces[0])
        for at, (slot, after) in enumerate(zip(self._used, self._pieces[2::2], strict=True)):
            first = self._used.index(slot)
            pattern += f"(?P<s{at}>{self._any_value(slot)})" if first == at else f"(?P=s{first})"
            pattern += re.escape(after)
        return re.compile(pattern)

    def _any_value(self, slot: str) -> str:
        name = self._slots[slot]
        values = self._sources[name]
        if isinstance(values, range):
            return r"-?\d{1,20}"
        return "|".join(dict.fromkeys(re.escape(bare(flat({name: value})[slot])) for value in values))


class _Shapes:
    """The ways to recognise one template's instances."""

    def __init__(self, template: Template) -> None:
        self.template, script, example = template, template.script, template.task(0)
        slots = {slot: f"{{{slot}}}" for slot in flat(example.params)}
        self.wordings = [_Shape(template, wording) for wording in template.spec.instruction]
        goal, route = (_Shape(template, text) for text in _goal_and_route(script, slots, example.package))
        # A goal or a wording that leaves out a parameter, such as "Delete my alarm", fits unlike tasks too.
        self.telling = [("route", route)] if script.checks else []
        self.telling += [("goal", goal)] if script.checks and goal.reads >= route.reads else []
        self.telling += [
            ("wording", shape) for shape in self.wordings if not script.checks or shape.reads >= route.reads
        ]

    def instances(self, views: Mapping[str, str]) -> Iterator[dict[str, Any]]:
        return (params for view, shape in self.telling for params in shape.instances(views[view]))

    def trains(self, params: Mapping[str, Any]) -> bool:
        return self.template.split(self.template.index_of(params)) == "train"


def _agrees(params: Mapping[str, Any], found: Mapping[str, str]) -> bool:
    return all(found.get(slot, bare(str(text))) == bare(str(text)) for slot, text in flat(params).items())


def _views(task: Task) -> dict[str, str]:
    goal, route = _goal_and_route(task, flat(task.params), task.package)
    route = route if task.checks else task.instruction
    return {"goal": bare(goal), "route": bare(route), "wording": bare(task.instruction)}


def _goal_and_route(
    script: Script, params: Mapping[str, str], package: Callable[[str], str]
) -> tuple[str, str]:
    """What must come about, with the setup, and with the solution. Asking the user is part of the wording."""
    checks = [check for check in script.checks if not check.asked]
    goal = [*(_line(check, script, package) for check in checks), str(script.hand_off)]
    if any(check.call or isinstance(script.probes.get(check.probe or ""), Call) for check in checks):
        goal += [params[name] for name in sorted(params)]  # The user's Python may read any of them.
    moves = [move.parts for move in script.solution if move.ask_user is None]
    how = [f"{verb} {package(text) if verb.endswith('_app') else text}" for verb, text in moves]
    start = [entry if isinstance(entry, str) else _entry(entry) for entry in script.setup]
    return "|".join(goal + start), "|".join(goal + (how or start))


def _entry(chore: Chore) -> str:
    return str(chore.model_dump(exclude_defaults=True, exclude={"call"}).values())


def _line(check: Check, script: Script, package: Callable[[str], str]) -> str:
    probe = script.probes.get(check.probe or "")
    named = {
        "probe": short(probe.call) if isinstance(probe, Call) else probe,
        "app": check.app and package(check.app),
    }
    return str(check.model_copy(update=named))
