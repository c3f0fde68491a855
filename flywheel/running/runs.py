"""Starts a run of the loop, or carries one on."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from anomaly_taxonomy.records import REPLAY
from device_farm.errors import InputError
from device_farm.fleet.cluster import on_cluster
from flywheel.collecting.collect import Collector
from flywheel.collecting.desk import assessors_of
from flywheel.collecting.suites import Suites
from flywheel.config import GIVEN, Config
from flywheel.devices.phones import farm_of, require_phones
from flywheel.learning.stages import Stages
from flywheel.loop import SERVED, Loop
from flywheel.maps.tasks.apps import with_app_tasks
from flywheel.progress import Progress, silent
from flywheel.running.chart import draw_chart
from flywheel.running.fingerprint import fingerprint
from flywheel.running.history import Turn
from flywheel.running.preflight import check_model, check_servers, check_settings, check_supply
from flywheel.running.timings import Spent, Timings
from flywheel.workspace import Workspace
from training.stages.workers import require_gpus
from training.stopping import Stopped

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunResult:
    run: str
    turns: list[Turn]
    """Those that are finished."""
    trained_templates: int
    templates: int
    checkpoint: Path | None
    """The best model, as a transformers or peft folder. None before turn 0 ends, or for a server's model."""
    chart: Path | None
    stopped: str | None
    """Which budget ended it early."""
    spent: list[Spent]


def run(workspace: Workspace, config: Config, *, progress: Progress = silent) -> RunResult:
    """Make turn 0 and `config.turns` more. Called again with the same settings, it carries on."""
    check_settings(config)
    config = with_app_tasks(workspace, config, progress)
    suites, stopped = Suites(config, workspace.benches.reserved()), None
    mark = fingerprint(workspace, config, suites)
    name = run_name(config, mark)
    with alone_in(workspace.runs / name):
        workspace.history.begin_run(name, mark, config.model_dump_json())
        done = len(workspace.history.turns(name))
        if done <= config.turns and not config.compute.cluster:
            require_phones(workspace, config.farm)
        log.info(
            "%s: %s, preset %s. It trains on %d of %d templates.",
            *(name, f"carrying on after turn {done - 1}" if done else "turn 0", config.preset),
            *(len(suites.trained), len(suites.templates)),
        )
        try:
            if done <= config.turns:
                _turn(workspace, config, suites, name, range(done, config.turns + 1), progress)
        except Stopped as stop:
            stopped = str(stop)
        turns = workspace.history.turns(name)
        chart = draw_chart(turns, workspace.runs / name / "chart.png") if turns else None
    best = workspace.history.best(name)
    checkpoint = workspace.runs / best if best and not best.endswith(f"/{SERVED}") else None
    spent = Timings(workspace).spent(name)
    return RunResult(
        name, turns, len(suites.trained), len(suites.templates), checkpoint, chart, stopped, spent
    )


def run_name(config: Config, mark: str) -> str:
    if config.name in (*GIVEN, REPLAY):
        raise InputError(f"The name {config.name} is kept for other episodes; choose another")
    return config.name or f"run-{mark[:6]}"


def _turn(
    workspace: Workspace, config: Config, suites: Suites, name: str, numbers: range, progress: Progress
) -> None:
    with (
        Stages(workspace, config, name, progress, [name, *config.data.scopes]) as stages,
        ExitStack() as stack,
    ):
        stages.budget.require_time()
        with Timings(workspace).of(f"{name}/starting"):
            for warning in check_supply(workspace, config, suites):
                log.warning(warning)
            check_servers(workspace, config)
            for warning in check_model(workspace, config):
                log.warning(warning)
            collector = stack.enter_context(collecting(stages, progress))
            for task in suites.examples():
                collector.farm.require(task)
            if config.turns:
                require_gpus(config.compute)
        loop = Loop(name, stages, collector, suites)
        for number in numbers:
            _announce(loop.turn(number))


@contextmanager
def collecting(stages: Stages, progress: Progress) -> Iterator[Collector]:
    """On the config's phones, within its budget, and with screenshots if its dialect shows them."""
    workspace, config = stages.workspace, stages.config
    settings = config.farm.model_copy(update={"screenshots": config.farm.screenshots or stages.dialect.sees})
    # A process is connected to one cluster, so the trainer's must be the farm's too.
    cluster, assessors = config.compute.cluster, assessors_of(workspace, config)
    if judge := assessors.panel.chat:
        judge.check()
    if assessors.teacher:
        assessors.teacher.presume_sound()
    with (
        on_cluster(cluster, shared=False) if cluster else nullcontext(),
        farm_of(workspace, settings) as farm,
    ):
        yield Collector(workspace, farm, config, progress, stages.budget.reached, assessors)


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
