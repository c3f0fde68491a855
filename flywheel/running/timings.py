"""Where a run's time went, over all the commands that worked on it."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from device_farm.store.database import under
from flywheel.workspace import Workspace


@dataclass(frozen=True)
class Spent:
    work: str
    """Such as `collect`, `sft` or `held-out`."""
    seconds: float
    """By the clock. What a kill cut short is not counted."""
    phone_seconds: float
    """Of all phones together."""
    cost: float
    """Of the policy's replies, at the server's prices."""


class Timings:
    def __init__(self, workspace: Workspace) -> None:
        self._database, self._episodes = workspace.database, workspace.episodes

    @contextmanager
    def of(self, scope: str) -> Iterator[None]:
        """The scope's last part names the work, and any episodes that it plays lie under it."""
        self._database.run("INSERT OR IGNORE INTO timings VALUES (?, 0)", scope)
        started = time.monotonic()
        try:
            yield
        finally:
            seconds = time.monotonic() - started
            self._database.run("UPDATE timings SET seconds = seconds + ? WHERE scope = ?", seconds, scope)

    def spent(self, run: str) -> list[Spent]:
        """Over all turns, the longest first."""
        parts = defaultdict(list)
        for scope, seconds in self._database.run(
            f"SELECT * FROM timings WHERE {under('scope')}", run
        ).fetchall():
            parts[scope.rpartition("/")[2]].append(
                (seconds, self._episodes.seconds(scope), self._episodes.cost(scope))
            )
        totals = [Spent(work, *map(sum, zip(*rows, strict=True))) for work, rows in parts.items()]
        return sorted(totals, key=lambda spent: -spent.seconds)
