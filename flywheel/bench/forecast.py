"""Foretells a policy's chance at a task that nobody has played, from what tasks like it gave."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import dok_array
from scipy.special import expit, log_expit

from device_farm.tasks.task import Task
from flywheel.bench.axes import cell_of
from flywheel.bench.rounds import instances_in, template_of
from flywheel.bench.trials import Trial

Trait = tuple[str, str]

_PRIORS = {
    "model": (2.0, 3.0),
    "amount": (-1.0, 0.5),
    "hardening": (0.0, 0.4),
    "interaction": (0.0, 0.5),
    "held back": (-0.5, 1.5),
    "template": (0.0, 0.7),
    "task": (0.0, 0.7),
}
"""The mean and spread of a trait's effect on the log-odds. Twice the steps is at first half the odds."""


class Forecast:
    """A logistic regression on the trials of every policy, read for one. `trials` are scored ones."""

    def __init__(
        self, model: str, trials: Sequence[Trial], tasks: Mapping[str, Task], held_back: Collection[str]
    ) -> None:
        self._model, self._held_back = model, held_back
        played = Counter((trial.model, trial.task) for trial in trials)
        passed = Counter((trial.model, trial.task) for trial in trials if trial.passed)
        rows = [self._traits(who, tasks[task], task) for who, task in played]
        columns = {trait: at for at, trait in enumerate(dict.fromkeys(t for row in rows for t in row))}
        table = dok_array((len(rows), len(columns)))
        for at, row in enumerate(rows):
            for trait, amount in row.items():
                table[at, columns[trait]] = amount
        traits = table.tocsr()
        count, passes = (np.array([counter[pair] for pair in played]) for counter in (played, passed))
        mean, spread = np.array([_PRIORS[kind] for kind, _ in columns]).T

        def surprise(effects: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
            odds, off = traits @ effects, (effects - mean) / spread
            likelihood = passes @ log_expit(odds) + (count - passes) @ log_expit(-odds)
            return off @ off / 2 - likelihood, off / spread - traits.T @ (passes - count * expit(odds))

        self._effects = dict(
            zip(columns, minimize(surprise, mean, jac=True, method="L-BFGS-B").x, strict=True)
        )

    def chance(self, task: Task, name: str = "") -> float:
        """`name` is its id in the trials, if it has been played."""
        traits = self._traits(self._model, task, name).items()
        return float(expit(sum(n * self._effects.get(trait, _PRIORS[trait[0]][0]) for trait, n in traits)))

    def _traits(self, model: str, task: Task, name: str) -> dict[Trait, float]:
        templates = sorted(map(template_of, instances_in([task])))
        kinds = Counter(hardening.partition(":")[0] for hardening in task.hardenings)
        return {
            ("model", model): 1,
            ("amount", "steps"): math.log(task.length),
            ("amount", "hardenings"): math.log1p(len(task.hardenings)),
            ("interaction", cell_of(task).interaction): 1,
            ("held back", ""): any(template in self._held_back for template in templates),
            ("task", name): 1,
            **{("hardening", kind): math.log2(1 + count) for kind, count in kinds.items()},
            **{("template", template): 1 / len(templates) for template in templates},
        }
