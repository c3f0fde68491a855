"""How many tasks each value of each axis gets, and which tasks meet all those quotas at once."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import dok_array

from device_farm.tasks.task import Task
from flywheel.bench.axes import Cell, cell_of
from flywheel.bench.rounds import instances_in, template_of
from flywheel.bench.settings import Quotas
from flywheel.bench.trials import Trial

Shares = dict[str, dict[str, float]]
Counts = dict[str, dict[str, int]]
"""By axis, then by value."""

_FULL_WEAKNESS = 0.25
"""A gap in success so wide moves a quota as far as it may go."""
_PRIOR_TRIALS = 10
_COST_OF_A_GAP = 1000
_COST_OF_A_MISS = 100
_COST_OF_A_REPEAT = 0.5
_COST_OFF_TARGET = 4
_NEAR_ENOUGH = 0.02
_MOST_SECONDS = 60


def shares_of(quotas: Quotas, cells: Sequence[Cell]) -> Shares:
    """An axis with no shares is spread evenly over the values in `cells`."""
    return {
        axis: {name: share for name, share in getattr(quotas, axis).items() if share}
        or dict.fromkeys(sorted({getattr(cell, axis) for cell in cells}), 1.0)
        for axis in Cell._fields
    }


def toward_weak_cells(shares: Shares, trials: Sequence[Trial], shift: float) -> Shares:
    """Each moves by at most `shift` of itself, and each axis keeps its sum. `trials` are scored ones."""
    overall, moved = sum(not trial.passed for trial in trials) / max(len(trials), 1), {}
    for axis, own in shares.items():
        seen = Counter(trial.axes[axis] for trial in trials)
        failed = Counter(trial.axes[axis] for trial in trials if not trial.passed)
        rates = {n: (failed[n] + _PRIOR_TRIALS * overall) / (seen[n] + _PRIOR_TRIALS) for n in own}
        mean = sum(own[name] * rates[name] for name in own) / (sum(own.values()) or 1)
        widest = max([_FULL_WEAKNESS, *(abs(rate - mean) for rate in rates.values())])
        moved[axis] = {name: own[name] * (1 + shift * (rates[name] - mean) / widest) for name in own}
    return moved


def apportion(shares: Mapping[str, float], total: int) -> dict[str, int]:
    """Whole numbers that sum to `total`, by largest remainder."""
    exact = {name: total * share / sum(shares.values()) for name, share in shares.items()}
    counts = {name: math.floor(value) for name, value in exact.items()}
    for name in sorted(exact, key=lambda name: counts[name] - exact[name])[: total - sum(counts.values())]:
        counts[name] += 1
    return counts


def tally(tasks: Iterable[Task]) -> Counts:
    cells = [cell_of(task) for task in tasks]
    return {axis: dict(sorted(Counter(getattr(c, axis) for c in cells).items())) for axis in Cell._fields}


def shortfalls(tasks: Iterable[Task], wanted: Counts) -> list[str]:
    got = tally(tasks)
    return [
        f"{axis} {name} has {got[axis].get(name, 0)} of {count} tasks"
        for axis, counts in wanted.items()
        for name, count in counts.items()
        if got[axis].get(name, 0) < count
    ]


@dataclass(frozen=True)
class Offer:
    task: Task
    cost: float
    """Well under that of a missed quota."""
    ease: float = 0.0
    """How far its chance of a pass is above the target."""


def choose(offers: Sequence[Offer], wanted: Counts, size: int) -> list[int]:
    """The indices of the cheapest offers that fill the round and meet the quotas, as far as any can.

    No two share an instance. Templates are spread, and easy tasks are balanced with hard ones.
    """
    if not (offers and size):
        return []
    rows: dict[Hashable, dict[int, float]] = defaultdict(dict)
    sources = [sorted(instances_in([offer.task])) for offer in offers]
    instances = dict.fromkeys(one for some in sources for one in some)
    for at, offer in enumerate(offers):
        named = [row for one in sources[at] for row in (("instance", one), ("template", template_of(one)))]
        for row in ("size", *cell_of(offer.task)._asdict().items(), *named):
            rows[row][at] = 1
        rows["ease"][at] = offer.ease
    templates = dict.fromkeys(map(template_of, instances))
    fair = 2 * math.ceil(size / len(templates))

    # Each limit is a row, its least and its most, and what each task short of them or past them costs.
    limits: list[tuple[Hashable, float, float, float | None, float | None]] = [
        ("size", size, size, _COST_OF_A_GAP, None),
        ("ease", -_NEAR_ENOUGH * size, _NEAR_ENOUGH * size, _COST_OFF_TARGET, _COST_OFF_TARGET),
        *((("template", one), 0, fair, None, _COST_OF_A_REPEAT) for one in templates),
        *((("instance", one), 0, 1, None, None) for one in instances),
    ]
    for axis, counts in wanted.items():
        limits += [((axis, name), count, np.inf, _COST_OF_A_MISS, None) for name, count in counts.items()]
    costs, matrix = [offer.cost for offer in offers], dok_array((len(limits), len(offers) + 2 * len(limits)))
    for number, (limited, _, _, short, past) in enumerate(limits):
        for at, weight in rows[limited].items():
            matrix[number, at] = weight
        matrix[number, len(costs)], matrix[number, len(costs) + 1] = bool(short), -bool(past)
        costs += [short or 0, past or 0]
    whole = np.arange(len(costs)) < len(offers)
    solution = milp(
        costs,
        integrality=whole,
        bounds=Bounds(0, np.where(whole, 1, np.inf)),
        constraints=LinearConstraint(matrix.tocsr(), [row[1] for row in limits], [row[2] for row in limits]),
        options={"mip_rel_gap": 0.05 / size, "time_limit": _MOST_SECONDS},
    )
    return [at for at in range(len(offers)) if solution.x[at] > 0.5]
