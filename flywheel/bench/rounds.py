"""A benchmark round: frozen tasks, and the hash that names them."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from device_farm.tasks.task import Task
from flywheel.bench.axes import difficulty
from flywheel.bench.portable import Code, body_of, sha256

NAME = r"^\w[\w.-]{0,80}$"
"""Of a benchmark."""


@dataclass(frozen=True)
class Entry:
    task: Task
    """As `freeze` gives it."""
    anchor: bool = False
    """It was carried over to tie this round to the one before."""

    @cached_property
    def hash(self) -> str:
        return sha256(body_of(self.task))

    @property
    def id(self) -> str:
        return f"{self.task.template}#{self.hash[:12]}"


@dataclass(frozen=True)
class Round:
    bench: str
    number: int
    entries: tuple[Entry, ...]
    kind: Literal["evolving", "fixed", "imported"] = "evolving"
    code: Code = field(default_factory=dict)
    quotas: dict[str, dict[str, int]] = field(default_factory=dict)
    """The tasks wanted for each value of each axis."""
    shortfalls: tuple[str, ...] = ()
    """Its size and its quotas, where they could not be filled; and then why tasks were left out."""
    retired: tuple[str, ...] = ()
    """The ids of the last round's tasks that left as mastered."""
    expected: float | None = None
    """The success forecast for the best policy of the last round."""

    @property
    def hash(self) -> str:
        """Of its tasks and their Python, in any order, under any name."""
        return sha256(sorted(entry.hash for entry in self.entries))

    @property
    def difficulty(self) -> float | None:
        return statistics.fmean(difficulty(entry.task) for entry in self.entries) if self.entries else None


def template_of(instance: str) -> str:
    return instance.rpartition("#")[0]


def instances_in(tasks: Iterable[Task]) -> set[str]:
    """Those that the tasks are, or were made from."""
    return {instance for task in tasks for instance in task.sources or (task.instance,)}
