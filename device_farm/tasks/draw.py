"""Draws tasks from templates: evenly, from one split, and the same for the same seed."""

import bisect
import itertools
import math
import random
from collections.abc import Iterator, Sequence

from device_farm.tasks.schema import Provocation
from device_farm.tasks.task import Split, Task, digest
from device_farm.tasks.template import Template, plan_of

_GOLDEN = (math.sqrt(5) - 1) / 2


def draw_tasks(
    templates: Sequence[Template],
    split: Split,
    seed: object,
    *,
    anomalous: float = 0.0,
    unseen_wordings: bool = False,
    repeat: bool = False,
) -> Iterator[Task]:
    """Each instance once, or without end if `repeat`. The `anomalous` share get a plan, if they can."""
    rng = random.Random(digest(seed, split))
    offset = rng.random()
    for count, (template, index) in enumerate(_instances(templates, split, rng, repeat)):
        task = template.task(index, rng.getrandbits(32))
        planned = math.floor((count + 1) * anomalous)
        choices = provocations_for(template, unseen=unseen_wordings)
        if planned > math.floor(count * anomalous) and choices:
            # Steps of the golden ratio cover the causes evenly, where chance would miss some.
            ends = list(itertools.accumulate(choice.weight for choice in choices))
            chosen = choices[bisect.bisect_left(ends, (offset + planned * _GOLDEN) % 1 * ends[-1])]
            task = with_plan(task, chosen, rng, unseen=unseen_wordings)
        yield task


def provocations_for(template: Template, *, unseen: bool) -> list[Provocation]:
    return [p for p in template.provocations if (p.unseen_variants if unseen else not p.unseen)]


def with_plan(task: Task, provocation: Provocation, rng: random.Random, *, unseen: bool = False) -> Task:
    return task.model_copy(update={"plans": (*task.plans, plan_of(provocation, task, rng, unseen=unseen))})


def _instances(
    templates: Sequence[Template], split: Split, rng: random.Random, repeat: bool
) -> Iterator[tuple[Template, int]]:
    streams = {template: template.instances(split, rng) for template in templates}
    while streams:
        turns = [template for template in streams for _ in range(template.spec.weight if repeat else 1)]
        for template in rng.sample(turns, len(turns)):
            if template not in streams:
                continue
            index = next(streams[template], None)
            if index is None and repeat:
                streams[template] = template.instances(split, rng)
                index = next(streams[template], None)
            if index is None:
                del streams[template]
            else:
                yield template, index
