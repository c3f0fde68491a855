"""The benchmark instances of the user's templates, which are all that harder tasks are made of."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from device_farm.tasks.leaks import Leaks
from device_farm.tasks.task import Task
from device_farm.tasks.template import Template

_MOST_TRIED = 300


class Supply:
    def __init__(self, templates: Sequence[Template]) -> None:
        self.templates = {template.id: template for template in templates}
        self.examples = {template: template.task(0) for template in templates}
        """One task of each, of any split: only to see what the template is like."""
        self.leaks = Leaks(templates)
        self.left_out: dict[str, str] = {}
        """The instances that `fresh` has passed over, and why."""

    def fresh(self, template: Template, rng: random.Random) -> Iterator[Task]:
        """Each instance once. It gives up on a template of which hundreds in a row leak."""
        leaked = 0
        for index in template.instances("benchmark", rng):
            task = template.task(index, rng.getrandbits(32))
            if why := self.leaks.of(task):
                self.left_out[task.instance] = why
            leaked = leaked + 1 if why else 0
            if leaked > _MOST_TRIED:
                return
            if not leaked:
                yield task

    def having(self, template: Template, values: Mapping[str, Any], rng: random.Random) -> Iterator[Task]:
        """Some instances with these parameters and extras, and none of them in another role too."""
        free = {name: pool for name, pool in template.params.items() if name not in values}
        for _ in range(_MOST_TRIED if free else 1):
            drawn: dict[str, Any] = {name: rng.choice(pool) for name, pool in free.items()}
            index = template.index_of({**drawn, **values})
            if template.split(index) == "benchmark" and not any(v in values.values() for v in drawn.values()):
                task = template.task(index, rng.getrandbits(32), values)
                if not self.leaks.of(task):
                    yield task

    def template_of(self, part: Task) -> Template | None:
        """None if it has since been removed, or has other parameters."""
        template = self.templates.get(part.template)
        return template if template and self.leaks.original(part) is not part else None


def shuffled(items: Sequence[Any], rng: random.Random) -> list[Any]:
    return rng.sample(items, len(items))


def may_be(pool: Sequence[Any], text: str) -> bool:
    if isinstance(pool, range):
        return text.isascii() and text.isdigit() and str(int(text)) == text and int(text) in pool
    return text in pool
