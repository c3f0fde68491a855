"""Finds what only an episode's history shows: an agent that is getting nowhere."""

from collections.abc import Sequence

from anomaly_taxonomy.detect.screen import Finding, detect
from device_farm.actions import INPUTS
from device_farm.episodes.records import Prefix, Step
from device_farm.screen import Screen

_IDLE_INPUTS = 3
_LOOP_LENGTHS = range(2, 6)


def detect_now(prefix: Prefix) -> Finding | None:
    """The screen's finding, else REPEAT_OPERATION if the agent is stuck."""
    return detect(prefix.screen) or stuck(prefix.steps, prefix.screen)


def stuck(steps: Sequence[Step], now: Screen) -> Finding | None:
    """Whether the last three inputs changed nothing, or the same round of screens was made twice."""
    if now.elements is None and now.screenshot is None:
        return None
    path = [step.screen for step in steps if step.action and step.action.kind in INPUTS]
    if len(path) >= _IDLE_INPUTS and all(now.looks_like(screen) for screen in path[-_IDLE_INPUTS:]):
        return Finding("REPEAT_OPERATION", f"the last {_IDLE_INPUTS} inputs changed nothing", 0.9)
    path.append(now)
    for length in _LOOP_LENGTHS:
        laps = path[-2 * length - 1 :]
        if len(laps) > 2 * length and all(map(Screen.looks_like, laps[length:], laps)):
            return Finding("REPEAT_OPERATION", f"the same {length} screens came round twice", 0.8)
    return None
