"""Six rounds on the farm's virtual phones, sat by a simulated agent that improves on a fixed schedule."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks import evolution_coverage
from benchmarks.evolution_policy import SimulatedAgent
from flywheel.bench.benchmark import Benchmark
from flywheel.bench.compare import compare
from flywheel.bench.results import trials_of
from flywheel.bench.rounds import Round
from flywheel.bench.scale import fit_scale
from flywheel.bench.scores import success_of
from flywheel.bench.takers import Taker
from flywheel.bench.trials import Trial
from flywheel.cli.output import showing_progress
from flywheel.collecting.collect import Collector
from flywheel.devices.phones import farm_of
from flywheel.workspace import Workspace

_NAME = "evolution"
_ROUNDS = 6
_FIRST, _GROWTH = 0.5, 1.5
"""The learner's first skill, at which it passes about 60% of round 1, and its growth with each round."""
_UNCHANGED = 2.0
_STRONG = {"strong": 10.0, "stronger": 30.0}
_OTHER_TRIALS = 2
"""For all but the learner on its own round, and its last version on round 1, which have the default."""


def measure(folder: Path, short: bool = False, seed: int = 0) -> dict[str, Any]:
    with Workspace(folder / f"evolution-{seed}") as workspace, showing_progress() as progress:
        config = workspace.config("demo", [f"bench.size={20 if short else 100}"])
        with farm_of(workspace, config.farm) as farm:
            rounds = _play(Collector(workspace, farm, config, progress), 3 if short else _ROUNDS, seed)
        trials = trials_of(workspace, _NAME, brief=True)
        admission_episodes = len(workspace.episodes.keys(f"bench-{_NAME}/admission"))
    scale = fit_scale(trials)
    rows: list[dict[str, Any]] = [
        {
            "round": one.number,
            "difficulty": one.difficulty,
            "retired": len(one.retired),
            "shortfalls": one.shortfalls,
            "success": _success(trials, f"learner-{one.number}", one.number),
            "on_round_1": _success(trials, f"learner-{one.number}", 1),
            "ability": scale.ability[f"learner-{one.number}"],
            "unchanged_success": _success(trials, "unchanged", one.number),
        }
        for one in rounds
    ]
    pairs: list[dict[str, Any]] = [
        {"round": number, "success": [_success(trials, model, number) for model in _STRONG]}
        | {"p": compare([t for t in trials if t.model in _STRONG and t.round == number]).pairs[0].p}
        for number in (1, len(rounds))
    ]
    abilities, drift = [row["ability"].value for row in rows], scale.drift("unchanged")
    return {
        "seed": seed,
        "met": {
            "success_stays_within_30_to_70": all(0.3 <= row["success"] <= 0.7 for row in rows),
            "round_1_passes_90": rows[-1]["on_round_1"] > 0.9,
            "ability_rises_every_round": abilities == sorted(abilities),
            "no_drift": not any(one.significant for one in drift),
            "only_the_last_round_separates": pairs[0]["p"] >= 0.05 > pairs[1]["p"],
        },
        "rounds": rows,
        "unchanged_drift": drift,
        "strong_pair": pairs,
        "trials": len(trials),
        "unscored": sum(trial.passed is None for trial in trials),
        "admission_episodes": admission_episodes,
        "coverage": evolution_coverage.measure(100 if short else 1000),
    }


def _play(collector: Collector, count: int, seed: int) -> list[Round]:
    config, bench, rounds = collector.config, Benchmark(collector, _NAME), list[Round]()
    fewer = config.model_copy(update={"bench": config.bench.model_copy(update={"trials": _OTHER_TRIALS})})
    briefly = Benchmark(replace(collector, config=fewer), _NAME)

    def taker(name: str, skill: float) -> Taker:
        return Taker(name, lambda: SimulatedAgent(name, skill, seed))

    for number in range(1, count + 1):
        rounds.append(bench.round(number, best=f"learner-{number - 1}"))
        bench.sit(rounds[-1], learner := taker(f"learner-{number}", _FIRST * _GROWTH ** (number - 1)))
        (bench if number == count else briefly).sit(rounds[0], learner)
        briefly.sit(rounds[-1], taker("unchanged", _UNCHANGED))
    # Only now, so that no round was aimed at them.
    for name, skill in _STRONG.items():
        for round_ in (rounds[0], rounds[-1]):
            briefly.sit(round_, taker(name, skill))
    return rounds


def _success(trials: Sequence[Trial], model: str, number: int) -> float | None:
    found = success_of(trial for trial in trials if (trial.model, trial.round) == (model, number))
    return found.value if found else None
