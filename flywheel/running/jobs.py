"""Runs flywheel commands as Ray jobs, which outlive the terminal.

Each job is a folder in the workspace, with its record and its log, so both outlast the cluster too.
"""

import codecs
import json
import logging
import os
import secrets
import select
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from device_farm.errors import DeviceError, InputError
from device_farm.fleet import ray_jobs
from device_farm.fleet.head import control_client
from device_farm.fleet.locks import locked, owned
from device_farm.fleet.machine import using_machine_node
from device_farm.fleet.node import TEARDOWN_S, Node
from device_farm.store.atomic import write_file

if TYPE_CHECKING:
    from flywheel.workspace import Workspace

_log = logging.getLogger(__name__)

_START_S = 180
_TAIL_BYTES = 2**18
_LOST = "Its processes were killed, or its cluster or machine went down"


@dataclass(frozen=True)
class Job:
    id: int
    command: list[str]
    """The words after `flywheel`."""
    folder: str
    """Where it was submitted, and runs."""
    ray_id: str
    submitted: str
    status: Literal["starting", "running", "succeeded", "failed", "stopped"] = "starting"
    ended: str | None = None
    exit_status: int | None = None
    reason: str = ""
    """Why it failed, where its log would not say."""

    @property
    def active(self) -> bool:
        return self.status in ("starting", "running")


class Reached(NamedTuple):
    work: str
    """A run's work starts with its name, as in RUN/turn-1/collect."""
    done: int
    total: int


@dataclass(frozen=True)
class JobFiles:
    folder: Path

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    @property
    def progress(self) -> Path:
        return self.folder / "progress.json"

    @property
    def lock(self) -> Path:
        """Its runner holds this for life."""
        return self.folder / "runner.lock"

    @property
    def stop_note(self) -> Path:
        """There once a stop has begun, since Ray kills the runner too if the stop takes too long."""
        return self.folder / "stopping"

    def read(self) -> Job:
        return Job(**json.loads((self.folder / "job.json").read_bytes()))

    def write(self, job: Job) -> None:
        write_file(self.folder / "job.json", json.dumps(asdict(job), indent=2).encode())

    def truth(self) -> Job:
        """The record, corrected if its runner died without a word."""
        job = self.read()
        if job.active and not owned(self.folder / "submitter.lock") and not owned(self.lock):
            job = self.read()
            if job.active:
                return replace(job, status="stopped" if self.stop_note.exists() else "failed", reason=_LOST)
        return job


def submit_job(workspace: "Workspace", command: Sequence[str]) -> Job:
    """Start `flywheel COMMAND` on this machine's cluster, with this process's folder, environment and Python.

    With no cluster it starts the shared instance, which stays up until the job ends.
    """
    with using_machine_node(start=True) as node:
        assert node
        control_client(node.address)
        files = _new_folder(workspace)
        number = int(files.folder.name)
        job = Job(number, list(command), str(Path.cwd()), f"flywheel-{number}-{secrets.token_hex(4)}", now())
        with locked(files.folder / "submitter.lock"):
            files.log.touch()
            files.write(job)
            try:
                own = {"FLYWHEEL_WORKSPACE": str(workspace.folder), "RAY_ADDRESS": node.address}
                _start(node, files, {**os.environ, **own})
            except (DeviceError, KeyboardInterrupt) as error:
                if files.read().status == "starting":
                    reason = str(error) or "Its submission was interrupted"
                    files.write(replace(job, status="failed", ended=now(), reason=reason))
                raise
        return files.truth()


def list_jobs(workspace: "Workspace", number: int | None = None) -> list[Job]:
    """Oldest first; or only the one of that number. It needs no cluster."""
    records = workspace.folder.glob(f"jobs/{'*' if number is None else number}/job.json")
    return sorted((JobFiles(record.parent).truth() for record in records), key=lambda job: job.id)


