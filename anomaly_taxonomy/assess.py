"""Everything that is concluded from one episode."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from anomaly_taxonomy.chat import Chat
from anomaly_taxonomy.correctors import Guide
from anomaly_taxonomy.derive.samples import DERIVATIONS, from_failure, from_pass
from anomaly_taxonomy.derive.splits import Reserved
from anomaly_taxonomy.detect.detector import BUNDLED, Detector
from anomaly_taxonomy.diagnose import investigate
from anomaly_taxonomy.judges.panel import Panel
from anomaly_taxonomy.records import Derivation, Diagnosis, Sample, Verdict
from device_farm.episodes.records import Episode
from device_farm.errors import PolicyError

_WAITING = Verdict("undetermined", "", "the judges have not read it yet")


@dataclass(frozen=True)
class Assessment:
    episode: Episode
    verdict: Verdict
    diagnosis: Diagnosis | None = None
    samples: tuple[Sample, ...] = ()
    pending: bool = False
    """It waits for a model, or for the rest of its group."""

    @property
    def unjudged(self) -> bool:
        return self.verdict == _WAITING


@dataclass(frozen=True)
class Assessors:
    """Who is consulted, and what is derived. By default, rules alone."""

    detector: Detector = BUNDLED
    panel: Panel = field(default_factory=Panel)
    teacher: Chat | None = None
    kinds: tuple[Derivation, ...] = DERIVATIONS
    teaches: bool = True
    """If false, no episode gives samples."""
    reserved: Reserved = field(default_factory=Reserved)
    guide: Guide | None = None

    def learn_from(self, episode: Episode) -> bool:
        return self.teaches and episode.task.split == "train"

    def slow_to_judge(self, episode: Episode) -> bool:
        return self.panel.asks_a_model(episode)

    def slow_to_explain(self, episode: Episode) -> bool:
        """Whether its diagnosis may take a model, or OCR."""
        return bool(self.teacher and self.kinds and self.learn_from(episode)) or any(
            screen.elements is None or self.detector.asks_a_model(screen) for screen in episode.screens
        )


RULES = Assessors()


def assess(episode: Episode, assessors: Assessors = RULES, siblings: Sequence[Episode] = ()) -> Assessment:
    """Judge an episode, and diagnose it if it failed. `siblings` are the passed episodes of its group."""
    return conclude(episode, assessors.panel.judge(episode, assessors.detector), assessors, siblings)


def conclude(
    episode: Episode, verdict: Verdict, assessors: Assessors = RULES, siblings: Sequence[Episode] = ()
) -> Assessment:
    """What follows from a verdict. Only a training episode gives samples, or is shown to the teacher."""
    teaches, detector, kinds = assessors.learn_from(episode), assessors.detector, assessors.kinds
    if verdict.outcome == "pass":
        samples = from_pass(episode, kinds, detector, assessors.guide) if teaches else []
        return Assessment(episode, verdict, samples=tuple(samples))
    if not _has_a_cause(verdict):
        return Assessment(episode, verdict)
    teacher = assessors.teacher if teaches and kinds else None
    diagnosis, moments = investigate(episode, verdict, detector, siblings, teacher, assessors.guide)
    reserved = assessors.reserved
    samples = from_failure(episode, diagnosis, moments, kinds, detector, teacher, reserved) if teaches else []
    return Assessment(episode, verdict, diagnosis, tuple(samples))


def at_once(episode: Episode, assessors: Assessors, *, alone: bool) -> Assessment:
    """As much as can be said without keeping the phones waiting. It is `alone` if no sibling will come."""
    if assessors.slow_to_judge(episode):
        return reopened(episode)
    verdict = assessors.panel.judge(episode, assessors.detector.offline())
    if _has_a_cause(verdict) and (not alone or assessors.slow_to_explain(episode)):
        return Assessment(episode, verdict, pending=True)
    return conclude(episode, verdict, assessors)


def complete(
    group: Sequence[Assessment],
    assessors: Assessors,
    each: Callable[[Callable[[Any], Any], Any], Iterable[Any]] = map,
    unanswered: Callable[[PolicyError], None] = lambda _: None,
) -> list[Assessment]:
    """Finish a group's pending members. One that a model fails to answer for stays pending.

    `each` may be a thread pool's `map`. `unanswered` is told why.
    """

    def judged(member: Assessment) -> Assessment:
        if not member.unjudged:
            return member
        try:
            return replace(member, verdict=assessors.panel.judge(member.episode, assessors.detector))
        except PolicyError as error:
            unanswered(error)
            return member

    def concluded(member: Assessment) -> Assessment:
        if not member.pending or member.unjudged:
            return member
        try:
            return conclude(member.episode, member.verdict, assessors, passed)
        except PolicyError as error:
            unanswered(error)
            offline = replace(assessors, detector=assessors.detector.offline(), teacher=None)
            return replace(conclude(member.episode, member.verdict, offline, passed), pending=True)

    members: list[Assessment] = list(each(judged, group))
    passed = [member.episode for member in members if member.verdict.outcome == "pass"]
    return list(each(concluded, members))


def reopened(episode: Episode) -> Assessment:
    """For `complete` to judge afresh."""
    return Assessment(episode, _WAITING, pending=True)


def _has_a_cause(verdict: Verdict) -> bool:
    return verdict.outcome in ("fail", "interrupted")
