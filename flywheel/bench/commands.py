"""What `flywheel bench run` and `evolve` do."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from device_farm.episodes.records import Policy
from device_farm.errors import InputError
from flywheel.bench.benchmark import Benchmark, scope_of, sitting_of, task_files
from flywheel.bench.fixed import fixed_round
from flywheel.bench.inference import Estimate
from flywheel.bench.results import trials_in, trials_of
from flywheel.bench.rounds import Round
from flywheel.bench.scores import success_of
from flywheel.bench.sitting import due
from flywheel.bench.store import DEFAULT
from flywheel.bench.summaries import RoundSummary, summary_of
from flywheel.bench.takers import Taker, solver_of, taker_of
from flywheel.bench.trained import warn_of_trained
from flywheel.collecting.rollouts import SOLUTIONS, choose_actor
from flywheel.config import Config, load_config, merge, validated
from flywheel.learning.stages import Stages
from flywheel.maps.tasks.apps import with_app_tasks
from flywheel.maps.tiers.lineup import TIERS, Lineup, confined
from flywheel.progress import Progress, silent
from flywheel.running.runs import alone_in, collecting
from flywheel.workspace import Workspace

log = logging.getLogger(__name__)

NO_MODEL = "There is no model to run; give --model, model.pretrained=NAME or server.url=URL"


@dataclass(frozen=True)
class BenchResult:
    bench: str
    round: int
    hash: str
    model: str
    scope: str
    """What its episodes' keys start with."""
    tasks: int
    trials: int
    played: int
    """The trials that this call played."""
    success: Estimate | None
    unscored: dict[str, int]
    """Trials that are left out of the success, by outcome."""
    spoiled: int
    """Attempts that the rig or an interruption spoiled, and that were run again."""


def run_bench(
    workspace: Workspace,
    config: Config,
    *,
    model: str | Path | Policy | None = None,
    name: str | None = None,
    bench: str | None = None,
    round: int | None = None,
    fixed: Sequence[str | Path] = (),
    each: int | None = None,
    progress: Progress = silent,
) -> BenchResult:
    """Have `model`, else the config's, sit a round: by default the newest, or a first that is made now.

    `name` is what reports call the model; a `Policy` needs one. `fixed` are task files to take as they are,
    with at most `each` tasks of a template. The same call carries on, and runs spoiled trials again.
    """
    store = workspace.benches
    if each and not fixed:
        raise InputError("--each goes with --fixed; the size of an evolving round is bench.size")
    if not isinstance(model, str | Path | None) and not name:
        raise InputError("Give the policy a `name`, by which its results are kept")
    if model == SOLUTIONS:
        raise InputError("A round admits only solutions that pass, so they do not sit it; name a model")
    if not (bench or fixed) and (only := store.meant(None)) in workspace.history.runs():
        bench = DEFAULT if _has_other_tasks(workspace, only, config) else only
    bench = store.meant(bench or (re.sub(r"[^\w.-]+", "-", Path(fixed[0]).resolve().stem) if fixed else None))
    with ExitStack() as stack:
        stages, taker = _staged(stack, workspace, config, bench, model, progress)
        if taker is None:
            raise InputError(NO_MODEL)
        taker, config = Taker(name or taker.name, taker.load, taker.mark), stages.config
        on_the_farm = cache(lambda: Benchmark(stack.enter_context(collecting(stages, progress)), bench))
        if fixed:
            _keep(workspace, fixed_round(bench, fixed, each))
        elif not store.numbers(bench) and round in (None, 1):
            with alone_in(workspace.runs / bench):
                _filled(on_the_farm().round(1, solver_of(stages, taker)))
        elif _has_other_tasks(workspace, bench, config):
            log.warning("%s has other tasks than tasks.files. For those, give --bench NEW-NAME.", bench)
        round_ = store.round(bench, round)
        sitting = sitting_of(workspace, config, round_, taker)
        # A sitting that the loop began is its run's.
        with alone_in(workspace.runs / (bench if sitting.scope.startswith(f"{bench}/") else sitting.scope)):
            left = due(workspace, sitting, round_, config.bench.trials)
            played = on_the_farm().sit(round_, taker)[1] if left else []
        if played:
            stages.metrics.episodes("bench", played)
    trials = list(trials_in(workspace, sitting, round_))
    return BenchResult(
        *(bench, round_.number, round_.hash, sitting.model, sitting.scope),
        *(len(round_.entries), len(trials), len(played), success_of(trials)),
        dict(Counter(trial.unscored for trial in trials if trial.passed is None)),
        sum(trial.spoiled for trial in trials),
    )


