"""Finds the steps of an episode that came to nothing: those that did nothing, and those that were undone."""

from collections.abc import Container

from anomaly_taxonomy.detect.cues import bundled
from anomaly_taxonomy.detect.reading import cues_of
from anomaly_taxonomy.detect.screen import Finding
from anomaly_taxonomy.matching import same_page
from anomaly_taxonomy.page import Control, has_tree, page_of, touched
from anomaly_taxonomy.taxonomy import STUCK
from device_farm.actions import CLEAR, FINAL, TOUCHES
from device_farm.episodes.records import Prefix, Step
from device_farm.screen import Screen
from device_farm.search_field import search_control

_WAYS_OUT = frozenset({"way_back", "cancel", "close"})


def undone(prefix: Prefix, covered: Container[int] = (), needed: Container[int] = ()) -> set[int]:
    """The steps that changed nothing, or that lie on a round trip.

    A round trip with a press in it that no way back answers is not among them: Save may have been pressed.
    Steps on the screens numbered in `covered` are passed over, and no trip takes in one that is `needed`.
    """
    steps, screens, instruction = prefix.steps, prefix.screens, prefix.instruction
    idle: set[int] = set()
    kept: list[int] = []
    for at, step in enumerate(steps):
        if at in covered or step.action is None or step.action.kind in FINAL | {"ask_user"}:
            continue
        after = next((screens[n] for n in range(at + 1, len(screens)) if n not in covered), screens[-1])
        if _is_as_before(after, step.screen, instruction):
            idle.add(at)
            continue
        start = None
        for place in reversed(range(len(kept))):
            earlier = steps[kept[place]]
            if kept[place] in needed:
                break
            if _undoes(step, earlier) and _is_as_before(after, earlier.screen, instruction):
                start = place
            if start is not None or not _leaves_no_trace(earlier):
                break
        if start is None:
            kept.append(at)
        else:
            idle.update(kept[start:], [at])
            del kept[start:]
    return idle


def broke_free(finding: Finding | None, prefix: Prefix, at: int) -> bool:
    """Whether an agent that seemed stuck tried another target, and came to a screen that it had not seen."""
    action = prefix.steps[at].action if at < len(prefix.steps) else None
    if finding is None or finding.cause != STUCK or action is None or action.key == "back":
        return False
    after = prefix.first(at + 1).screen
    return not any(after.looks_like(step.screen) for step in prefix.steps[: at + 1])


def edited(step: Step) -> Control | None:
    """The field that a step types in or clears, or the switch that it flips."""
    action, page = step.action, page_of(step.screen)
    if action is None:
        return None
    control = touched(action, step.screen)
    if action.kind == "type" or action.key == "clear":
        return control if control in page.values else page.focus
    if control is None:
        return None
    # A touch anywhere on a row flips its switch.
    switches = (c for c in page.values if not page.controls[c].editable)
    return next((c for c in switches if c == control or (c.row and c.row == control.row)), None)


def only_looks(step: Step) -> bool:
    """Whether it scrolls, waits, asks, puts the cursor in a field or types in a search."""
    action, page = step.action, page_of(step.screen)
    if action is None:
        return False
    if action.kind in TOUCHES:
        control = touched(action, step.screen)
        return control is not None and page.controls[control].editable
    return action.kind in ("swipe", "wait", "ask_user") or is_search(edited(step), step.screen)


def is_search(control: Control | None, screen: Screen) -> bool:
    return control is not None and page_of(screen).controls.get(control, False) == search_control(screen)


def _leaves_no_trace(step: Step) -> bool:
    action = step.action
    typed = action is not None and action.kind == "type" and not action.submit
    return only_looks(step) or typed or action == CLEAR


def _undoes(step: Step, earlier: Step) -> bool:
    action, control = step.action, touched(step.action, step.screen)
    if action is None or action.kind in ("open_app", "swipe") or action.key in ("back", "home", "clear"):
        return True
    if backs_out(earlier) or (edited(step) and edited(step) == edited(earlier)):
        return True
    return backs_out(step) or (control is not None and page_of(step.screen).controls[control].editable)


def backs_out(step: Step) -> bool:
    if control := touched(step.action, step.screen):
        return any(cue in _WAYS_OUT for cue, _ in cues_of(page_of(step.screen).controls[control], bundled()))
    action = step.action
    # A touch beside a dialog closes it.
    return action is not None and (
        action.key in ("back", "home") or (action.kind == "tap" and has_tree(step.screen))
    )


def _is_as_before(screen: Screen, before: Screen, instruction: str) -> bool:
    """Of one phone, a moment apart: a clock may have moved on."""
    if not has_tree(screen) or not has_tree(before):
        return screen.screenshot == before.screenshot
    now, then = page_of(screen), page_of(before)
    return (
        same_page(screen, before, instruction)
        and (now.values, now.focus, now.rows, now.frame) == (then.values, then.focus, then.rows, then.frame)
        and [e.selected for e in now.controls.values()] == [e.selected for e in then.controls.values()]
    )
