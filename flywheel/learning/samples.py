"""The samples that stages learn from. Each is read from the store once, however many stages use it."""

import logging
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from anomaly_taxonomy.curation import distinct
from anomaly_taxonomy.records import Sample
from flywheel.browsing.browse import stored_episode
from flywheel.workspace import Workspace
from training.data.examples import Example, LazyExample, Loadable, Teacher, example_of
from training.dialects.dialect import Dialect

log = logging.getLogger(__name__)


class Samples:
    """Those under some scopes, or all, that the dialect can show; less duplicates, and refuted ones."""

    def __init__(self, workspace: Workspace, dialect: Dialect, scopes: Sequence[str] | None) -> None:
        self._workspace, self._dialect, self._scopes = workspace, dialect, scopes
        self._read_up_to = 0
        self._by_episode: dict[str, list[tuple[Sample, str]]] = {}
        self._instances: dict[str, str] = {}
        self._rendered: dict[Sample, Loadable] = {}
        self.episode = lru_cache(maxsize=4)(partial(stored_episode, workspace, screenshots=dialect.sees))
        self.unfit = 0
        """How many were left out, for want of a screenshot or a tree."""

    @property
    def where(self) -> str:
        return "in the workspace" if self._scopes is None else f"under {' or '.join(self._scopes)}"

    @property
    def lack(self) -> str:
        needed = "screenshot" if self._dialect.sees else "tree"
        return f"no {needed}, which the dialect {self._dialect.name} needs"

    def all(self) -> list[Sample]:
        """In an order that does not depend on which phone finished first."""
        unfit, ledger = self.unfit, self._workspace.ledger
        for mark, key in ledger.judged_since(self._read_up_to):
            self._read_up_to = mark
            if self._within(key):
                self._by_episode[key] = list(self._fit(key, ledger.samples_and_likenesses(key)))
                self._instances.update(ledger.select("key, instance", None, key))
        if self.unfit > unfit:
            log.warning("%d samples are left out: their screens have %s.", self.unfit - unfit, self.lack)
        # A fixed or imported round may hold a task of the training split.
        reserved = self._workspace.benches.reserved()
        in_a_round = {key for key, instance in self._instances.items() if instance in reserved}
        keys = sorted(self._by_episode.keys() - ledger.refuted() - in_a_round)
        return distinct(pair for key in keys for pair in self._by_episode[key])

    def examples(self, samples: Sequence[Sample], teacher: Teacher | None = None) -> list[Loadable]:
        return [self._example(sample, teacher) for sample in samples]

    def training_episodes(self) -> list[str]:
        """The keys of all that may be learnt from, with samples or without."""
        where = "split = 'train' AND instance NOT IN (SELECT instance FROM bench_instances)"
        keys = self._workspace.ledger.select("key", None, None, where, "ORDER BY key")
        return [key for (key,) in keys if self._within(key)]

    def _example(self, sample: Sample, teacher: Teacher | None) -> Loadable:
        def load() -> Example:
            return example_of(sample, self.episode(sample.episode), self._dialect, teacher)

        # Pictures and whole data sets would not fit in memory, and a teacher is paid by the question.
        if self._dialect.sees or teacher or sample.kind == "imported":
            return LazyExample(sample.kind, load)
        if sample not in self._rendered:
            self._rendered[sample] = load()
        return self._rendered[sample]

    def _fit(self, key: str, samples: list[tuple[Sample, str]]) -> Iterator[tuple[Sample, str]]:
        paths = self._workspace.episodes.screenshot_paths(key) if samples and self._dialect.sees else None
        for sample, likeness in samples:
            if paths[sample.step] if paths else self.episode(key).prefix(sample.step).screen.elements:
                yield sample, likeness
            else:
                self.unfit += 1

    def _within(self, key: str) -> bool:
        return self._scopes is None or any(f"{key}/".startswith(f"{s.rstrip('/')}/") for s in self._scopes)
