"""One phone, one holder: a lock on this machine, and a note of the episode that has yet to be cleared up."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from device_farm.device import Device
from device_farm.episodes.guard import IRREVERSIBLE
from device_farm.episodes.loop import run_commands, run_episode, teardown_of
from device_farm.episodes.records import Episode, Job, Policy, Watcher
from device_farm.errors import DeviceError
from device_farm.store.atomic import write_file

_JOB = TypeAdapter(Job)
_PATIENCE_S = 5
"""A killed command's processes take a moment to let go."""


@dataclass(frozen=True)
class Slot:
    """How to reach one phone. It is sent to the host, so `connect` must pickle."""

    name: str
    connect: Callable[[], Device]
    private: bool = False
    """The phone lives and dies with its holder, so no one else could take it."""


class Hold:
    """Raises DeviceError if the phone cannot be reached, or another command has it."""

    def __init__(self, slot: Slot) -> None:
        self.device = slot.connect()
        self.info = self.device.info()
        self._lock: FileLock | None = None
        self._note: Path | None = None
        self._dirty_from: Job | None = None
        if slot.private:
            return
        folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "phone-flywheel"
        folder.mkdir(parents=True, exist_ok=True)
        self._note = folder / f"{hashlib.sha256(self.info.hardware_id.encode()).hexdigest()[:16]}.json"
        self._lock = FileLock(self._note.with_suffix(".lock"), thread_local=False)
        try:
            self._lock.acquire(timeout=_PATIENCE_S)
        except Timeout as error:
            raise DeviceError(
                f"{slot.name} is held by another flywheel command; wait for it, or stop it"
            ) from error
        if self._note.exists():
            self._dirty_from = _JOB.validate_json(self._note.read_bytes())

    def cut_short(self) -> Episode | None:
        """The episode that the last holder died in, if a second try could repeat something irreversible."""
        job = self._dirty_from
        if job is None or not IRREVERSIBLE.intersection(job.task.allow):
            return None
        detail = "the command was killed during this episode, perhaps after an irreversible action"
        return Episode(job, self.info.hardware_id, "environment_error", detail, irreversible=True)

    def run(
        self, job: Job, policy: Policy, watcher: Watcher | None = None, screenshots: bool = False
    ) -> Episode:
        try:
            if self._dirty_from:
                run_commands(self.device, teardown_of(self._dirty_from.task))
        except DeviceError as error:
            cure = f"; if you have cleared up by hand, delete {self._note}" if self._note else ""
            detail = (
                f"the teardown of {self._dirty_from and self._dirty_from.task.template} fails: {error}{cure}"
            )
            return Episode(job, self.info.hardware_id, "environment_error", detail, left_dirty=True)
        self._dirty_from = job
        if self._note:
            write_file(self._note, _JOB.dump_json(job))
        episode = run_episode(
            self.device, job, policy, watcher=watcher, screenshots=screenshots, info=self.info
        )
        self._dirty_from = job if episode.left_dirty else None
        return episode

    def acknowledge(self) -> None:
        """The last episode is safely stored."""
        if self._note and not self._dirty_from:
            self._note.unlink(missing_ok=True)

    def release(self) -> None:
        if self._lock:
            self._lock.release()
