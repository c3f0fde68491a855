"""One phone, one holder: a lock on this machine, and a note of the episode that has yet to be cleared up."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ConfigDict, TypeAdapter

from device_farm.device import Device, DeviceInfo
from device_farm.episodes.chores import Chores
from device_farm.episodes.fit import Labels
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Episode, Job, Policy, Watcher
from device_farm.errors import DeviceError, InputError
from device_farm.fleet.locks import owned
from device_farm.fleet.state import state_folder
from device_farm.store.atomic import write_file
from device_farm.tasks import hooks
from device_farm.tasks.task import digest
from device_farm.versions import require_readable

_PATIENCE_S = 5
"""A killed command's processes take a moment to let go."""


@dataclass(frozen=True)
class Slot:
    """How to reach one phone. It is sent to the host, so `connect` must pickle."""

    name: str
    connect: Callable[[], Device] = field(compare=False)
    private: bool = False
    """The phone lives and dies with its holder, so no one else could take it."""
    hardware_id: str | None = None
    """If it is known, the phone is locked before its driver starts, which could disturb another holder."""
    info: DeviceInfo | None = field(default=None, hash=False)
    """What it said when it was registered."""
    labels: Labels = field(default_factory=Labels)
    glance: Callable[[], bytes] | None = field(default=None, compare=False)
    """Takes a screenshot, and starts or changes nothing on the phone."""

    @property
    def id(self) -> str:
        return self.hardware_id or self.name


@dataclass(frozen=True)
class _Debt:
    """What a dirty phone is owed: a job's teardown, and the commands that undo its provocations."""

    job: Job
    undo: tuple[str, ...] = ()
    code: dict[str, bytes] = field(default_factory=dict)
    version: int = 1

    __pydantic_config__ = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


_DEBT = TypeAdapter(_Debt)


class Hold:
    """Raises DeviceError if the phone cannot be reached, or another command has it."""

    def __init__(self, slot: Slot) -> None:
        self.device = slot.connect()
        self._lock: FileLock | None = None
        self._note: Path | None = None
        self._debt: _Debt | None = None
        try:
            if not slot.private:
                self._take(slot.name, slot.hardware_id or self.device.info().hardware_id)
            self.info = self.device.info()
        except BaseException:
            self.release()
            raise

    def _take(self, name: str, hardware_id: str) -> None:
        self._note = _note_of(hardware_id)
        self._lock = FileLock(self._note.with_suffix(".lock"), thread_local=False)
        try:
            self._lock.acquire(timeout=_PATIENCE_S)
        except Timeout as error:
            raise DeviceError(
                f"{name} is held by another flywheel command; wait, or `flywheel devices pause` it"
            ) from error
        if self._note.exists():
            self._debt = _read_debt(self._note)

    @property
    def dirty(self) -> bool:
        return self._debt is not None

    def run(
        self,
        job: Job,
        policy: Policy,
        watcher: Watcher | None = None,
        screenshots: bool = False,
        code: dict[str, bytes] | None = None,
    ) -> Episode:
        """`code` is the task's Python, if that lies on another machine."""
        try:
            self.clear_up()
        except DeviceError as error:
            unplayed = Episode(job, self.info.hardware_id, "environment_error", str(error), left_dirty=True)
            return unplayed.on(self.info)
        _lay_out(code or {})

        def remember(undo: Sequence[str]) -> None:
            self._debt = _Debt(job, tuple(undo), code or {})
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
            _lay_out(debt.code)
            try:
                Chores(self.device, self.info, debt.job.task, debt.undo).tear_down()
            except DeviceError as error:
                cure = f". Once you have cleared up by hand, delete {self._note}" if self._note else ""
                raise DeviceError(f"The teardown of {debt.job.task.template} fails: {error}{cure}") from error
            self._mark_clean()

    def _mark_clean(self) -> None:
        self._debt = None
        if self._note:
            self._note.unlink(missing_ok=True)

    def release(self) -> None:
        self.device.close()
        if self._lock:
            self._lock.release()


def is_held(hardware_id: str) -> bool:
    """By any command or host on this machine."""
    return owned(_note_of(hardware_id).with_suffix(".lock"))


def _note_of(hardware_id: str) -> Path:
    return state_folder() / f"{digest(hardware_id):016x}.json"


def _read_debt(note: Path) -> _Debt:
    """A note that cannot be understood stays, and its phone is not used."""
    content = note.read_bytes()
    try:
        require_readable(f"The note of its teardown, {note},", json.loads(content).get("version"))
    except InputError as error:
        raise DeviceError(str(error)) from error
    return _DEBT.validate_json(content)


def _lay_out(code: dict[str, bytes]) -> None:
    for path, source in code.items():
        copy = state_folder() / "tasks" / f"{digest(str(Path(path).parent)):016x}" / Path(path).name
        if not copy.exists() or copy.read_bytes() != source:
            write_file(copy, source)
        hooks.COPIES[path] = str(copy)
