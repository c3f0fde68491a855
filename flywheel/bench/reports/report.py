"""Every figure of a report."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from operator import attrgetter
from statistics import fmean

from flywheel.bench.compare import Pair, compare
from flywheel.bench.inference import Estimate
from flywheel.bench.reports.gaps import Gap, Transfer, difficulty_gaps, transfers
from flywheel.bench.reports.sources import chosen, split_by_phone
from flywheel.bench.scale import Drift, fit_scale
from flywheel.bench.scores import Score, grouped, scores_of
from flywheel.bench.trials import Trial
from flywheel.progress import Progress, silent


@dataclass(frozen=True)
class RoundScores:
    round: int
    difficulty: float | None
    """The mean of its tasks, on the scale of abilities."""
    models: list[Score]


@dataclass(frozen=True)
class Report:
    title: str
    tasks: int
    models: list[Score]
    """The ablest first."""
    ability: dict[str, Estimate]
    pairs: list[Pair]
    axes: dict[str, dict[str, list[Score]]]
    """For each axis, for each of its values."""
    causes: dict[str, dict[str, int]]
    """For each model, its failed trials by cause."""
    rounds: list[RoundScores]
    drift: list[Drift]
    gaps: list[Gap]
    transfers: list[Transfer]
    warnings: list[str]


def make_report(
    trials: Sequence[Trial],
    *,
    title: str = "",
    rounds: Collection[int] = (),
    models: Collection[str] = (),
    base: str | None = None,
    progress: Progress = silent,
) -> Report:
    """Of these rounds and models, or of all. The scale is fitted to all the trials in either case."""
    kept = transfers(chosen(trials, rounds, models), base)
    split = split_by_phone(trials)
    names = {new.model for old, new in zip(trials, split, strict=True) if old.model in models}
    shown = chosen(split, rounds, names)
    progress("Comparing the models", 0, 2)
    comparison = compare(shown)
    progress("Fitting the scale", 1, 2)
    scale, scores, warnings = fit_scale(split), comparison.models, comparison.warnings
    by_model = grouped(shown, attrgetter("model"))
    islands = [
        among for island in scale.islands if (among := [model for model in island if model in by_model])
    ]
    if len(islands) > 1:
        apart = " | ".join(", ".join(island) for island in islands)
        warnings = [
            *warnings,
            f"No shared task links these groups, so their abilities cannot be compared: {apart}.",
        ]
    else:
        able = {model: round(ability.value, 3) for model, ability in scale.ability.items()}
        scores = sorted(scores, key=lambda score: -able.get(score.model, float("-inf")))
    by_model = {score.model: by_model[score.model] for score in scores}

    def difficulty(sat: Sequence[Trial]) -> float | None:
        tasks = {trial.task for trial in sat if trial.passed is not None}
        return fmean(scale.difficulty[task].value for task in tasks) if tasks else None

    def by_value(axis: str) -> dict[str, list[Score]]:
        return {value: scores_of(some) for value, some in grouped(shown, lambda t: t.axes.get(axis)).items()}

    return Report(
        title=title,
        tasks=len({trial.task for trial in shown}),
        models=scores,
        ability={model: scale.ability[model] for model in by_model if model in scale.ability},
        pairs=comparison.pairs,
        axes={axis: by_value(axis) for axis in dict.fromkeys(axis for trial in shown for axis in trial.axes)},
        causes={
            model: dict(Counter(t.cause or "unknown" for t in own if t.passed is False).most_common())
            for model, own in by_model.items()
        },
        rounds=[
            RoundScores(number, difficulty(sat), scores_of(sat))
            for number, sat in sorted(grouped(shown, attrgetter("round")).items())
        ],
        drift=[d for model in by_model for d in scale.drift(model) if not rounds or d.round in rounds],
        gaps=difficulty_gaps(by_model),
        transfers=kept,
        warnings=warnings,
    )
