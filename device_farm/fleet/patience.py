"""Decides when a command stops waiting for phones that do no sound work."""

import logging
import time

from device_farm.episodes.records import Episode
from device_farm.errors import DeviceError
from device_farm.fleet.messages import Outlook
from device_farm.fleet.rules import Rules

_FAULTS_A_PHONE = 4
"""One more than a job's attempts, so that one bad task cannot stop a lone phone."""
_OUTLOOKS_TO_BE_SURE = 4
log = logging.getLogger(__name__)


class Patience:
    """A rig that has never worked is reported at once, where one that has is given time to recover."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._any_played = rules, False
        self.faults, self.last_fault = 0, ""
        self.renew()

    def renew(self) -> None:
        """At the start of a shift, as the time since the last was not spent on phones."""
        self._calm_at, self._said, self._queued = time.monotonic(), "", 0

    def count(self, episode: Episode, phone: str) -> None:
        if episode.ending == "environment_error":
            self.faults, self.last_fault = self.faults + 1, f"{phone}: {episode.detail}"
        else:
            self._any_played = True
        if not episode.spoiled:
            self._calm_at = time.monotonic()

    def weigh(self, outlook: Outlook, *, playing: bool, waiting: bool) -> None:
        """Call it once for each outlook. Raises DeviceError when it has run out."""
        now = time.monotonic()
        # Between two failures a phone can look fit for a moment, which is no sign of other commands.
        self._queued = 0 if playing or outlook.stuck else self._queued + 1
        if self._queued > _OUTLOOKS_TO_BE_SURE:
            self._calm_at = now
        if playing or not outlook.stuck or not waiting:
            return
        if outlook.stuck != self._said:
            log.warning("No phone can work: %s", outlook.stuck)
            self._said = outlook.stuck
        most = min(_FAULTS_A_PHONE * outlook.phones, self._rules.brake.errors)
        if not self._any_played and self.faults >= most:
            why = f"Every phone that could do the work keeps failing. {self.last_fault}"
        elif now - self._calm_at > self._rules.patience_s:
            why = f"No sound episode for {self._rules.patience_s / 60:.0f} min: {outlook.stuck}"
        else:
            return
        raise DeviceError(f"{why}\nMend that, then run the same command to carry on.")
