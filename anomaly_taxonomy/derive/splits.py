"""Keeps the instructions of validation, held-out and benchmark instances out of derived samples."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from device_farm.tasks.leaks import Leaks, bare
from device_farm.tasks.task import Task, instance_of, split_of
from device_farm.tasks.template import Template, flat


class Reserved:
    """`instruction in reserved`: whether an instance that is not for training could be worded so.

    Whatever their split, so are those of the `held_back` templates, and those that a round holds
    (`benchmarked`, by `Task.instance`).
    """

    def __init__(
        self,
        templates: Sequence[Template] = (),
        benchmarked: Collection[str] = (),
        held_back: Collection[Template] = (),
    ) -> None:
        self._benchmarked, self._held_back = benchmarked, held_back
        self._known, self._leaks = {template.id for template in templates}, Leaks(templates)

    def __contains__(self, instruction: object) -> bool:
        return any(
            (template.spec.split or split_of(template.id, params)) != "train"
            or template in self._held_back
            or instance_of(template.id, params) in self._benchmarked
            for template, params in self._leaks.worded(str(instruction))
        )

    def admits(self, instruction: str, task: Task) -> bool:
        """Whether it may stand in for the task's own, which it is not."""
        if bare(instruction) == bare(task.instruction) or instruction in self:
            return False
        return task.template in self._known or _stays_in_training(task, instruction)


def _stays_in_training(task: Task, instruction: str) -> bool:
    """With no template to go by, every way to read it as the task with other values must be for training."""
    return all(
        params == task.params or (params is not None and split_of(task.template, params) == "train")
        for params in _readings(task, instruction)
    )


def _readings(task: Task, instruction: str) -> Iterator[dict[str, Any] | None]:
    """The parameters that would give it. None where a value with fields changed, as the rest are unknown."""
    names = {text: key for key, text in flat(task.params).items() if text}
    if not names:
        return
    parts = re.split(f"({'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})", task.instruction)
    start, end = parts[0], parts[-1]
    if len(parts) == 1 or not (instruction.startswith(start) and instruction.endswith(end)):
        return
    for values in _cuts(instruction[len(start) : len(instruction) - len(end)], parts[2:-1:2]):
        changed = {names[old]: new for old, new in zip(parts[1::2], values, strict=True) if old != new}
        yield task.params | changed if changed.keys() <= task.params.keys() else None


def _cuts(text: str, between: Sequence[str]) -> Iterator[list[str]]:
    """Every way to cut the text into values with these words between them."""
    if not between:
        yield [text]
        return
    for at in range(1, len(text) - len(between[0])):
        if text.startswith(between[0], at):
            yield from ([text[:at], *rest] for rest in _cuts(text[at + len(between[0]) :], between[1:]))
