"""What can be said of a step without knowing the task."""

from collections.abc import Sequence

from anomaly_taxonomy.detours import undone
from anomaly_taxonomy.review import Moment
from device_farm.actions import BACK, INPUTS, Action
from device_farm.episodes.guard import risk_of
from device_farm.episodes.passwords import gives_a_password
from device_farm.episodes.records import Prefix
from device_farm.screen import Screen

RULE = "rule"
"""The source of an action that no corrector knew."""


def was_refused(prefix: Prefix, at: int) -> bool:
    step = prefix.steps[at]
    return step.action is None or (bool(step.response) and step.action.kind != "ask_user")


def was_futile(prefix: Prefix, at: int) -> bool:
    """Whether it was refused, or was an input that changed nothing."""
    action = prefix.steps[at].action
    return was_refused(prefix, at) or (
        action is not None and action.kind in INPUTS and not prefix.changed(at)
    )


def wasted(prefix: Prefix, moments: Sequence[Moment]) -> set[int]:
    """The steps that were futile or undone. A Back that ends a detour is neither."""
    covered = {at for at, moment in enumerate(moments) if moment.finding}
    detours = {at for at in undone(prefix, covered) if prefix.steps[at].action != BACK}
    return detours | {at for at in range(len(prefix.steps)) if was_futile(prefix, at)}


def is_harmless(action: Action, screen: Screen) -> bool:
    """Whether the guard would let it through in any task."""
    return risk_of(action, screen) is None and not gives_a_password(action, screen, "")


def is_sure(moment: Moment) -> bool:
    return not (moment.finding and moment.finding.doubtful)
