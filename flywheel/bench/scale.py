"""One scale for every policy and round, in log-odds. Zero is the mean difficulty of the first round."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy import sparse, special

from flywheel.bench import rasch
from flywheel.bench.inference import SIGNIFICANCE, Estimate, holm
from flywheel.bench.trials import Trial

Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True)
class Drift:
    """A policy's ability in one round, less that in the first round that it sat."""

    model: str
    round: int
    since: int
    change: Estimate
    p: float
    p_holm: float
    significant: bool


class Scale:
    """Made by `fit_scale`."""

    def __init__(self, trials: Sequence[Trial]) -> None:
        self._trials = trials
        self.ability: dict[str, Estimate] = {}
        self.difficulty: dict[str, Estimate] = {}
        self.islands: list[list[str]] = []
        """The policies that shared tasks join. Abilities of different islands cannot be compared."""
        if not trials:
            return
        models, self._model = _numbered(trial.model for trial in trials)
        tasks, self._task = _numbered(trial.task for trial in trials)
        island = _islands(self._model, self._task)
        self.islands = [[m for m, i in models.items() if island[i] == n] for n in range(island.max() + 1)]
        first_sat = np.unique(self._task, return_index=True)[1]
        self._cohort = _numbered((island[self._model[row]], trials[row].round) for row in first_sat)[1]
        self._passed, self._weight = self._evidence()
        fit = self._fit(self._model, self._passed, self._weight)
        self.ability = {m: Estimate.normal(fit.ability[i], fit.covariance[i, i]) for m, i in models.items()}
        self.difficulty = {
            task: Estimate.normal(fit.difficulty[i], fit.difficulty_variance[i]) for task, i in tasks.items()
        }

    def drift(self, model: str) -> list[Drift]:
        """One for each round after its first, with Holm's correction among them."""
        if len(rounds := self._rounds.get(model, [])) < 2:
            return []
        sittings, fit = self._by_sitting
        first, *later = (sittings[model, number] for number in rounds)
        changes = fit.ability[later] - fit.ability[first]
        variances = (
            fit.covariance[later, later] + fit.covariance[first, first] - 2 * fit.covariance[first, later]
        )
        ps = special.erfc(abs(changes) / np.sqrt(2 * variances)).tolist()
        return [
            Drift(
                model, number, rounds[0], Estimate.normal(change, variance), p, p_holm, p_holm < SIGNIFICANCE
            )
            for number, change, variance, p, p_holm in zip(
                rounds[1:], changes, variances, ps, holm(ps), strict=True
            )
        ]

    @cached_property
    def _rounds(self) -> dict[str, list[int]]:
        rounds = defaultdict(list)
        for model, number in dict.fromkeys((trial.model, trial.round) for trial in self._trials):
            if number is not None:
                rounds[model].append(number)
        return rounds

    @cached_property
    def _by_sitting(self) -> tuple[dict[tuple[str, int | None], int], rasch.Fit]:
        """The fit in which a policy may have another ability in each round."""
        sittings, sitting = _numbered((trial.model, trial.round) for trial in self._trials)
        # A repeat that breaks a habit adds more than its weight, but no sitting can score beyond all or none.
        passes, out_of = np.bincount(sitting, self._passed), np.bincount(sitting, self._weight)
        excess = (passes - passes.clip(0, out_of)) / np.maximum(out_of, 1e-9)
        return sittings, self._fit(sitting, self._passed - excess[sitting] * self._weight, self._weight)

    def _fit(self, taker: rasch.Indices, passed: rasch.Floats, weight: rasch.Floats) -> rasch.Fit:
        return rasch.fit(rasch.Answers(taker, self._task, passed, weight, self._cohort))

    def _evidence(self) -> tuple[rasch.Floats, rasch.Floats]:
        """What each trial adds to its policy's passes of its task, and to the trials that those are out of.

        Where a policy's trials of a task have correlation r, n of them are worth n / (1 + (n - 1) r).
        """
        passed = np.array([trial.passed for trial in self._trials], dtype=float)
        earlier, earlier_passes, first = np.zeros((3, len(passed)))
        so_far: dict[tuple[str, str], tuple[int, float, float]] = {}
        for row, trial in enumerate(self._trials):
            count, passes, opening = so_far.get((trial.model, trial.task), (0, 0, passed[row]))
            earlier[row], earlier_passes[row], first[row] = count, passes, opening
            so_far[trial.model, trial.task] = count + 1, passes + passed[row], opening
        if not earlier.any():
            return passed, np.ones_like(passed)
        correlation = self._correlations(passed, first, earlier > 0)[self._model]
        before, after = 1 / (1 + np.maximum(earlier - 1, 0) * correlation), 1 / (1 + earlier * correlation)
        weight = after * (earlier + 1) - before * earlier
        return after * (earlier_passes + passed) - before * earlier_passes, weight

    def _correlations(self, passed: rasch.Floats, first: rasch.Floats, repeated: np.ndarray) -> rasch.Floats:
        """For each policy, the share that it falls short of the changes of result that chance would bring."""
        fit = self._fit(self._model, passed * ~repeated, 1.0 * ~repeated)
        odds = fit.ability[self._model] - fit.difficulty[self._task]
        chance = special.expit(odds / np.sqrt(1 + math.pi / 8 * fit.difficulty_variance[self._task]))
        changed, expected = (np.bincount(self._model, repeated * abs(x - first)) for x in (passed, chance))
        return np.asarray(np.clip(1 - changed / np.maximum(expected, 1), 0, 1))


def fit_scale(trials: Iterable[Trial]) -> Scale:
    """Give it the trials of retired tasks too: it must see the results that anchors were chosen on."""
    return Scale(sorted((trial for trial in trials if trial.passed is not None), key=lambda t: t.round or 0))


def _numbered(keys: Iterable[Key]) -> tuple[dict[Key, int], rasch.Indices]:
    numbers: dict[Key, int] = {}
    return numbers, np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _islands(model: rasch.Indices, task: rasch.Indices) -> rasch.Indices:
    sat = sparse.csr_array((np.ones(len(model)), (model, task)))
    return np.asarray(sparse.csgraph.connected_components(sat @ sat.T)[1])
