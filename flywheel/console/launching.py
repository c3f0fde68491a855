"""What the Training and Benchmark pages share: forms that start jobs, and a job's state, log and stop."""

import multiprocessing
import shlex
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field, StringConstraints

from device_farm.errors import DeviceError, InputError
from flywheel.config import load_config, preset_names
from flywheel.console.pages import workspace_of
from flywheel.running.jobs import Job, Reached, find_job, list_jobs, log_since, progress_of
from flywheel.workspace import CONFIG_FILE, Workspace

router = APIRouter()

Word = Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000, pattern=r"^[^\x00]*$")]
Offset = Annotated[int, Query(ge=0, lt=2**62)]


class Launch(BaseModel):
    preset: Word | None = None
    settings: str = Field("", max_length=20_000, pattern=r"^[^\x00]*$")

    @property
    def overrides(self) -> list[str]:
        """A line holds several as a shell would take them, or else one that has spaces in it."""
        found = []
        for line in filter(None, map(str.strip, self.settings.splitlines())):
            words = [line]
            with suppress(ValueError):
                words = shlex.split(line)
            found += words if all(word.find("=") > 0 for word in words) else [line]
        return found

    def start(self, request: Request, function: str, *arguments: object) -> dict[str, str]:
        """By that function of flywheel.running.launch. The browser is sent on to the job's page."""
        workspace = workspace_of(request)
        if self.preset not in (None, *preset_names()):
            raise InputError(f"There is no preset {self.preset!r}")
        load_config(self.preset or _own_config(workspace), self.overrides)  # A slip is told without a wait.
        job = apart(workspace, f"flywheel.running.launch:{function}", self.preset, self.overrides, *arguments)
        return {"go": shown(workspace, job).address}


class Shown(NamedTuple):
    job: Job
    reached: Reached | None

    @property
    def section(self) -> str:
        return "benchmark" if self.job.command[:1] == ["bench"] else "training"

    @property
    def address(self) -> str:
        return f"/{self.section}/jobs/{self.job.id}"

    @property
    def command(self) -> str:
        return shlex.join(["flywheel", *self.job.command])

    @property
    def submitted(self) -> float:
        return datetime.fromisoformat(self.job.submitted).timestamp()

    @property
    def scope(self) -> str | None:
        """The run or the benchmark that it works on, once it has begun to."""
        if self.section == "training":
            return self.reached.work.partition("/")[0] if self.reached else None
        named = [word.removeprefix("--bench=") for word in self.job.command if word.startswith("--bench=")]
        return named[0] if named else self.reached and self.reached.work.split("/")[0].removeprefix("bench-")


def shown(workspace: Workspace, job: Job) -> Shown:
    return Shown(job, progress_of(workspace, job))


def jobs_of(workspace: Workspace, section: str) -> list[Shown]:
    """Those at work first, then the newest."""
    jobs = sorted(list_jobs(workspace), key=lambda job: (not job.active, -job.id))
    return [one for job in jobs if (one := shown(workspace, job)).section == section]


def presets_of(workspace: Workspace) -> dict[str, str]:
    """The choices of a form, and their labels."""
    own = CONFIG_FILE if _own_config(workspace) else "default (phones if any, else demo)"
    return {"": own} | {name: name for name in preset_names()}


def apart(workspace: Workspace, function: str, *arguments: object) -> Any:
    """Calls `module:name` in a new process.

    Ray may end a client whose cluster has gone, and a config's own Python may import anything.
    """
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            return pool.submit(_call, workspace.folder, function, arguments).result()
        except BrokenProcessPool as error:
            raise DeviceError("The console's helper process died; see the console's terminal") from error


def _own_config(workspace: Workspace) -> Path | None:
    return file if (file := workspace.folder / CONFIG_FILE).exists() else None


def _call(folder: Path, function: str, arguments: tuple[object, ...]) -> object:
    with Workspace(folder) as workspace:
        return resolve_name(function)(workspace, *arguments)


@router.get("/jobs/{number}/log")
def log(request: Request, number: int, offset: Offset = 0) -> dict[str, object]:
    workspace = workspace_of(request)
    job = find_job(workspace, number)
    text, offset = log_since(workspace, job, offset)
    return {"text": text, "offset": offset, "active": job.active}


@router.post("/jobs/{number}/stop")
def stop(request: Request, number: int) -> None:
    """It answers once the phones are torn down."""
    apart(workspace_of(request), "flywheel.running.jobs:stop_job", number)
