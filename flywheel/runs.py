"""Starts a run of the loop, or carries one on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from device_farm.errors import InputError
from device_farm.tasks.task import digest
from flywheel.chart import draw_chart
from flywheel.collect import Collector
from flywheel.config import Config
from flywheel.history import Turn
from flywheel.loop import Loop
from flywheel.phones import farm_of, slots
from flywheel.progress import Progress, silent
from flywheel.suites import Suites
from flywheel.workspace import Workspace

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunResult:
    run: str
    turns: list[Turn]
    trained_templates: int
    templates: int
    checkpoint: Path
    """The best model, as a transformers folder."""
    chart: Path


def run(workspace: Workspace, config: Config, progress: Progress = silent) -> RunResult:
    """Make turn 0 and `config.turns` more. Called again with the same settings, it carries on."""
    suites = Suites(config)
    mark = fingerprint(workspace, config, suites)
    name = config.name or f"run-{mark[:6]}"
    with alone_in(workspace.runs / name):
        if not workspace.history.begin_run(name, mark, config.model_dump_json()):
            raise InputError(
                f"The run {name} began with other settings or tasks; restore them, or choose another name"
            )
        done = len(workspace.history.turns(name))
        log.info(
            "%s: %s, preset %s. It trains on %d of %d templates.",
            *(name, f"carrying on after turn {done - 1}" if done else "turn 0", config.preset),
            *(len(suites.trained), len(suites.templates)),
        )
        if done <= config.turns:
            _check_supply(suites, config)
            with farm_of(workspace, config.farm) as farm:
                for task in suites.examples():
                    farm.require(task)
                loop = Loop(name, Collector(workspace, farm, config, progress), suites)
                for number in range(done, config.turns + 1):
                    _announce(loop.turn(number))
        turns = workspace.history.turns(name)
        chart = draw_chart(turns, workspace.runs / name / "chart.png")
    best = workspace.runs / str(workspace.history.best(name))
    return RunResult(name, turns, len(suites.trained), len(suites.templates), best, chart)


def fingerprint(workspace: Workspace, config: Config, suites: Suites) -> str:
    """What makes work the same work. More turns, more phones or a moved task file do not change it."""
    settings = config.model_dump(
        mode="json", exclude={"preset": True, "name": True, "turns": True, "farm": True, "tasks": {"files"}}
    )
    virtual = slots(workspace, config.farm)[0].private
    return f"{digest(settings, virtual, [template.fingerprint for template in suites.templates]):016x}"


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """Keep a second command from writing the same run or checkpoint."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_name(f".{folder.name}.lock"))
    try:
        lock.acquire(timeout=2)
    except Timeout as error:
        raise InputError(f"Another command is working on {folder}; wait for it, or stop it") from error
    try:
        yield
    finally:
        lock.release()


def _check_supply(suites: Suites, config: Config) -> None:
    """Say what the tasks are too few for, before any phone time is spent."""
    suites.demonstrations(1)
    if config.turns and len(suites.fixed("validation", min(2, config.evaluation.validation))) < 2:
        log.warning(
            "There are fewer than two validation tasks, so no turn's model can be promoted except by "
            "`flywheel model promote`. A tenth of the instances validate: add parameter values."
        )


def _announce(turn: Turn) -> None:
    score = (
        "no held-out task was scored"
        if turn.held_out_success is None
        else f"held-out {turn.held_out_success:.0%}"
    )
    log.info(
        "Turn %d: %s; %s (%s)",
        turn.turn,
        score,
        "promoted" if turn.promoted else "not promoted",
        turn.promotion,
    )
