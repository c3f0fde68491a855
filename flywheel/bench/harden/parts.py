"""Which single tasks can stand in one chain, and in what order."""

from collections.abc import Sequence
from typing import Any

from device_farm.tasks.shipping import hooks_of
from device_farm.tasks.task import Task, digest
from flywheel.bench.harden.words import stated, texts_of, withheld, words_for


def parts_of(task: Task) -> tuple[Task, ...]:
    return task.parts or (task.model_copy(update={"plans": ()}),)


def apps_of(task: Task) -> list[str]:
    return list(dict.fromkeys([*task.needs, *task.named_apps]))


def are_apart(one: Task, other: Task) -> bool:
    """Whether they are known to use different apps."""
    return bool(apps_of(one) and apps_of(other)) and set(apps_of(one)).isdisjoint(apps_of(other))


def is_proposed(part: Task) -> bool:
    """A model's wording is proved as it stands, so nothing may edit it."""
    return "proposed" in part.hardenings


def with_part(parts: Sequence[Task], new: Task, at: int | None = None) -> list[Task] | None:
    """Last, or as late as it can stand. None if the parts would get in each other's way."""
    new = _own_probes(new, parts)
    if at is None:
        at = len(parts) - must_end(parts[-1])
    chain = [*parts[:at], new, *parts[at:]]
    if any(map(must_end, chain[:-1])) or any(
        part.solution and not part.solution[0].open_app for part in chain[1:]
    ):
        return None
    return chain if all(_go_together(part, new) for part in parts) else None


def must_end(part: Task) -> bool:
    """An answer or a hand-off ends an episode, and some conditions mean nothing but on its last screen."""
    last = [check for check in part.checks if check.reads_the_screen and not check.ever]
    return bool(
        part.hand_off
        or any(check.answer is not None or check.reads or check.phoneshell for check in part.checks)
        or any(move.answer is not None for move in part.solution)
        or any(veto.reads_the_screen and not veto.ever for veto in part.vetoes)
        or any(check.negate for check in last)
        or (last and any(check.call for check in part.checks))
    )


def _go_together(one: Task, other: Task) -> bool:
    if one.template == other.template or words_for(one.instruction) != words_for(other.instruction):
        return False
    if _judged_by(one) != _judged_by(other) or _lends_a_risk(one, other) or _lends_a_risk(other, one):
        return False
    # The user's Python gets one set of values for the whole task.
    clash = any(other.values.get(name, value) != value for name, value in one.values.items())
    if clash and hooks_of(one) and hooks_of(other):
        return False
    if are_apart(one, other):
        return True
    # In one app, a part's rows could fit the other's instruction. They surely do if that names no value, as
    # in "How many notes have I?", and the solution would still pass.
    named = all(stated(part) or withheld(part) for part in (one, other))
    return named and not (texts_of(one) & texts_of(other) or _settles(one) & _settles(other))


def _lends_a_risk(part: Task, other: Task) -> bool:
    """The guard tells parts apart only by their apps, so in a shared one it lets through what either may."""
    keeps_to_its_own = part.needs and not part.roams and are_apart(part, other)
    return not keeps_to_its_own and not set(part.allow) <= set(other.allow)


def _judged_by(part: Task) -> str:
    """Checks decide alone, so they would pass a chain whatever became of a part that has none."""
    if part.has_goal_checks or "carry" in part.hardenings:
        return "checks"
    return "milestones" if part.milestones else "path"


def _settles(part: Task) -> set[str | None]:
    """The probes whose whole output it checks."""
    return {check.probe for check in part.checks if check.equals is not None}


def _own_probes(new: Task, parts: Sequence[Task]) -> Task:
    """With another name for each probe whose name stands for something else in the other parts."""
    names = {
        name: f"{name}-{digest(str(probe)) % 10**4:04d}"
        for name, probe in new.probes.items()
        if any(part.probes.get(name, probe) != probe for part in parts)
    }
    update: dict[str, Any] = {}
    for field in ("probes", "may_change"):
        update[field] = {names.get(name, name): value for name, value in getattr(new, field).items()}
    for field in ("start", "checks", "vetoes"):
        checks = getattr(new, field)
        update[field] = tuple(c.model_copy(update={"probe": names.get(c.probe, c.probe)}) for c in checks)
    return new.model_copy(update=update)