def find_job(workspace: "Workspace", number: int | None = None) -> Job:
    """With no number, the newest."""
    jobs = list_jobs(workspace, number)
    if not jobs:
        raise InputError(
            f"{workspace.folder} has no job{f' {number}' if number else ''}; see `flywheel jobs list`"
        )
    return jobs[-1]


def job_log(workspace: "Workspace", number: int | None = None, *, follow: bool = False) -> Iterator[str]:
    """What the job has printed, in pieces; with `follow`, until it ends."""
    files = _files(workspace, find_job(workspace, number))
    with files.log.open(encoding="utf-8", errors="replace") as log:
        while True:
            more = follow and files.truth().active
            yield from iter(lambda: log.read(2**16), "")
            if not more:
                return
            time.sleep(0.2)


def log_since(workspace: "Workspace", job: Job, offset: int = 0) -> tuple[str, int]:
    """What it has printed since that byte, and the offset to ask for next. Of a flood, only the end."""
    with _files(workspace, job).log.open("rb") as log:
        start = log.seek(max(offset, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        text = decoder.decode(log.read(_TAIL_BYTES))
        if start > offset:
            text = f"[Lines are left out; see `flywheel jobs logs {job.id}`]\n" + text.split("\n", 1)[-1]
        return text, log.tell() - len(decoder.getstate()[0])


def progress_of(workspace: "Workspace", job: Job) -> Reached | None:
    """The last that its command reported."""
    file = _files(workspace, job).progress
    return Reached(*json.loads(file.read_bytes())) if file.exists() else None


def stop_job(workspace: "Workspace", number: int) -> Job:
    """Stop it as Ctrl-C would, and wait until its phones are torn down. One that has ended is left be."""
    files = _files(workspace, find_job(workspace, number))
    while files.truth().status == "starting":
        time.sleep(0.1)
    with using_machine_node(start=False) as node:
        if (job := files.truth()).active:
            if not node:
                raise InputError(f"Job {number} runs on another machine or for another user; stop it there")
            control_client(node.address)
            ray_jobs.stop(node, job.ray_id)
            _log.info("Stopping job %d. Its phones get up to %d s for their teardowns.", number, TEARDOWN_S)
            while owned(files.lock):
                time.sleep(0.1)
    return files.truth()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _files(workspace: "Workspace", job: Job) -> JobFiles:
    return JobFiles(workspace.folder / "jobs" / str(job.id))


def _new_folder(workspace: "Workspace") -> JobFiles:
    numbers = count(max((job.id for job in list_jobs(workspace)), default=0) + 1)
    while True:
        with suppress(FileExistsError):
            (folder := workspace.folder / "jobs" / str(next(numbers))).mkdir(parents=True)
            return JobFiles(folder)


def _start(node: Node, files: JobFiles, environment: dict[str, str]) -> None:
    """Returns once the runner has read the environment, and keeps the cluster up by itself."""
    unsent = json.dumps(environment).encode() + b"\n"
    deadline = time.monotonic() + _START_S
    # The environment holds keys. It goes through a pipe, and so is in no file and no record of Ray's.
    pipe = Path(node.folder, name := files.read().ray_id)
    os.mkfifo(pipe, 0o600)
    # Opened for reading too, a pipe does not wait for a reader that may never come.
    descriptor = os.open(pipe, os.O_RDWR | os.O_NONBLOCK)
    try:
        ray_jobs.submit(
            node, name, [sys.executable, "-Pm", "flywheel.running.job_runner", str(files.folder), str(pipe)]
        )
        while (job := files.read()).status == "starting":
            ending = ray_jobs.ending(node, job.ray_id)
            if (ending or time.monotonic() > deadline) and files.read().status == "starting":
                said = (ending or "it took too long").strip().rpartition("\n")[2]
                raise DeviceError(f"Ray did not start job {job.id}: {said}")
            if select.select([], [descriptor] if unsent else [], [], 0.2)[1]:
                unsent = unsent[os.write(descriptor, unsent) :]
    finally:
        os.close(descriptor)
        pipe.unlink(missing_ok=True)
