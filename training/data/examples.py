"""What the trainers read: examples, rendered from samples in a dialect, and mixed."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from anomaly_taxonomy.records import PERSON, Sample, SampleKind
from device_farm.actions import Action, Target
from device_farm.episodes.records import Episode, Prefix
from device_farm.screen import Screen
from training.dialects.dialect import Dialect, Messages, action_in

Teacher = Callable[[Prefix, Action], str]
"""Gives the reasoning for an action."""
_SIDE_KINDS = ("recovery", "rewritten", "counterfactual", "takeover")
_ENOUGH = 100
"""With fewer samples, a side kind gets only that part of its share, or a handful would be learnt by heart."""


@dataclass(frozen=True)
class Example:
    kind: str
    """A sample's kind, or an exercise's."""
    prompt: Messages
    reply: str
    unwritten: tuple[int, int] = (0, 0)
    """The characters of the reply that stand in for reasoning that nobody wrote. They bear no loss."""
    screen: Screen | None = None
    targets: tuple[Target, ...] = ()
    """Step RL needs these and the screen."""

    def load(self) -> "Example":
        return self


@dataclass(frozen=True)
class LazyExample:
    """Holds no screenshot until a trainer wants it, which then keeps it for one update."""

    kind: str
    load: Callable[[], Example]
    """Called on the thread that started the stage, so it may read the store."""


Loadable = Example | LazyExample


def example_of(sample: Sample, episode: Episode, dialect: Dialect, teacher: Teacher | None = None) -> Example:
    """Its reasoning is the policy's own in a passed step, else the reflection, else the teacher's."""
    prefix, action = sample.prefix(episode), sample.targets[0].action
    if sample.instruction is not None:
        # The earlier replies reasoned about the old instruction.
        unsaid = (replace(step, reply=replace(step.reply, text="")) for step in prefix.steps)
        prefix = replace(prefix, steps=tuple(unsaid))
    reply = dialect.write(action, prefix.screen)
    unwritten = dialect.reasoning_span(reply)
    if unwritten != (0, 0):
        own = episode.steps[sample.step].reply.text if sample.kind == "passed" else ""
        # The policy may have spoken another dialect, or have seen the screen at another size.
        if own and action_in(dialect, own, prefix.screen) == action:
            reply, unwritten = own, (0, 0)
        elif reasoning := sample.reflection or (teacher and teacher(prefix, action)):
            reply, unwritten = dialect.write(action, prefix.screen, reasoning), (0, 0)
    prompt = dialect.prompt(prefix)
    return Example(sample.kind, prompt, reply, unwritten, prefix.screen, sample.targets)


def mix(samples: Sequence[Sample], shares: Mapping[SampleKind, float], count: int, seed: int) -> list[Sample]:
    """`count` samples in the given shares. None is used again until all of its kind have been.

    Each correction by a person is among them, as long as those take no more than half.
    """
    rng = random.Random(seed)
    by_kind = defaultdict(list)
    for sample in samples:
        if shares.get(sample.kind):
            by_kind[sample.kind].append(sample)
    streams = {kind: _reshuffled(pool, rng) for kind, pool in by_kind.items()}
    weights = [
        shares[kind] * (min(1, len(pool) / _ENOUGH) if kind in _SIDE_KINDS else 1)
        for kind, pool in by_kind.items()
    ]
    drawn = [next(streams[kind]) for kind in rng.choices(list(streams), weights, k=count)]
    return _with_peoples(drawn, [s for s in by_kind["correction"] if s.source == PERSON], rng)


def _with_peoples(drawn: list[Sample], peoples: list[Sample], rng: random.Random) -> list[Sample]:
    """Those that the draw missed take the places of other corrections, and then of anything else."""
    wanted = dict.fromkeys(peoples)
    places = {sample: at for at, sample in enumerate(drawn) if sample in wanted}
    missed = [sample for sample in wanted if sample not in places]
    free = sorted(set(range(len(drawn))) - set(places.values()))
    free = sorted(rng.sample(free, len(free)), key=lambda at: drawn[at].kind != "correction")
    room = max((len(drawn) + 1) // 2 - len(places), 0)
    for at, sample in zip(free, rng.sample(missed, min(room, len(missed))), strict=False):
        drawn[at] = sample
    return drawn


def _reshuffled(pool: list[Sample], rng: random.Random) -> Iterator[Sample]:
    while True:
        yield from rng.sample(pool, len(pool))