def evolve_bench(
    workspace: Workspace,
    config: Config,
    *,
    bench: str | None = None,
    best: str | None = None,
    solver: str | Path | Policy | None = None,
    progress: Progress = silent,
) -> RoundSummary:
    """Make the next round, or the first. It is aimed at `best`, else at the ablest model that sat the last.

    Tasks with no solution are tried by the config's teacher, else by `solver`, else by the config's model.
    """
    store = workspace.benches
    numbers = store.numbers(bench := store.meant(bench))
    if numbers:
        require_evolvable(workspace, bench, best)
    with alone_in(workspace.runs / bench), ExitStack() as stack:
        stages, taker = _staged(stack, workspace, config, bench, solver, progress)
        benchmark = Benchmark(stack.enter_context(collecting(stages, progress)), bench)
        return summary_of(
            workspace, _filled(benchmark.round(len(numbers) + 1, solver_of(stages, taker), best))
        )


def require_evolvable(workspace: Workspace, bench: str, best: str | None) -> None:
    if (last := workspace.benches.round(bench)).kind != "evolving":
        raise InputError(
            f"{bench} is {last.kind}, so it never evolves; for one that does, give --bench NEW-NAME"
        )
    sat = trials_of(workspace, bench, rounds=[last.number], models=[best] if best else (), brief=True)
    if success_of(sat) is None:
        who = f"{best} has no" if best else "No model has a"
        raise InputError(f"{who} score on round {last.number} of {bench}; `flywheel bench run` comes first")


def _staged(
    stack: ExitStack,
    workspace: Workspace,
    config: Config,
    bench: str,
    model: str | Path | Policy | None,
    progress: Progress,
) -> tuple[Stages, Taker | None]:
    """With the benchmark's and the checkpoint's own settings; and the model, if there is any."""
    config = confined(config) if model == TIERS else config
    config = _with_its_settings(
        with_app_tasks(workspace, config, progress), workspace.benches.settings(bench)
    )
    if not isinstance(model, str | Path | None):
        stages = stack.enter_context(Stages(workspace, config, scope_of(bench), progress))
        return stages, Taker("", lambda: model)
    if model == TIERS:
        tiers = stack.enter_context(Lineup(workspace, config))
        stages = stack.enter_context(Stages(workspace, tiers.config, scope_of(bench), progress))
        return stages, Taker(TIERS, tiers.policy, tiers.mark)
    nobody, checkpoint, config = choose_actor(workspace, config, model)
    stages = stack.enter_context(Stages(workspace, config, scope_of(bench), progress))
    return stages, None if nobody else taker_of(stages, checkpoint)


def _with_its_settings(config: Config, remembered: dict[str, Any]) -> Config:
    """A benchmark keeps its task files and its `bench` settings, but for those that the user sets anew."""
    given = config.model_dump(exclude_unset=True)
    preset = load_config(None, [f"preset={config.preset}"]).model_dump(exclude_unset=True)
    for section in remembered.keys() & given.keys() & preset.keys():
        given[section] = {k: v for k, v in given[section].items() if preset[section].get(k) != v}
    return validated(merge(remembered, given, Config))


def _has_other_tasks(workspace: Workspace, bench: str, config: Config) -> bool:
    frozen = workspace.benches.settings(bench).get("tasks", {}).get("files")
    return "files" in config.tasks.model_fields_set and task_files(config) != frozen


def _filled(round_: Round) -> Round:
    if not round_.entries:
        raise InputError(
            f"No task could enter round {round_.number}: {(round_.shortfalls or ['bench.size is 0'])[-1]}. "
            "`flywheel tasks list` counts the benchmark split; `bench run --fixed` takes tasks as they are"
        )
    return round_


def _keep(workspace: Workspace, suite: Round) -> None:
    store = workspace.benches
    if store.numbers(suite.bench):
        if store.round(suite.bench).hash != suite.hash:
            raise InputError(
                f"{suite.bench} was frozen with other tasks. Give --bench NEW-NAME for these, "
                f"or --bench {suite.bench} without --fixed for those"
            )
        return
    store.add(suite, {})
    warn_of_trained(workspace, suite)
