"""One phone, one holder: a lock on this machine, and a note of the episode that has yet to be cleared up."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from device_farm.device import Device
from device_farm.episodes.chores import Chores
from device_farm.episodes.guard import IRREVERSIBLE
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Episode, Job, Policy, Watcher
from device_farm.errors import DeviceError
from device_farm.store.atomic import write_file
from device_farm.tasks.task import digest

_PATIENCE_S = 5
"""A killed command's processes take a moment to let go."""


@dataclass(frozen=True)
class Slot:
    """How to reach one phone. It is sent to the host, so `connect` must pickle."""

    name: str
    connect: Callable[[], Device]
    private: bool = False
    """The phone lives and dies with its holder, so no one else could take it."""
    hardware_id: str | None = None
    """If it is known, the phone is locked before its driver starts, which could disturb another holder."""


@dataclass(frozen=True)
class _Debt:
    """What a dirty phone is owed: a job's teardown, and the commands that undo its provocations."""

    job: Job
    undo: tuple[str, ...] = ()


_DEBT = TypeAdapter(_Debt)


class Hold:
    """Raises DeviceError if the phone cannot be reached, or another command has it."""

    def __init__(self, slot: Slot) -> None:
        self.device = slot.connect()
        self._lock: FileLock | None = None
        self._note: Path | None = None
        self._begun: Path | None = None
        self._debt: _Debt | None = None
        try:
            if not slot.private:
                self._take(slot.name, slot.hardware_id or self.device.info().hardware_id)
            self.info = self.device.info()
        except BaseException:
            self.release()
            raise

    def _take(self, name: str, hardware_id: str) -> None:
        folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "phone-flywheel"
        folder.mkdir(parents=True, exist_ok=True)
        self._note = folder / f"{digest(hardware_id):016x}.json"
        self._lock = FileLock(self._note.with_suffix(".lock"), thread_local=False)
        try:
            self._lock.acquire(timeout=_PATIENCE_S)
        except Timeout as error:
            raise DeviceError(
                f"{name} is held by another flywheel command; wait for it, or stop it"
            ) from error
        if self._note.exists():
            self._debt = _DEBT.validate_json(self._note.read_bytes())

    def run(
        self, job: Job, policy: Policy, watcher: Watcher | None = None, screenshots: bool = False
    ) -> Episode:
        try:
            self.clear_up()
        except DeviceError as error:
            return Episode(job, self.info.hardware_id, "environment_error", str(error), left_dirty=True)
        if self._note and IRREVERSIBLE.intersection(job.task.allow):
            # Named after the job and not the phone, since any phone may be given it again.
            self._begun = self._note.with_name(f"{digest(job.key, job.task.instruction):016x}.begun")
            if self._begun.exists():
                detail = (
                    "an earlier command was stopped in this episode, perhaps after an irreversible action"
                )
                return Episode(job, self.info.hardware_id, "environment_error", detail, irreversible=True)
            self._begun.touch()

        def remember(undo: Sequence[str]) -> None:
            self._debt = _Debt(job, tuple(undo))
            if self._note:
                write_file(self._note, _DEBT.dump_json(self._debt))

        remember(())
        episode = run_episode(
            self.device,
            job,
            policy,
            watcher=watcher,
            screenshots=screenshots,
            info=self.info,
            remember=remember,
        )
        if not episode.left_dirty:
            self._mark_clean()
        return episode

    def clear_up(self) -> None:
        """Run the teardown that the phone is still owed, if any."""
        if debt := self._debt:
            try:
                Chores(self.device, self.info, debt.job.task, debt.undo).tear_down()
            except DeviceError as error:
                cure = f". Once you have cleared up by hand, delete {self._note}" if self._note else ""
                raise DeviceError(f"The teardown of {debt.job.task.template} fails: {error}{cure}") from error
            self._mark_clean()

    def acknowledge(self) -> None:
        """The last episode is safely stored."""
        if self._begun:
            self._begun.unlink(missing_ok=True)
            self._begun = None

    def _mark_clean(self) -> None:
        self._debt = None
        if self._note:
            self._note.unlink(missing_ok=True)

    def release(self) -> None:
        self.device.close()
        if self._lock:
            self._lock.release()
