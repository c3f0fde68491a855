"""The runs and lone stages that have figures, read from the workspace while they work."""

from dataclasses import dataclass
from typing import NamedTuple

from device_farm.errors import InputError
from device_farm.fleet.locks import owned
from flywheel.running.history import Turn
from flywheel.workspace import Workspace
from training.metrics import LOG, read_log_from

_LONE_STAGES = ("train-*", "agentic-rl-*")
_BYTES_AT_ONCE = 2**21


@dataclass(frozen=True)
class Run:
    name: str
    preset: str | None
    """None for a stage that `flywheel train` ran."""
    turns: list[Turn]
    best: str | None
    working: bool
    """A job or a terminal's command is at it. Unknown, and so false, for a lone stage."""
    logged_at: float | None

    @property
    def held_out(self) -> float | None:
        """Of its best, if that has been scored."""
        return next((t.held_out_success for t in reversed(self.turns) if t.best == self.best), None)


class Point(NamedTuple):
    stage: str
    step: int
    figures: dict[str, float | None]


def run_names(workspace: Workspace) -> list[str]:
    """The newest run first, then the lone stages."""
    lone = [log.parent.name for kind in _LONE_STAGES for log in sorted(workspace.runs.glob(f"{kind}/{LOG}"))]
    return list(dict.fromkeys([*reversed(workspace.history.runs()), *lone]))


def find_run(workspace: Workspace, name: str) -> Run:
    history, log = workspace.history, workspace.runs / name / LOG
    if name not in history.runs() and name not in run_names(workspace):
        raise InputError(f"{workspace.folder} has no run {name}")
    return Run(
        *(name, history.settings(name).get("preset"), history.turns(name), history.best(name)),
        owned(workspace.runs / f".{name}.lock"),
        log.stat().st_mtime if log.exists() else None,
    )


def points_since(workspace: Workspace, run: Run, offset: int = 0) -> tuple[list[Point], int]:
    """Some of its trainers' and turns' figures from that byte of its log, and the offset to ask for next."""
    entries, offset = read_log_from(workspace.runs / run.name, offset, _BYTES_AT_ONCE)
    return [Point(e["stage"], e["step"], e["figures"]) for e in entries if "episodes" not in e], offset
