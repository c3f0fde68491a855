"""Makes a task one step harder, in every way that its templates allow."""

import random
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice

from anomaly_taxonomy.chat import Chat
from device_farm.tasks.task import Task
from device_farm.tasks.template import Template
from flywheel.bench.harden import single, whole
from flywheel.bench.harden.carry import carried
from flywheel.bench.harden.chain import joined
from flywheel.bench.harden.parts import are_apart, parts_of, with_part
from flywheel.bench.harden.proposals import Proposer
from flywheel.bench.harden.supply import Supply, shuffled

_Hardening = Callable[[Task, Supply, random.Random], Iterator[Task]]

_STARTS: dict[str, _Hardening] = {
    "another_app": whole.in_another_app,
    "wrong_page": whole.on_a_wrong_page,
    "mid_path": whole.in_mid_path,
}
_FRAMES = _STARTS | {"end_at_home": whole.ending_at_home}
"""They depend on the first and the last part, so they are made anew whenever the parts change."""
_OF_A_PART: dict[str, _Hardening] = {
    "implicit": single.implicit,
    "ambiguous": single.ambiguous,
    "constraint": single.constrained,
    "distractors": single.distracted,
}
KINDS = ("chain", "carry", *_OF_A_PART, *_FRAMES, "obstacle", "anomaly", "proposed")
"""The names in `Task.hardenings`."""
MOST_PARTS = 12
_MOST_OFFERED = 8
_TRIES = 3


class Hardener:
    def __init__(self, templates: Sequence[Template], chat: Chat | None = None) -> None:
        self.supply, self._proposer = Supply(templates), Proposer(chat)
        self._offered = _MOST_OFFERED if chat else 1

    def harder(self, task: Task, rng: random.Random, kinds: Collection[str] = KINDS) -> Iterator[Task]:
        """One of each kind in random order, then a second of each, and so on. Each still needs admission."""
        leaks = self.supply.leaks
        if any(leaks.of(leaks.original(part)) for part in parts_of(task)):
            return
        streams = {kind: self._forms(kind, task, rng) for kind in shuffled(sorted(kinds), rng)}
        while streams:
            for kind, stream in list(streams.items()):
                if harder := next(stream, None):
                    names = {"hardenings": (*task.hardenings, kind), "scenario": task.scenario}
                    yield harder.model_copy(update=names)
                else:
                    del streams[kind]

    def _forms(self, kind: str, task: Task, rng: random.Random) -> Iterator[Task]:
        parts = parts_of(task)
        if kind in ("obstacle", "anomaly"):
            if again := task if task.parts else self._whole(task, parts, rng):
                yield from whole.provoked(again, self.supply, rng, kind)
        elif kind in _FRAMES:
            taken = kind in task.hardenings or (kind in _STARTS and _STARTS.keys() & set(task.hardenings))
            if not taken and (framed := self._whole(task, parts, rng, kind)):
                yield framed
        else:
            yield from filter(None, (self._whole(task, new, rng) for new in self._parts(kind, task, rng)))

    def _parts(self, kind: str, task: Task, rng: random.Random) -> Iterator[Sequence[Task]]:
        parts = parts_of(task)
        if kind not in ("chain", "carry"):
            harden = self._proposer.wordings if kind == "proposed" else _OF_A_PART[kind]
            for at in shuffled(range(len(parts)), rng):
                for part in harden(parts[at], self.supply, rng):
                    named = part.model_copy(update={"hardenings": (*part.hardenings, kind)})
                    yield [*parts[:at], named, *parts[at + 1 :]]
        elif len(parts) < MOST_PARTS:
            yield from carried(parts, self.supply, rng) if kind == "carry" else self._chains(task, rng)

    def _chains(self, task: Task, rng: random.Random) -> Iterator[list[Task]]:
        """Other apps come first, as parts in one app more often spoil each other and waste an admission."""
        parts, examples = parts_of(task), self.supply.examples
        templates = sorted(shuffled(list(examples), rng), key=lambda t: not are_apart(task, examples[t]))
        tries = (islice(self.supply.fresh(template, rng), _TRIES) for template in templates)
        fitting = (((new, chain) for new in news if (chain := with_part(parts, new))) for news in tries)
        chains = filter(None, (next(found, None) for found in fitting))
        if offered := list(islice(chains, self._offered)):
            yield offered.pop(self._proposer.companion(task, [new for new, _ in offered]))[1]
        for rest in (offered, chains):
            yield from (chain for _, chain in rest)

    def _whole(self, old: Task, parts: Sequence[Task], rng: random.Random, *added: str) -> Task | None:
        """The parts joined, with the start, the end and the plans that the old task had."""
        task = joined(parts)
        for name, frame in _FRAMES.items():
            if task and name in (*old.hardenings, *added):
                task = next(frame(task, self.supply, rng), None)
        if task and len(parts) > len(parts_of(old)):
            return whole.replanned(task, old.plans, self.supply, rng)
        return task and task.model_copy(update={"plans": old.plans})
