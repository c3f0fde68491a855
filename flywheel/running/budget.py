"""Says when a run's deadline or its phone-hours are reached."""

import time

from device_farm.store.episodes import Episodes
from flywheel.config import BudgetSettings
from training.stopping import Stopped

_DEADLINE = "the deadline passed"


class Budget:
    """Phone time is that of the episodes stored under `scope`, by this command or an earlier one."""

    def __init__(self, settings: BudgetSettings, episodes: Episodes, scope: str) -> None:
        self._phone_hours, self._episodes, self._scope = settings.phone_hours, episodes, scope
        ends = [settings.deadline.timestamp()] if settings.deadline else []
        ends += [time.time() + settings.hours * 3600] if settings.hours else []
        self.deadline = min(ends, default=None)
        """As `time.time()` gives it."""
        self._spent, self._fresh_until = 0.0, 0.0

    def reached(self) -> str | None:
        """Why no more episodes may start, if so."""
        if self._late():
            return _DEADLINE
        if self._phone_hours and self._phone_seconds() >= self._phone_hours * 3600:
            return f"its {self._phone_hours:g} phone-hours are spent"
        return None

    def require_time(self) -> None:
        """Before work that takes no phones. Raises Stopped."""
        if self._late():
            raise Stopped(_DEADLINE)

    def _late(self) -> bool:
        return self.deadline is not None and time.time() >= self.deadline

    def _phone_seconds(self) -> float:
        if (asked := time.monotonic()) >= self._fresh_until:
            self._spent = self._episodes.seconds(self._scope)
            # The sum grows with the run, and is asked for before every episode.
            self._fresh_until = asked + 20 * (time.monotonic() - asked)
        return self._spent
