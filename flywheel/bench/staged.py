"""The loop's use of its own benchmark: one round a turn."""

import logging
from dataclasses import dataclass
from pathlib import Path

from flywheel.bench.benchmark import Benchmark
from flywheel.bench.scores import success_of
from flywheel.bench.takers import solver_of, taker_of
from flywheel.collecting.collect import Collector
from flywheel.learning.stages import Stages
from flywheel.running.timings import Timings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sat:
    """Fields of a `Turn`."""

    round: int
    round_difficulty: float | None = None
    round_success: float | None = None
    retired: int = 0
    """Mastered tasks that left before this round."""


def sit_turn(stages: Stages, collector: Collector, run: str, turn: int, checkpoint: Path | None) -> Sat:
    """The turn's best sits the run's next round, which is made only now, so that none is made in vain."""
    if not stages.config.bench.size:
        return Sat(turn + 1)
    bench, taker, timings = Benchmark(collector, run), taker_of(stages, checkpoint), Timings(stages.workspace)
    with timings.of(scope := f"{run}/admission"):
        round_ = bench.round(turn + 1, solver_of(stages, taker), scope=scope)
    if not round_.entries:
        log.warning("The benchmark is left out of this turn: %s", "; ".join(round_.shortfalls))
        return Sat(round_.number)
    with timings.of(scope := f"{run}/turn-{turn}/bench"):
        trials, played = bench.sit(round_, taker, scope)
    if played:
        stages.metrics.episodes("bench", played)
    success = success_of(trials)
    return Sat(round_.number, round_.difficulty, success.value if success else None, len(round_.retired))
