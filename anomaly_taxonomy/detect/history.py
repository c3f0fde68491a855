"""Finds what only an episode's history shows: an agent that is getting nowhere."""

from collections.abc import Sequence

from anomaly_taxonomy.detect.screen import Finding
from anomaly_taxonomy.taxonomy import STUCK
from device_farm.actions import BACK, INPUTS
from device_farm.episodes.records import Step
from device_farm.screen import Screen

_IDLE_INPUTS = 3
_LOOP_LENGTHS = range(2, 6)


def stuck(steps: Sequence[Step], now: Screen) -> Finding | None:
    """Whether the last three inputs changed nothing, or the same round of screens was made twice."""
    if now.elements is None and now.screenshot is None:
        return None
    inputs = [step for step in steps if step.action and step.action.kind in INPUTS]
    path = [step.screen for step in inputs]
    if _idle(path, now):
        # Back can free a page without showing it; only the next input tells whether it did.
        if inputs[-1].action == BACK != inputs[-2].action and _idle(path[:-1], now):
            return None
        return Finding(STUCK, f"the last {_IDLE_INPUTS} inputs changed nothing", 0.9)
    path.append(now)
    for length in _LOOP_LENGTHS:
        laps = path[-2 * length - 1 :]
        if len(laps) > 2 * length and all(map(Screen.looks_like, laps[length:], laps)):
            return Finding(STUCK, f"the same {length} screens came round twice", 0.8)
    return None


def _idle(path: Sequence[Screen], now: Screen) -> bool:
    return len(path) >= _IDLE_INPUTS and all(now.looks_like(screen) for screen in path[-_IDLE_INPUTS:])
