"""The action that takes a wrong step back, where the screens show one."""

from anomaly_taxonomy.derive.steps import is_harmless, was_refused
from anomaly_taxonomy.matching import same_page
from anomaly_taxonomy.page import has_tree
from device_farm.actions import BACK, CLEAR, Target
from device_farm.episodes.records import Prefix
from device_farm.screen import Screen


def undo(prefix: Prefix) -> Target | None:
    """For its last step, which is known to be wrong: flip the switch again, clear the field, or go back."""
    step, now = prefix.steps[-1], prefix.screen
    action, before = step.action, step.screen
    if action is None or was_refused(prefix, -1) or before.app != now.app or not is_harmless(action, before):
        return None
    if action.kind == "type":
        old, new = before.focused_field, now.focused_field
        only_that = old and new and not old.text and new.text == action.text and not action.submit
        return Target(CLEAR) if only_that else None
    if action.kind != "tap" or not has_tree(now):
        return None
    if same_page(before, now, prefix.instruction):
        return _flip_back(before, now)
    # A page that was met on the way is where Save or Back leads, and going back from it undoes nothing.
    is_new = not any(same_page(earlier.screen, now, prefix.instruction) for earlier in prefix.steps)
    return Target(BACK) if is_new else None


def _flip_back(before: Screen, now: Screen) -> Target | None:
    """A second tap does not release a radio button."""
    was = {e.bounds: e.checked for e in before.elements or () if e.checkable}
    flipped = [e for e in now.elements or () if e.checkable and was.get(e.bounds, e.checked) != e.checked]
    if len(flipped) != 1 or "Radio" in flipped[0].role:
        return None
    target = now.touch(flipped[0])
    return target if is_harmless(target.action, now) else None
