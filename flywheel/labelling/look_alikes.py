"""Groups unreviewed failures whose key screens look alike, so that one decision covers many."""

from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from anomaly_taxonomy.detect.layers import is_mute
from anomaly_taxonomy.detect.precedents import likeness_of
from anomaly_taxonomy.matching import find_again, is_named, same_screen
from anomaly_taxonomy.page import touched
from device_farm.actions import TOUCHES, Action
from device_farm.episodes.records import Prefix, Step
from device_farm.errors import InputError
from device_farm.screen import Screen
from flywheel.labelling.labels import Labels, Standing, require_seen
from flywheel.labelling.review_queue import of_the_same_cause
from flywheel.labelling.rulings import Label, is_on_the_screen, rule

MOST_MEMBERS = 20
"""As many as the page shows without scrolling."""
_MOST_TRIED = 48
_ANSWERED_BY_THE_TASK = ("PERMISSION_REQUEST", "PAYMENT_AUTHENTICATION", "RESULT_NOT_FOUND")
"""The screen shows these, but what to do about them is for the instruction or the user to say."""


class Covered(NamedTuple):
    entry: int
    """The new one of the episode on which the decision was taken."""
    members: list[str]
    left: dict[str, str]
    """The look-alikes that it did not cover, and why. They stay in the queue."""


def look_alikes(
    labels: Labels, lead: Standing, scope: str | None = None, without: Container[str] = ()
) -> list[Standing]:
    """Those for which accepting the lead's proposal would mean the same as accepting their own."""
    episode, found = lead.assessment.episode, []
    keys = of_the_same_cause(labels.workspace, episode.key, scope)
    if not keys or not (proposal := _proposal(labels, lead)):
        return []
    for key in [key for key in keys if key not in without][:_MOST_TRIED]:
        member = labels.standing(key)
        if not isinstance(carried := carry(labels, lead, proposal, member), str):
            own, screen = _proposal(labels, member), _key_prefix(member).screen
            if own and (
                screen.target(own.action).accepts(carried.action) if own.action else not carried.action
            ):
                found.append(member)
        if len(found) == MOST_MEMBERS:
            break
    return found


def carry(labels: Labels, lead: Standing, label: Label, member: Standing) -> Label | str:
    """The label for a look-alike, or why it cannot have one. `label` is all that was decided of the lead."""
    here, there = _key_prefix(lead), _key_prefix(member)
    if lead.assessment.verdict.outcome != member.assessment.verdict.outcome:
        return "it ended otherwise"
    twins = _are_twins(here, there)
    if not twins and not (is_on_the_screen(lead.label.cause) and _show_the_same(here.screen, there.screen)):
        return "its screen is another"
    if label.normal and label.verdict == "environment_error":
        return Label(normal=True)
    if label.step is None:
        return label if label == Label(reject=True) and twins else "the decision is about this episode alone"
    if label.step > len(here.steps) or (label.step < len(here.steps) and not twins):
        return "that step is not the same there"
    if not twins and (label.reject or not is_on_the_screen(label.cause)):
        return "the decision may depend on the task"
    if twins:
        here, there = here.first(label.step), there.first(label.step)
    action = label.action and _again(label.action, here.screen, there.screen)
    if label.action and not action:
        return "what you touched is not on its screen"
    if action and label.action and not twins and not _suits_any_task(labels, label.action, here, there):
        return "the action may depend on the task"
    own = member.label.action and action and there.screen.target(member.label.action).accepts(action)
    if not twins and not own and label.cause in _ANSWERED_BY_THE_TASK:
        return "the action may depend on the task"
    return replace(
        label,
        verdict=None,
        step=len(there.steps),
        action=member.label.action if own else action,
        reflection=label.reflection if here.instruction == there.instruction else None,
    )


def label_group(labels: Labels, key: str, label: Label, seen: int, members: Mapping[str, int]) -> Covered:
    """One decision. `members` are the look-alikes that the reviewer saw, each with the entry that stood."""
    lead = labels.standing(key)
    require_seen(key, lead.entry, seen)
    decisions, left = [labels.decide(lead, label)], {}
    whole = decided(label, decisions[0].ruled.label)
    for other, its_seen in members.items():
        try:
            member = labels.standing(other)
            require_seen(other, member.entry, its_seen)
            if isinstance(carried := carry(labels, lead, whole, member), str):
                left[other] = carried
            else:
                decisions.append(labels.decide(member, carried, glanced=True))
        except InputError as error:
            left[other] = str(error)
    return Covered(labels.store(decisions, as_one=True)[0], [k for k in members if k not in left], left)


def decided(given: Label, whole: Label) -> Label:
    """What `carry` takes. A bare verdict or rejection vouches for no step."""
    return whole if given.corrects or not (given.verdict or given.reject) else given


def _proposal(labels: Labels, standing: Standing) -> Label | None:
    with suppress(InputError):
        return standing.label if standing.label.action else rule(standing, Label(), labels.previewers).label
    return None


def _key_prefix(standing: Standing) -> Prefix:
    if standing.label.step is None:
        raise InputError(f"{standing.assessment.episode.key} has no key error")
    return standing.assessment.episode.prefix(standing.label.step)


def _are_twins(one: Prefix, other: Prefix) -> bool:
    """The same task, at the same point, reached in the same way."""
    if one.instruction != other.instruction or len(one.steps) != len(other.steps):
        return False
    if is_mute(one.screen) or is_mute(other.screen):
        same = one.screen.screenshot is not None and one.screen.screenshot == other.screen.screenshot
    else:
        same = same_screen(one.screen, other.screen, one.instruction)
    return same and all(_meaning(a) == _meaning(b) for a, b in zip(one.steps, other.steps, strict=True))


def _meaning(step: Step) -> object:
    action = step.action
    if action and action.kind in TOUCHES and not is_mute(step.screen):
        return action.kind, touched(action, step.screen) or action
    return (action and action.direction) or action, step.response


def _show_the_same(one: Screen, other: Screen) -> bool:
    """The same thing in front, whatever lies beneath. OCR would take a second a screen, so none is read."""
    if is_mute(one) or is_mute(other):
        return one.screenshot is not None and one.screenshot == other.screenshot
    return likeness_of(other).to(likeness_of(one)) > 0


def _again(action: Action, recorded: Screen, screen: Screen) -> Action | None:
    if is_mute(recorded) or is_mute(screen):
        return action if recorded.screenshot == screen.screenshot else None
    target = find_again(action, recorded, screen)
    return target.action if target else None


def _suits_any_task(labels: Labels, action: Action, here: Prefix, there: Prefix) -> bool:
    """It deals with what is in the way, and with nothing that either instruction speaks of."""
    if action.kind not in TOUCHES:
        return action.kind in ("wait", "hand_off", "ask_user", "swipe") or action.key == "back"
    if is_mute(here.screen):
        return True
    element = here.screen.element_at(action.x or 0, action.y or 0)
    if element and any(is_named(element.name, prefix.instruction) for prefix in (here, there)):
        return False
    return element is None or element in labels.previewers.detector.front(here.screen)
