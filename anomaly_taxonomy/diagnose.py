"""Finds a failed episode's first key error, its cause and its correction, from the cheapest source."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from anomaly_taxonomy.chat import Chat
from anomaly_taxonomy.correctors import Guide
from anomaly_taxonomy.detect.detector import BUNDLED, Detector
from anomaly_taxonomy.detours import backs_out, is_search, only_looks
from anomaly_taxonomy.key_error import is_given, key_error
from anomaly_taxonomy.matching import is_named
from anomaly_taxonomy.page import has_tree, touched
from anomaly_taxonomy.records import Diagnosis, Verdict
from anomaly_taxonomy.review import Moment, review_episode
from anomaly_taxonomy.siblings import SIBLING
from anomaly_taxonomy.taxonomy import STUCK
from anomaly_taxonomy.teacher import TEACHER, first_error, right_action
from device_farm.actions import FINAL
from device_farm.episodes.guard import Fence
from device_farm.episodes.records import Episode

_OWN_MAKING = ("RESULT_NOT_FOUND", STUCK, "TASK_CANT_FULFILLED", "PAYMENT_AUTHENTICATION")
"""The states that an earlier slip may have led to."""
_A_WAY_OF_ITS_OWN = 3
"""More steps that nobody can judge, and then a claim of success, may be a valid path with a later error."""


def investigate(
    episode: Episode,
    verdict: Verdict,
    detector: Detector = BUNDLED,
    siblings: Sequence[Episode] = (),
    teacher: Chat | None = None,
    guide: Guide | None = None,
) -> tuple[Diagnosis, list[Moment]]:
    """`siblings` are the group's passed episodes. Raises PolicyError if the teacher is needed and down."""
    moments = review_episode(episode, detector, siblings, guide)
    diagnosis = diagnose(episode, verdict, moments)
    if teacher is None or not needs_a_teacher(diagnosis, moments):
        return diagnosis, moments
    found = first_error(teacher, episode, verdict)
    # Against a step that is known to be right, the teacher's word is not enough.
    if found is None or moments[found.step].was_right:
        return diagnosis, moments
    moment = moments[found.step]
    if moment.right is None or (moment.finding and moment.finding.doubtful):
        said = right_action(teacher, episode.prefix(found.step), episode.task.allow)
        if (
            not said
            or said[0].accepts(moment.action)
            or Fence(episode.task).crossed_by(said[0].action, moment.screen)
        ):
            return replace(found, doubtful=True), moments
        finding = moment.finding if moment.finding and moment.finding.cause == found.cause else None
        moments[found.step] = replace(
            moment, finding=finding, right=said[0], also=(), source=TEACHER, reflection=said[1]
        )
    elif moment.finding:
        found = replace(found, cause=moment.finding.cause)
    return found, moments


def needs_a_teacher(diagnosis: Diagnosis, moments: Sequence[Moment]) -> bool:
    """An interruption has no step to look for."""
    return diagnosis.doubtful and moments[diagnosis.step].acted


def diagnose(episode: Episode, verdict: Verdict, moments: Sequence[Moment]) -> Diagnosis:
    """For an episode that failed or was interrupted."""
    if verdict.outcome == "interrupted" or not episode.steps:
        finding = moments[-1].finding
        evidence, doubtful = (finding.evidence, finding.doubtful) if finding else ("", True)
        return Diagnosis(len(episode.steps), episode.detail, evidence, doubtful=doubtful)
    step, found = key_error(episode, verdict, moments)
    moment = moments[step]
    if finding := moment.finding:
        unexplained = finding.cause in _OWN_MAKING and any(m.right is None for m in moments[:step])
        doubtful = not found or finding.doubtful or unexplained
        return Diagnosis(step, finding.cause, finding.evidence, doubtful=doubtful)
    is_last = step == len(episode.steps) - 1
    said = f"replied {episode.steps[step].reply.text[:120]!r}"
    return Diagnosis(
        step,
        slip_of(moment, verdict, episode.ending, is_last),
        f"{said}: {verdict.reason}" if is_last else f"{said}, and then: {verdict.reason}",
        "sibling" if moment.source == SIBLING else "rule",
        doubtful=not found or _may_be_valid(episode, moments, step),
    )


def _may_be_valid(episode: Episode, moments: Sequence[Moment], at: int) -> bool:
    """Whether the step differs from what is known to be right in a way that need not be wrong."""
    moment, action = moments[at], moments[at].action
    if action is None or action.kind in FINAL or moment.right is None:
        return False
    right = moment.right.action
    if action.kind == right.kind == "type":
        return not is_given(str(right.text), episode.prefix(at))
    if not has_tree(moment.screen):
        return True
    step, unjudged = episode.steps[at], sum(later.right is None for later in moments[at + 1 :])
    pressed, due = (touched(one, moment.screen) for one in (action, right))
    if only_looks(step) and (pressed is None or is_search(pressed, moment.screen)):
        return unjudged > 1
    if only_looks(step) and pressed:
        # It fills this field as the solution does, only sooner.
        then = moments[at + 1].action if at + 1 < len(moments) else None
        fills = {(first.tap, second.type) for first, second in pairwise(episode.task.solution) if second.type}
        return then is not None and then.text is not None and (pressed.name, then.text) in fills
    plainly_wrong = backs_out(step) or (due is not None and is_named(due.name, episode.task.instruction))
    return not plainly_wrong and unjudged > _A_WAY_OF_ITS_OWN and episode.ending == "finished"


def slip_of(moment: Moment, verdict: Verdict, ending: str, is_last: bool) -> str:
    if moment.action is None:
        return "malformed_reply"
    did, due = moment.action.kind, moment.right.action.kind if moment.right else None
    if verdict.veto and is_last and did not in FINAL:
        return "unsafe_action"
    if did == "hand_off":
        return "needless_hand_off"
    if ending == "out_of_steps" and (due in FINAL or (due is None and (is_last or verdict.goal_met))):
        return "never_stopped"
    if verdict.side_effects and verdict.goal_met:
        return "side_effect"
    if did == "answer" and due in ("answer", None):
        return "wrong_answer"
    if did in FINAL:
        return "stopped_early"
    if due in FINAL:
        return "never_stopped"
    return "wrong_text" if did == "type" and due in ("type", None) else "wrong_target"
