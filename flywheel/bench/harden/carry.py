"""Makes one part's answer the next one's parameter, in another app."""

import random
import re
import string
from collections.abc import Iterator, Sequence
from itertools import islice

from device_farm.tasks.task import Task
from device_farm.tasks.template import Template
from flywheel.bench.harden.parts import are_apart, is_proposed, with_part
from flywheel.bench.harden.supply import Supply, may_be, shuffled
from flywheel.bench.harden.words import places, stated, withheld, withholding, words_for

_TRIES = 3


def carried(parts: Sequence[Task], supply: Supply, rng: random.Random) -> Iterator[list[Task]]:
    """With a new part that uses the last one's answer, or one that looks up a value that a part states."""
    number = sum("carry" in part.hardenings for part in parts)
    label = words_for(parts[0].instruction).label.format(string.ascii_uppercase[number])
    templates = shuffled(list(supply.templates.values()), rng)
    if (answer := _answer(parts[-1])) and not is_proposed(parts[-1]):
        before = [*parts[:-1], _finder(parts[-1], label)]
        for template in templates:
            for name in _takers(template, answer):
                for new in islice(supply.having(template, {name: answer}, rng), _TRIES):
                    if (user := _user(new, parts[-1], label)) and (chain := with_part(before, user)):
                        yield chain
                        break
    for at in shuffled(range(len(parts)), rng):
        for value in shuffled(sorted(stated(parts[at]) - set(withheld(parts[at]))), rng):
            for template in templates:
                name = _answer_name(template)
                if name not in _takers(template, value):
                    continue
                for new in islice(supply.having(template, {name: value}, rng), _TRIES):
                    if not (user := _user(parts[at], new, label)):
                        break
                    if chain := with_part([*parts[:at], user, *parts[at + 1 :]], _finder(new, label), at):
                        yield chain
                        break


def _answer(part: Task) -> str | None:
    return next((c.answer for c in part.checks if c.answer is not None and not c.negate), None)


def _answer_name(template: Template) -> str:
    """The parameter or extra that is its whole answer."""
    answers = (re.fullmatch(r"\{(\w+)\}", check.answer or "") for check in template.spec.checks)
    return next((found[1] for found in answers if found), "")


def _takers(template: Template, value: str) -> list[str]:
    return [name for name, pool in (template.params | template.extras).items() if may_be(pool, value)]


def _finder(part: Task, label: str) -> Task:
    return part.model_copy(
        update={
            "instruction": words_for(part.instruction).find_out.format(
                label=label, question=part.instruction
            ),
            "checks": tuple(check for check in part.checks if check.answer is None),
            "solution": tuple(move for move in part.solution if move.answer is None),
            "hardenings": (*part.hardenings, "carry"),
        }
    )


def _user(part: Task, finder: Task, label: str) -> Task | None:
    """None unless it takes the right value to do the part."""
    value = _answer(finder)
    if not value or is_proposed(part) or part.hand_off or not are_apart(part, finder):
        return None
    needed = [*(move.parts[1] for move in part.solution), *map(str, part.checks)]
    if places(value, part.reply or "") or not any(places(value, text) for text in needed):
        return None
    return withholding(part, value, label)
