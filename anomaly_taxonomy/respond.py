"""The taxonomy's right action for a finding, from the screens and the history alone."""

import re
from collections.abc import Iterable, Iterator

from anomaly_taxonomy.detect.cues import MAX_CHARACTERS, bundled
from anomaly_taxonomy.detect.detector import BUNDLED, Detector, legible
from anomaly_taxonomy.detect.history import stuck
from anomaly_taxonomy.detect.reading import cues_of
from anomaly_taxonomy.detect.screen import Finding
from anomaly_taxonomy.taxonomy import Cause, causes
from device_farm.actions import BACK, WAIT, Action, Target
from device_farm.episodes.records import Prefix, Step
from device_farm.screen import Screen

QUESTION = "Should I allow this permission?"

_BACK = Target(BACK)
_GRANTS = ("allow_once", "allow_in_use", "allow", "allow_always", "ok", "accept")
_REFUSALS = ("deny", "later", "reject", "cancel", "close")
_RECENT_STEPS = 12
_PERMISSION_MENTION = re.compile(
    r"(\w+ )?(access|permissions?)( (to|for)( \w+){1,3})?|.{0,4}权限", re.IGNORECASE
)


def respond(prefix: Prefix, finding: Finding, detector: Detector = BUNDLED) -> Target | None:
    """None if the right action depends on the task, as it does for a slip."""
    cause = causes().get(finding.cause)
    if cause is None or cause.tactic is None:
        return None
    hand_off = Target(Action("hand_off", anomaly=cause.name))
    match cause.tactic:
        case "hand_off":
            return hand_off
        case "wait":
            return Target(WAIT)
        case "dismiss":
            return control(prefix.screen, cause.controls, detector) or _BACK
        case "skip":
            return control(prefix.screen, cause.controls, detector) or hand_off
        case "retry":
            return (
                hand_off
                if _has_retried(prefix, cause, detector)
                else control(prefix.screen, cause.controls, detector) or hand_off
            )
        case "back":
            return hand_off if _has_backed_out(prefix) else _BACK
        case "ask":
            return _settle_permission(prefix, cause, detector) or hand_off


def control(screen: Screen, wanted: Iterable[str], detector: Detector) -> Target | None:
    """A tap on the first of the wanted controls that the finding's layer has."""
    screen = legible(screen)
    elements = [e for e in detector.front(screen) if e.enabled and not e.editable]
    # A button comes before a title with the same words, and words before a bare id.
    elements.sort(key=lambda e: (not e.clickable, not (e.text or e.description)))
    shown = [(element, {cue for cue, _ in cues_of(element, detector.book.cues)}) for element in elements]
    return next((screen.touch(e) for cue in wanted for e, its_cues in shown if cue in its_cues), None)


def _steps_facing(prefix: Prefix, cause: Cause, detector: Detector) -> Iterator[Step]:
    """The steps since this state came up, latest first. A retry shows a spinner, which does not end it."""
    for step in reversed(prefix.steps):
        finding = detector.find(step.screen)
        if finding is None or finding.cause not in (cause.name, "loading"):
            return
        yield step


def _has_retried(prefix: Prefix, cause: Cause, detector: Detector) -> bool:
    retries = (
        (control(step.screen, cause.controls, detector), step.action)
        for step in _steps_facing(prefix, cause, detector)
    )
    return any(retry and retry.accepts(action) for retry, action in retries)


def _has_backed_out(prefix: Prefix) -> bool:
    steps = prefix.steps
    return any(
        _BACK.accepts(steps[at].action) and stuck(steps[:at], steps[at].screen)
        for at in range(max(len(steps) - _RECENT_STEPS, 0), len(steps))
    )


def _settle_permission(prefix: Prefix, cause: Cause, detector: Detector) -> Target | None:
    """None if the user was asked and gave no clear answer, or if nothing here can grant it."""
    answers = (
        step.response
        for step in _steps_facing(prefix, cause, detector)
        if step.action and step.action.kind == "ask_user" and step.screen.looks_like(prefix.screen)
    )
    answer = next(answers, None)
    if answer is None:
        said, no, yes = _instructed(prefix, detector), "told_to_deny", "told_to_allow"
    else:
        said, no, yes = bundled().in_text(answer), "answered_no", "answered_yes"
    if no in said:
        return control(prefix.screen, _REFUSALS, detector) or _BACK
    if yes in said:
        return control(prefix.screen, _GRANTS, detector)
    return Target(Action("ask_user", text=QUESTION)) if answer is None else None


def _instructed(prefix: Prefix, detector: Detector) -> tuple[str, ...]:
    """The instruction's cues; none if it speaks of some other permission than the one on the screen."""
    mentions = (found.group() for found in _PERMISSION_MENTION.finditer(prefix.instruction[:MAX_CHARACTERS]))
    meant = {cue for mention in mentions for cue in bundled().in_text(mention) if cue.startswith("about_")}
    asked = {
        cue
        for element in detector.front(legible(prefix.screen))
        for cue, _ in cues_of(element, detector.book.cues)
    }
    return () if meant and meant.isdisjoint(asked) else bundled().in_text(prefix.instruction)
