"""The right action at the key error, and on the screens that the error led to."""

from collections.abc import Iterator

from anomaly_taxonomy.correctors import MAP
from anomaly_taxonomy.derive.failure import Failure
from anomaly_taxonomy.derive.reflections import afterthought, forethought
from anomaly_taxonomy.derive.steps import RULE, is_sure
from anomaly_taxonomy.derive.undoing import undo
from anomaly_taxonomy.records import PERSON, Sample, SampleKind
from anomaly_taxonomy.teacher import TEACHER, right_action
from device_farm.actions import INPUTS
from device_farm.episodes.guard import Fence

_MOST_LATER = 3


def by_people(failure: Failure) -> Iterator[Sample]:
    for at, moment in enumerate(failure.moments):
        if moment.source == PERSON:
            yield from _corrected(failure, at, "correction")


def correction(failure: Failure) -> Iterator[Sample]:
    key = failure.moments[failure.key]
    if key.source != PERSON and _is_known_wrong(failure) and is_sure(key):
        yield from _corrected(failure, failure.key, "correction")


def recoveries(failure: Failure) -> Iterator[Sample]:
    """The way back from the wrong step, and the right action at a few wrong steps after it."""
    if not _is_known_wrong(failure):
        return
    yield from _way_back(failure)
    key = failure.moments[failure.key]
    # The error may have spoilt the result, and then it is not right to declare it. A map has checked that.
    goal_met = key.right is not None and key.right.action.kind == "done"
    later = [
        at
        for at, moment in enumerate(failure.moments)
        if at > failure.key and moment.right and not moment.was_right and moment.source != PERSON
        if is_sure(moment)
        and (goal_met or moment.source == MAP or moment.right.action.kind not in ("done", "answer"))
    ]
    for at in later[:_MOST_LATER]:
        yield from _corrected(failure, at, "recovery")


def _is_known_wrong(failure: Failure) -> bool:
    key = failure.moments[failure.key]
    return not key.was_right and (key.source == PERSON or not failure.diagnosis.doubtful)


def _corrected(failure: Failure, at: int, kind: SampleKind) -> Iterator[Sample]:
    moment = failure.moments[at]
    if right := moment.right:
        yield failure.sample(
            at, kind, right, moment.source, forethought(failure.instruction, moment, right.action)
        )


def _way_back(failure: Failure) -> Iterator[Sample]:
    """Where no corrector knows the next screen: by rule, or else from the teacher."""
    at = failure.key + 1
    if at >= len(failure.moments) or failure.moments[at].right or failure.moments[at].finding:
        return
    episode, prefix = failure.episode, failure.episode.prefix(at)
    task, wrong = episode.task, prefix.steps[-1]
    right, source = None if failure.moments[failure.key].finding else undo(prefix), RULE
    if right and right.action.key == "back" and episode.state_before != episode.state_after:
        right = None  # The step may be what changed the state, which Back would leave as it is.
    if right is None and failure.teacher and (suggested := right_action(failure.teacher, prefix, task.allow)):
        action = suggested[0].action
        repeats = suggested[0].accepts(wrong.action) and not prefix.changed(failure.key)
        if action.kind in INPUTS and not repeats and not Fence(task).crossed_by(action, prefix.screen):
            right, source = suggested[0], TEACHER
    if right:
        yield failure.sample(at, "recovery", right, source, afterthought(prefix, wrong, right.action))
