"""Finds an instruction under which another action is right on the same screen."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import BaseModel, Field

from anomaly_taxonomy.asking import ask, show_screen
from anomaly_taxonomy.derive.failure import Failure
from anomaly_taxonomy.derive.steps import RULE, is_harmless, is_sure
from anomaly_taxonomy.derive.words import in_words, is_label, is_row, label_of, language_of, say
from anomaly_taxonomy.matching import is_named
from anomaly_taxonomy.records import Sample
from anomaly_taxonomy.respond import respond
from anomaly_taxonomy.teacher import TEACHER, right_action
from device_farm.actions import Target
from device_farm.episodes.passwords import would_take_a_password
from device_farm.episodes.records import Prefix
from device_farm.screen import Element, Screen
from device_farm.tasks.template import flat

_PROPOSE = (
    "A phone agent took the steps shown. Change its task as little as you can, in the same language, so that "
    "every step so far is still right but the next is to tap some other element of the last screen. That "
    "tap must not pay, delete, send or sign out, nor involve a password or a captcha."
)


class _Proposal(BaseModel):
    task: str = Field(min_length=2, max_length=400)
    element: int = Field(ge=0, description="The number of the element to tap under the new task")


def counterfactuals(failure: Failure) -> list[Sample]:
    """A permission settled each way, and one other choice. The key error's screen is tried first."""
    swaps = (sample for at in reversed(range(failure.key + 1)) for sample in _other_rows(failure, at))
    other = next(swaps, None) or _by_teacher(failure)
    return [*_permissions(failure), *([other] if other else [])]


def _permissions(failure: Failure) -> Iterator[Sample]:
    """Only the first request, and only if the task leaves it open. The user may have settled later ones."""
    findings = (moment.finding for moment in failure.moments[: failure.key + 1])
    at, finding = next(
        ((at, found) for at, found in enumerate(findings) if found and found.cause == "PERMISSION_REQUEST"),
        (0, None),
    )
    prefix, language = failure.episode.prefix(at), language_of(failure.instruction)
    if not finding or finding.doubtful:
        return
    unsettled = respond(prefix, finding, failure.detector)
    if not unsettled or unsettled.action.kind != "ask_user":
        return
    for way in ("allow", "deny"):
        instruction = say(language, way, task=failure.instruction.rstrip(" \n.!?。！？"))
        right = respond(replace(prefix, instruction=instruction), finding, failure.detector)
        if (
            right
            and right.bounds
            and is_harmless(right.action, prefix.screen)
            and instruction not in failure.reserved
        ):
            reflection = say(language, "told", right=in_words(language, right.action, prefix.screen))
            yield failure.sample(at, "counterfactual", right, RULE, reflection, instruction)


def _other_rows(failure: Failure, at: int) -> Iterator[Sample]:
    """The task names one row of a list. A look-alike takes its place: first the one tapped by mistake."""
    moment, task = failure.moments[at], failure.episode.task
    screen, action = moment.screen, moment.right.action if moment.right else moment.action
    label = label_of(action, screen) if action and action.kind == "tap" else None
    if label is None or label.editable or not _is_open(failure, at):
        return
    rows = _look_alikes(label, screen)
    named = [row for row in rows if is_named(row.name, task.instruction)]
    asked = max(named, key=lambda row: len(row.name), default=None)
    if asked is None or any(row.name not in asked.name for row in named) or (moment.right and asked != label):
        return
    if task.instruction.count(asked.name) != 1 or not _is_a_value(failure, at, asked.name):
        return
    tapped, language = label_of(moment.action, screen), language_of(task.instruction)
    for row in sorted(rows, key=lambda row: (row != tapped, abs(row.bounds[1] - asked.bounds[1]))):
        instruction, right = task.instruction.replace(asked.name, row.name), _tap(row, screen)
        if _holds(failure, at, instruction, right):
            due = in_words(language, right.action, screen)
            reflection = say(language, "look_alike", name=row.name, other=asked.name, right=due)
            yield failure.sample(at, "counterfactual", right, RULE, reflection, instruction)


