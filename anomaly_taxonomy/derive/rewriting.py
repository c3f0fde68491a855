"""Finds an instruction under which the steps before the key error are a success."""

import re

from pydantic import BaseModel, Field

from anomaly_taxonomy.asking import ask, quoted
from anomaly_taxonomy.derive.failure import Failure
from anomaly_taxonomy.derive.steps import RULE, is_harmless, is_sure
from anomaly_taxonomy.derive.words import Language, in_words, is_label, label_of, language_of, say
from anomaly_taxonomy.matching import is_named
from anomaly_taxonomy.records import Sample
from anomaly_taxonomy.review import Moment
from anomaly_taxonomy.taxonomy import STUCK
from anomaly_taxonomy.teacher import TEACHER
from device_farm.actions import BACK, INPUTS, TOUCHES, Action, Target
from device_farm.screen import Screen

_MOST_CLAUSES = 5
_GOAL_MAY_BE_MET = ("never_stopped", "side_effect")
_MERELY_GOING = re.compile(
    r"\b(please|open|launch|start|go|navigate|show|view|find|tap|click|to|in|on|of|the|my|me|and|then|app|page"
    r"|screen|tab|menu|section|settings)\b"
    r"|请|帮我|打开|启动|进入|前往|查看|找到|点击|页面|界面|应用|设置|然后|[的里中在去到并]|\W",
    re.IGNORECASE,
)
_PROPOSE = (
    "A phone agent took the steps shown, on the way to a task that it did not finish. Write a different, "
    "smaller task, as a user would ask for it and in the original's language, which these very steps carry "
    "out in full, so that it is right to stop on the last screen. Name the goal rather than the taps. "
    "Include any typed text. It must not ask for the original's goal, nor for anything that was not done."
)
_CHECK = "A phone agent took the steps shown. Judge them against the new task and against the original one."


class _Proposal(BaseModel):
    task: str = Field(min_length=2, max_length=400)
    proof: str = Field(description="Words copied from the last screen that show that the new task is done")


class _Check(BaseModel):
    new_task_is_done: bool
    every_step_serves_it: bool
    original_task_is_done: bool
    new_task_asks_for_the_original_goal: bool


def rewritten(failure: Failure) -> list[Sample]:
    """Each of those steps, and `done` after them."""
    if failure.diagnosis.cause in _GOAL_MAY_BE_MET:
        return []
    ends = _places_to_stop(failure)
    found = ends and (_by_teacher(failure, ends[-1]) or _by_rule(failure, ends))
    if not found:
        return []
    instruction, end, source = found
    language, last = language_of(instruction), failure.moments[end].screen
    samples = [
        failure.sample(at, "rewritten", moment.screen.target(moment.action), source, "", instruction)
        for at, moment in enumerate(failure.moments[:end])
        if moment.action
    ]
    reflection = say(language, "finished", right=in_words(language, Action("done"), last))
    return [
        *samples,
        failure.sample(end, "rewritten", Target(Action("done")), source, reflection, instruction),
    ]


def _places_to_stop(failure: Failure) -> list[int]:
    """The lengths of the valid prefixes that end on a normal screen, with some of the task left to do."""
    moments, valid = failure.moments, 0
    while valid < failure.key and valid not in failure.wasted and _is_valid(failure, valid):
        valid += 1
    return [
        end
        for end in range(1, valid + 1)
        if not moments[end].finding and _is_unfinished(failure, end, valid) and any(map(_acts, moments[:end]))
    ]


def _is_valid(failure: Failure, at: int) -> bool:
    """What the user or the original instruction settled, such as a permission, does not carry over."""
    moment, action = failure.moments[at], failure.moments[at].action
    if action is None or moment.was_wrong or action == BACK or not is_harmless(action, moment.screen):
        return False
    if moment.finding:
        return (
            moment.was_right and is_sure(moment) and moment.finding.cause not in (STUCK, "PERMISSION_REQUEST")
        )
    if action.kind not in INPUTS:
        return False
    # Where the key error is a guess, it may lie earlier, so each step needs grounds of its own.
    return moment.was_right or not failure.diagnosis.doubtful or _is_asked_for(moment, failure.instruction)


