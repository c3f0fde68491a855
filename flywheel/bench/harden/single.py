"""The hardenings of a single task. Each yields the forms that it can make."""

import random
from collections.abc import Iterator
from itertools import islice

from device_farm.tasks.checks import Check
from device_farm.tasks.placeholders import fill
from device_farm.tasks.schema import Distractors, Harder
from device_farm.tasks.task import Move, Task
from device_farm.tasks.template import Template, flat
from flywheel.bench.harden.chain import either
from flywheel.bench.harden.parts import is_proposed
from flywheel.bench.harden.supply import Supply, shuffled
from flywheel.bench.harden.words import (
    followed_by,
    places,
    stated,
    texts_of,
    withheld,
    withholding,
    words_for,
)

_MOST_DISTRACTORS = 2
_SCROLLS = 2
"""The steps that are added for a longer list."""
_TRIES = 20


def has_own_words(part: Task) -> bool:
    """Whether its instruction is still one of its template's."""
    return not withheld(part) and set(part.hardenings) <= {"distractors"}


def implicit(part: Task, supply: Supply, rng: random.Random) -> Iterator[Task]:
    if has_own_words(part):
        for instruction in shuffled(_help(part, supply).implicit, rng):
            if not supply.leaks.of_wording(instruction):
                yield part.model_copy(update={"instruction": instruction})


def ambiguous(part: Task, supply: Supply, rng: random.Random) -> Iterator[Task]:
    """The author's forms; or else the instruction with a gap for something that the solution enters."""
    if part.reply or not part.checks or part.hand_off or is_proposed(part):
        return
    words = words_for(part.instruction)
    written = _help(part, supply).ambiguous if has_own_words(part) else ()
    for form in shuffled(written, rng):
        yield _asking(part.model_copy(update={"instruction": form.instruction}), form.reply)
    entered = [move.type or move.tap or "" for move in part.solution]
    values = stated(part)
    for text in [] if written else shuffled(entered or sorted(values), rng):
        if any(places(value, text) for value in values) and (vague := withholding(part, text, words.vague)):
            yield _asking(vague, words.meant.format(text))


def constrained(part: Task, supply: Supply, rng: random.Random) -> Iterator[Task]:
    for constraint in shuffled(_help(part, supply).constraints, rng):
        if constraint.say in part.instruction or (constraint.checks and not part.has_goal_checks):
            continue
        if any(places(value, constraint.say) for value in withheld(part)):
            continue
        added = len(constraint.before) + len(constraint.after)
        yield part.model_copy(
            update={
                "instruction": followed_by(part.instruction, constraint.say),
                "checks": part.checks + constraint.checks,
                "vetoes": part.vetoes + constraint.vetoes,
                "may_change": either([part.may_change, constraint.may_change]),
                "teardown": constraint.teardown + part.teardown,
                "solution": part.solution and constraint.before + ending_with(part, constraint.after),
                "max_steps": part.max_steps + added + added // 2,
            }
        )


def distracted(part: Task, supply: Supply, rng: random.Random) -> Iterator[Task]:
    """The author's look-alikes; or else the rows that the setup makes for an instance one value away."""
    template = supply.template_of(part)
    if template is None or part.hardenings.count("distractors") >= _MOST_DISTRACTORS:
        return
    written = [(rows, ()) for rows in shuffled(_help(part, supply).distractors, rng)]
    for rows, sources in written or _neighbours(part, template, supply, rng):
        if not set(rows.setup) & set(part.setup):
            yield part.model_copy(
                update={
                    "setup": part.setup + rows.setup,
                    "teardown": rows.teardown + part.teardown,
                    "max_steps": part.max_steps + _SCROLLS,
                    "sources": part.sources + sources,
                }
            )


def ending_with(task: Task, moves: tuple[Move, ...]) -> tuple[Move, ...]:
    """Its solution with these last, but for an answer or a hand-off."""
    at = len(task.solution) - (task.solution[-1].parts[0] in ("answer", "read", "hand_off"))
    return task.solution[:at] + moves + task.solution[at:]


def _help(part: Task, supply: Supply) -> Harder:
    template = supply.template_of(part)
    return template.harder(supply.leaks.original(part).values) if template else Harder()


def _asking(part: Task, reply: str) -> Task:
    """It asks once its app is open, so that it can stand anywhere in a chain."""
    question = Move(ask_user=words_for(part.instruction).question)
    at = 1 if part.solution and part.solution[0].open_app else 0
    return part.model_copy(
        update={
            "reply": reply,
            "checks": (Check(asked=True), *part.checks),
            "solution": part.solution and (*part.solution[:at], question, *part.solution[at:]),
            "max_steps": part.max_steps + 2,
        }
    )


def _neighbours(
    part: Task, template: Template, supply: Supply, rng: random.Random
) -> Iterator[tuple[Distractors, tuple[str, ...]]]:
    """The value that differs is one that the instruction states and the solution picks by.

    So no new row fits the instruction. Only shell commands are taken, as each stands by itself.
    """
    original, spec = supply.leaks.original(part), template.spec
    if not all(isinstance(entry, str) for entry in (*spec.setup, *spec.teardown)):
        return
    named = {name: v for name, v in original.values.items() if isinstance(v, str) and v in stated(original)}
    tapped = " ".join(move.tap or move.long_press or "" for move in original.solution)
    made = " ".join(map(str, part.setup))
    for name in shuffled([name for name, value in named.items() if places(value, tapped)], rng):
        setup, teardown = (
            [e for e in entries if f"{{{name}}}" in str(e)] for entries in (spec.setup, spec.teardown)
        )
        kept = {other: value for other, value in named.items() if other != name}
        for other in islice(supply.having(template, kept, rng), _TRIES if setup else 0):
            its_own = texts_of(other) - set(kept.values())
            if not places(other.values[name], made) and its_own.isdisjoint(texts_of(part)):
                rows = fill({"setup": setup, "teardown": teardown}, flat(other.values))
                yield Distractors(**rows), (other.instance,)
                break