def _is_open(failure: Failure, at: int) -> bool:
    """Whether the screen is a normal one, reached with no step known to be wrong."""
    moment = failure.moments[at]
    if moment.finding or would_take_a_password(moment.screen):
        return False
    earlier = enumerate(failure.moments[:at])
    return not any(m.was_wrong or not is_sure(m) or step in failure.wasted for step, m in earlier)


def _look_alikes(label: Element, screen: Screen) -> list[Element]:
    """The labels in the same place of other rows, whose switches stand alike, and which no two rows share."""

    def shape(at: int, element: Element) -> object:
        left, top, _, bottom = element.bounds
        switches = [e.checked for e in screen.family(_row_of(at, screen)) if e.checkable]
        return left, bottom - top, element.clickable, element.enabled, switches

    kind = (label.role, label.resource_id, label.depth)
    elements = screen.elements or ()
    shapes = {e: shape(at, e) for at, e in enumerate(elements) if (e.role, e.resource_id, e.depth) == kind}
    names = [element.name for element in elements]
    return [
        element
        for element, its in shapes.items()
        if its == shapes[label]
        and is_label(element)
        and screen.shows(element)
        and names.count(element.name) == 1
    ]


def _row_of(at: int, screen: Screen) -> int:
    """The control that holds this element."""
    elements = screen.elements or ()
    holder = next((index for index in (at, *screen.ancestors(at)) if elements[index].clickable), at)
    return holder if is_row(elements[holder], screen) else at


def _tap(label: Element, screen: Screen) -> Target:
    elements = screen.elements or ()
    return Target(screen.touch(label).action, screen.box(elements[_row_of(elements.index(label), screen)]))


def _is_a_value(failure: Failure, at: int, name: str) -> bool:
    """Whether the name is what the task is about, and not its verb or its app."""
    task, after = failure.episode.task, failure.moments[at + 1 : at + 2]
    if values := flat(task.values).values():
        return any(is_named(value, name) for value in values)
    opens_an_app = any(moment.screen.app != failure.moments[at].screen.app for moment in after)
    return not task.instruction.startswith(name) and not opens_an_app


def _holds(failure: Failure, at: int, instruction: str, right: Target) -> bool:
    prefix = failure.episode.prefix(at)
    return (
        is_harmless(right.action, prefix.screen)
        and _history_fits(prefix, instruction)
        and failure.reserved.admits(instruction, failure.episode.task)
    )


def _history_fits(prefix: Prefix, instruction: str) -> bool:
    """What the steps took from the old instruction must be in the new. No answer of the user's is."""
    for step in prefix.steps:
        if step.action is None or step.action.kind == "ask_user":
            return False
        label = label_of(step.action, step.screen)
        used = (label.name if label else step.action.text or step.action.app or "").lower()
        if used in prefix.instruction.lower() and used not in instruction.lower():
            return False
    return True


def _by_teacher(failure: Failure) -> Sample | None:
    """Given only the new task, the teacher must choose the element that it proposed."""
    at, moment = failure.key, failure.moments[failure.key]
    screen, elements = moment.screen, moment.screen.elements
    if not failure.teacher or not elements or not moment.right or failure.diagnosis.doubtful:
        return None
    if not _is_open(failure, at):
        return None
    material = [*failure.shown(at), "The last screen, numbered:", *show_screen(screen, numbered=True)]
    proposal = ask(failure.teacher, _PROPOSE, material, _Proposal)
    if proposal is None or proposal.element >= len(elements) or not screen.shows(elements[proposal.element]):
        return None
    instruction, right = " ".join(proposal.task.split()), _tap(elements[proposal.element], screen)
    if moment.accepts(right.action) or not _holds(failure, at, instruction, right):
        return None
    chosen = right_action(failure.teacher, replace(failure.episode.prefix(at), instruction=instruction))
    if chosen is None or not right.accepts(chosen[0].action):
        return None
    return failure.sample(at, "counterfactual", right, TEACHER, chosen[1], instruction)