def _is_asked_for(moment: Moment, instruction: str) -> bool:
    label, action = label_of(moment.action, moment.screen), moment.action
    name = label.name if label else action and action.text
    return bool((action and action.app) or (name and is_named(name, instruction)))


def _acts(moment: Moment) -> bool:
    """Opening an app, or clearing what is in the way, is too little to be a task."""
    return not moment.finding and moment.action is not None and moment.action.kind in (*TOUCHES, "type")


def _is_unfinished(failure: Failure, end: int, valid: int) -> bool:
    """Whether the original task is known to go on from there."""
    if any(map(_acts, failure.moments[end:valid])):
        return True
    moment = failure.moments[end]
    if moment.right:
        return moment.right.action.kind != "done"
    return end == failure.key and failure.diagnosis.cause in ("wrong_target", "wrong_text", "stopped_early")


def _by_rule(failure: Failure, ends: list[int]) -> tuple[str, int, str] | None:
    """It spells the steps out, and ends before any that might complete something, such as Save."""
    language, moments = language_of(failure.instruction), failure.moments
    clauses: list[str] = []
    left, typed, found = failure.instruction, False, None
    for at, moment in enumerate(moments[: ends[-1]]):
        action, after = moment.action, moments[at + 1].screen
        if moment.finding or action is None or action.kind == "swipe":
            continue
        label = label_of(action, moment.screen)
        if action.kind in TOUCHES and not (
            label and (label.editable or not (typed or _flips(moment.screen, after)))
        ):
            break
        if action.key or len(clauses) == _MOST_CLAUSES:
            break
        typed |= action.kind == "type"
        clauses.append(_clause(language, action, moment.screen, after))
        left = re.sub(
            re.escape(label.name if label else action.app or action.text or ""), " ", left, flags=re.I
        )
        if at + 1 in ends and _MERELY_GOING.sub("", left):
            steps = say(language, "and_stop", steps=say(language, "then").join(clauses))
            found = steps[0].upper() + steps[1:], at + 1, RULE
    return found if found and found[0] not in failure.reserved else None


def _flips(before: Screen, after: Screen) -> bool:
    was = {(e.bounds, e.name): e.checked for e in before.elements or () if e.checkable}
    return any(was.get((e.bounds, e.name), e.checked) != e.checked for e in after.elements or ())


def _clause(language: Language, action: Action, before: Screen, after: Screen) -> str:
    label = label_of(action, before) if action.kind == "tap" else None
    title = next(
        filter(is_label, (e for e in after.elements or () if e.text and e.package == after.app)), None
    )
    if label and title and title.name == label.name and not label.editable:
        return say(language, "page", name=label.name)
    return in_words(language, action, before)


def _by_teacher(failure: Failure, end: int) -> tuple[str, int, str] | None:
    """Its proof must be on the screen, and a second question, which does not see the first, must agree."""
    if not failure.teacher or not (proposal := ask(failure.teacher, _PROPOSE, failure.shown(end), _Proposal)):
        return None
    instruction, last = " ".join(proposal.task.split()), failure.moments[end].screen
    texts = [text for e in last.elements or () for text in (e.name, e.text) if text] or (
        last.ocr or ""
    ).split("\n")
    proof = proposal.proof.strip()
    if any(texts) and not (proof and any(proof in text for text in texts)):
        return None
    typed = (moment.action.text for moment in failure.moments[:end] if moment.action and moment.action.text)
    if failure.instruction.lower() in instruction.lower() or not all(text in instruction for text in typed):
        return None
    if not failure.reserved.admits(instruction, failure.episode.task):
        return None
    check = ask(failure.teacher, _CHECK, [f"New task: {quoted(instruction)}", *failure.shown(end)], _Check)
    if check is None or check.original_task_is_done or check.new_task_asks_for_the_original_goal:
        return None
    return (instruction, end, TEACHER) if check.new_task_is_done and check.every_step_serves_it else None
