"""A benchmark's rounds and report, for a reader that asks again and again.

What is kept is worked out again only when a verdict that it rests on has changed.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from device_farm.errors import InputError
from flywheel.bench.axes import Cell, cell_of
from flywheel.bench.compare import Comparison, compare
from flywheel.bench.reports.report import Report, make_report
from flywheel.bench.reports.sources import split_by_phone
from flywheel.bench.results import trials_in, trials_of
from flywheel.bench.rounds import Entry
from flywheel.bench.summaries import RoundSummary, summary_of
from flywheel.bench.trials import Trial
from flywheel.workspace import Workspace


class Quota(NamedTuple):
    value: str
    wanted: int | None
    """None in a round that has no quotas."""
    filled: int


class Row(NamedTuple):
    entry: Entry
    cell: Cell
    trials: dict[str, list[Trial]]
    """By model."""


@dataclass(frozen=True)
class RoundOverview:
    summary: RoundSummary
    quotas: dict[str, list[Quota]]
    """By axis."""
    rows: list[Row]
    comparison: Comparison


def round_overview(workspace: Workspace, bench: str, number: int) -> RoundOverview:
    return _round(workspace.folder, bench, number, workspace.benches.newest_verdict(bench, number))


def brief_report(workspace: Workspace, bench: str) -> Report | None:
    """Without behaviour, cost, causes or app versions. None until some trial has been scored."""
    return _report(workspace.folder, bench, workspace.benches.newest_verdict(bench))


def full_report(workspace: Workspace, bench: str) -> Report:
    """As `bench report` makes it. It reads every episode, each time."""
    if not (trials := trials_of(workspace, bench)):
        raise InputError(f"No model has sat {bench} yet")
    return make_report(trials, title=bench)


@lru_cache(maxsize=16)
def _round(folder: Path, bench: str, number: int, _mark: object) -> RoundOverview:
    with Workspace(folder, create=False) as workspace:
        round_ = workspace.benches.round(bench, number)
        sittings = [sitting for sitting in workspace.benches.sittings(bench) if sitting.round == number]
        trials = split_by_phone([trial for one in sittings for trial in trials_in(workspace, one, round_)])
        summary = summary_of(workspace, round_)
    by_task: dict[str, dict[str, list[Trial]]] = defaultdict(dict)
    for trial in trials:
        by_task[trial.task].setdefault(trial.model, []).append(trial)

    def quotas(axis: str) -> list[Quota]:
        wanted, filled = summary.quotas.get(axis, {}), summary.counts[axis]
        return [Quota(v, wanted.get(v, 0) if wanted else None, filled.get(v, 0)) for v in wanted | filled]

    rows = [Row(entry, cell_of(entry.task), by_task[entry.id]) for entry in round_.entries]
    return RoundOverview(summary, {axis: quotas(axis) for axis in Cell._fields}, rows, compare(trials))


@lru_cache(maxsize=8)
def _report(folder: Path, bench: str, _mark: object) -> Report | None:
    with Workspace(folder, create=False) as workspace:
        trials = trials_of(workspace, bench, brief=True)
    return make_report(trials, title=bench) if any(trial.passed is not None for trial in trials) else None
