"""The samples that one episode gives. A wrong step is history in them, and never a label."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import get_args

from anomaly_taxonomy.chat import Chat
from anomaly_taxonomy.correctors import Guide
from anomaly_taxonomy.derive.corrections import by_people, correction, recoveries
from anomaly_taxonomy.derive.counterfactuals import counterfactuals
from anomaly_taxonomy.derive.failure import Failure
from anomaly_taxonomy.derive.reflections import forethought
from anomaly_taxonomy.derive.rewriting import rewritten
from anomaly_taxonomy.derive.splits import Reserved
from anomaly_taxonomy.derive.steps import is_sure, was_refused, wasted
from anomaly_taxonomy.derive.takeover import TAKEOVER, is_taught
from anomaly_taxonomy.detect.detector import BUNDLED, Detector
from anomaly_taxonomy.records import PERSON, Derivation, Diagnosis, Sample, SampleKind
from anomaly_taxonomy.review import Moment, review_episode
from anomaly_taxonomy.taxonomy import STUCK
from anomaly_taxonomy.teacher import TEACHER
from device_farm.episodes.records import Episode
from device_farm.episodes.solution import SOLUTION
from device_farm.store.episodes import without_screenshots

DERIVATIONS: tuple[Derivation, ...] = get_args(Derivation)
_NO_TEMPLATES = Reserved()
_DERIVERS: dict[Derivation, Callable[[Failure], Iterable[Sample]]] = {
    "correction": correction,
    "recovery": recoveries,
    "rewritten": rewritten,
    "counterfactual": counterfactuals,
    "takeover": lambda failure: _taught(failure.episode, failure.moments),
}


def from_failure(
    episode: Episode,
    diagnosis: Diagnosis,
    moments: Sequence[Moment],
    kinds: Collection[Derivation] = DERIVATIONS,
    detector: Detector = BUNDLED,
    teacher: Chat | None = None,
    reserved: Reserved = _NO_TEMPLATES,
) -> list[Sample]:
    """A person's corrections, and the `kinds`. Raises PolicyError if the teacher is down."""
    if not moments:
        return []
    failure = Failure(episode, diagnosis, moments, detector, teacher, reserved)
    derived = (sample for kind, derive in _DERIVERS.items() if kind in kinds for sample in derive(failure))
    return [*by_people(failure), *derived]


def from_pass(
    episode: Episode,
    kinds: Collection[Derivation] = DERIVATIONS,
    detector: Detector = BUNDLED,
    guide: Guide | None = None,
) -> list[Sample]:
    """The steps that helped. A pass does not vouch for the learner's steps before a rescue."""
    steps, whole = episode.steps, episode.prefix()
    if all(step.reply.actor == SOLUTION for step in steps):
        return [
            Sample(episode.key, at, (step.screen.target(step.action),), "demonstration", SOLUTION)
            for at, step in enumerate(steps)
            if step.action and not was_refused(whole, at)
        ]
    taught = [at for at, step in enumerate(steps) if is_taught(step)]
    # Passes are many, so none waits for a model or for OCR.
    moments = review_episode(
        without_screenshots(episode), detector.offline(), guide=guide if taught else None
    )
    kind: SampleKind = "demonstration" if all(step.reply.actor == PERSON for step in steps) else "passed"
    rescued_at, idle = max(taught, default=-1), wasted(whole, moments)
    helped = {at for at, moment in enumerate(moments) if at not in idle and not _mishandled(moment)}
    samples = [
        Sample(episode.key, at, (step.screen.target(step.action),), kind, step.reply.actor)
        for at, step in enumerate(steps)
        if step.action and at in helped and at not in taught and (at > rescued_at or moments[at].was_right)
    ]
    if taught and "correction" in kinds:
        samples += _first_correction(episode, moments[: taught[0]])
    if "takeover" in kinds:
        samples += _taught(episode, moments, helped)
    return samples


def _mishandled(moment: Moment) -> bool:
    """There are many ways to do a task or get unstuck, but an anomaly or obstacle has its response."""
    return moment.was_wrong and moment.finding is not None and moment.finding.cause != STUCK


def _first_correction(episode: Episode, moments: Sequence[Moment]) -> Iterator[Sample]:
    """The error that called for the rescue would have been corrected, had the episode failed."""
    for at, moment in enumerate(moments):
        if moment.right and moment.was_wrong and is_sure(moment):
            cause = moment.finding.cause if moment.finding else None
            reflection = forethought(episode.task.instruction, moment, moment.right.action)
            yield Sample(episode.key, at, (moment.right,), "correction", moment.source, cause, reflection)
            return


def _taught(episode: Episode, moments: Sequence[Moment], helped: Collection[int] = ()) -> Iterator[Sample]:
    """A teacher's step is trusted if it `helped` in a pass, or if a corrector agrees with it."""
    for at, (step, moment) in enumerate(zip(episode.steps, moments, strict=False)):
        if step.action is None or not is_taught(step):
            continue
        agreed = moment.was_right and is_sure(moment)
        if at in helped or (agreed and step.action.kind not in ("done", "answer")):
            right, source = step.screen.target(step.action), step.reply.actor.removeprefix(TAKEOVER)
            cause = moment.finding.cause if moment.finding else None
            own = step.reply.text if source == TEACHER else ""
            reflection = own or forethought(episode.task.instruction, moment, step.action)
            yield Sample(episode.key, at, (right,), "takeover", source, cause, reflection)
