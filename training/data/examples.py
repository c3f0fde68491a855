"""Renders samples in a dialect, and mixes them."""

import itertools
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from anomaly_taxonomy.records import Sample, SampleKind
from device_farm.episodes.records import Episode
from device_farm.errors import InputError
from device_farm.screen import Screen
from training.dialects.dialect import Dialect, Messages


@dataclass(frozen=True)
class Example:
    sample: Sample
    prompt: Messages
    reply: str
    screen: Screen


def render(
    samples: Iterable[Sample], episode_of: Callable[[str], Episode], dialect: Dialect
) -> Iterator[Example]:
    for key, its_samples in itertools.groupby(samples, key=lambda sample: sample.episode):
        episode = episode_of(key)
        for sample in its_samples:
            prefix = episode.prefix(sample.step)
            reply = dialect.write(sample.targets[0].action, prefix.screen)
            yield Example(sample, dialect.prompt(prefix), reply, prefix.screen)


def mix(
    examples: Sequence[Example], shares: Mapping[SampleKind, float], count: int, seed: int
) -> list[Example]:
    """`count` examples in the given shares. None is used again until all of its kind have been."""
    rng = random.Random(seed)
    by_kind = defaultdict(list)
    for example in examples:
        if shares.get(example.sample.kind):
            by_kind[example.sample.kind].append(example)
    if not by_kind:
        raise InputError(
            f"There are no samples of the kinds in the mix ({', '.join(shares)}). "
            "Collect some with `flywheel rollout`, or change the mix"
        )
    streams = {kind: _reshuffled(pool, rng) for kind, pool in by_kind.items()}
    return [
        next(streams[kind])
        for kind in rng.choices(list(streams), [shares[kind] for kind in streams], k=count)
    ]


def _reshuffled(pool: list[Example], rng: random.Random) -> Iterator[Example]:
    while True:
        yield from rng.sample(pool, len(pool))
