"""Which policies can be told apart, on the tasks that both were scored on."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from operator import attrgetter

import numpy as np

from flywheel.bench.inference import SIGNIFICANCE, holm, mcnemar, tasks_needed
from flywheel.bench.scores import Score, grouped, scores_of
from flywheel.bench.trials import Trial

_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Pair:
    a: str
    b: str
    tasks: int
    a_wins: int
    """The tasks that `a` passed more often than `b`."""
    b_wins: int
    p: float
    p_holm: float
    better: str | None
    """None if they cannot be told apart."""
    tasks_needed: int | None
    """About how many in all would tell them apart. None if these did, or if neither is ahead."""
    different_versions: dict[str, tuple[list[str], list[str]]]
    """For each app that they met in different versions, those of `a` and those of `b`."""
    different_rounds: bool
    """They never sat the same round, so their shared tasks may have been kept for one's results."""
    says: str


@dataclass(frozen=True)
class Comparison:
    models: list[Score]
    pairs: list[Pair]
    warnings: list[str]


def compare(trials: Sequence[Trial]) -> Comparison:
    """Exact McNemar for each pair of policies, with Holm's correction among all the pairs."""
    scores = scores_of(trials)
    scored = sorted((trial for trial in trials if trial.passed is not None), key=lambda t: t.round or 0)
    tasks = {task: number for number, task in enumerate(dict.fromkeys(trial.task for trial in scored))}
    by_model = grouped(scored, attrgetter("model"))
    records = [_Record(score.model, by_model.get(score.model, []), tasks) for score in scores]
    pairs = list(combinations(records, 2))
    counts = [a.against(b) for a, b in pairs]
    ps = [mcnemar(a_wins, b_wins) for _, a_wins, b_wins in counts]
    corrected = holm(ps)
    # The level that Holm's method would hold the next pair to.
    level = SIGNIFICANCE / max(1, sum(p >= SIGNIFICANCE for p in corrected))
    rows = zip(pairs, counts, ps, corrected, strict=True)
    found = [_pair(a, b, *count, p, p_holm, level) for (a, b), count, p, p_holm in rows]
    return Comparison(scores, found, list(_warnings(scores, found, records)))


def roughly(count: int) -> str:
    return f"{round(count, min(0, 2 - len(str(count)))):,}"


class _Record:
    """One policy's results, laid out so that thousands of pairs are quick."""

    def __init__(self, model: str, trials: Sequence[Trial], tasks: Mapping[str, int]) -> None:
        self.model, self.rounds = model, {trial.round for trial in trials}
        task = np.array([tasks[trial.task] for trial in trials], dtype=int)
        self._tried = np.bincount(task, minlength=len(tasks))
        self._ends = self._tried.cumsum()
        self._passes = np.cumsum([0, *(bool(trials[row].passed) for row in task.argsort(kind="stable"))])
        self.versions: dict[str, set[str]] = defaultdict(set)
        for trial in trials:
            for app, version in trial.app_versions.items():
                self.versions[app].add(version)

    def against(self, other: "_Record") -> tuple[int, int, int]:
        """The shared tasks, and how many each won.

        Each brings equally many of its latest trials, or chance alone would favour one of two equals.
        """
        trials = np.minimum(self._tried, other._tried)
        own, others = (r._passes[r._ends] - r._passes[r._ends - trials] for r in (self, other))
        return int((trials > 0).sum()), int((own > others).sum()), int((own < others).sum())


def _pair(
    a: _Record, b: _Record, tasks: int, a_wins: int, b_wins: int, p: float, p_holm: float, level: float
) -> Pair:
    better, needed = None, None
    if p_holm < SIGNIFICANCE:
        better, worse = (a.model, b.model) if a_wins > b_wins else (b.model, a.model)
        says = f"{better} is better than {worse}."
    elif not tasks:
        says = f"{a.model} and {b.model} cannot be told apart: no task was scored for both."
    else:
        needed = tasks_needed(a_wins, b_wins, tasks, level)
        cure = f"about {roughly(needed)} tasks would be needed" if needed else "neither is ahead"
        says = f"{a.model} and {b.model} cannot be told apart on {tasks:,} tasks: {cure}."
    versions = {
        app: (sorted(own), sorted(b.versions[app]))
        for app, own in sorted(a.versions.items())
        if b.versions.get(app, own) != own
    }
    apart = bool(tasks) and None not in a.rounds | b.rounds and not a.rounds & b.rounds
    return Pair(a.model, b.model, tasks, a_wins, b_wins, p, p_holm, better, needed, versions, apart, says)


def _warnings(scores: Sequence[Score], pairs: Sequence[Pair], records: Sequence[_Record]) -> Iterator[str]:
    sizes = {score.model: score.tasks for score in scores}
    if any(pair.tasks < _NEARLY_ALL * max(sizes[pair.a], sizes[pair.b]) for pair in pairs):
        yield "The models were scored on different tasks: rank them by pairs or by ability, not by success."
    if apart := sum(pair.different_rounds for pair in pairs):
        yield (
            f"{apart} of the pairs never sat the same round. Their shared tasks may have been kept for "
            "the earlier model's results; have both sit one round, with `flywheel bench run --model NAME`."
        )
    for app in sorted({app for pair in pairs for app in pair.different_versions}):
        met = defaultdict(list)
        for record in records:
            if app in record.versions:
                met[" and ".join(sorted(record.versions[app]))].append(record.model)
        who = "; ".join(f"{version} for {', '.join(models)}" for version, models in met.items())
        yield f"The runs were on different versions of {app}: {who}."
