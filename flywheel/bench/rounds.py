"""A benchmark round."""

import statistics
from dataclasses import dataclass

from device_farm.tasks.task import Task


@dataclass(frozen=True)
class Entry:
    task: Task
    difficulty: int


@dataclass(frozen=True)
class Round:
    number: int
    entries: tuple[Entry, ...]
    retired: tuple[str, ...] = ()
    """The instances mastered in earlier rounds."""
    shortfalls: tuple[str, ...] = ()
    """The quotas that the templates could not fill."""

    @property
    def difficulty(self) -> float | None:
        return statistics.fmean(entry.difficulty for entry in self.entries) if self.entries else None
