"""What a round is short of, and what to add to the task files for it."""

from flywheel.bench.quotas import shortfalls, tally
from flywheel.bench.rounds import Round

_MORE = (
    "A tenth of a template's instances are the benchmark's, and each fills one place. Add parameter values, "
    "give some templates `split: benchmark`, or lower bench.size."
)
_KINDS = {
    ("complexity", "short"): "a solution of up to 5 steps",
    ("complexity", "medium"): "a solution of 6 to 10 steps",
    ("complexity", "long"): "a solution of over 10 steps",
    ("interaction", "plain"): "no `reply`, `allow` or `hand_off`",
    ("interaction", "clarify"): "a `reply`",
    ("interaction", "risky"): "an `allow`",
    ("interaction", "anomaly"): "a `hand_off`, or `provocations` of an anomaly",
}


def wanting(round_: Round) -> str:
    """Empty if it is full, and meets its quotas."""
    if not round_.shortfalls:
        return ""
    tasks = [entry.task for entry in round_.entries]
    got, size = tally(tasks), len(tasks)
    places = max((sum(counts.values()) for counts in round_.quotas.values()), default=size)
    # In a round that is not full every quota is short, so only those below their share of it are named.
    kinds = [
        f"  {axis} {name}, {has} of {count}: {_KINDS.get((axis, name), f'`scenario: {name}`')}"
        for axis, counts in round_.quotas.items()
        for name, count in counts.items()
        if (has := got[axis].get(name, 0)) * places < count * size
    ]
    lines = [f"Round {round_.number} has {size} of {places} tasks. {_MORE}"] * (size < places)
    if kinds:
        lines += [
            f"Round {round_.number} can be sat, but is short of some kinds of task. Change bench.quotas, "
            "or add templates with these:",
            *kinds,
        ]
    counted = (size < places) + len(shortfalls(tasks, round_.quotas))
    return "\n".join([*lines, *(f"{why}." for why in round_.shortfalls[counted:])])
