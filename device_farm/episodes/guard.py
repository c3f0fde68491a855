"""Names the harm that an action could do to a real account, before it reaches the phone."""

import functools
import re
from pathlib import Path

from device_farm.actions import TOUCHES, Action
from device_farm.screen import Element, Screen
from device_farm.tasks.task import Risk
from device_farm.yaml_files import Schema, read_yaml

IRREVERSIBLE: frozenset[Risk] = frozenset({"pay", "delete", "send"})
_AFFIRMATION = re.compile(r"^(yes|ok|okay)[,.]? +|^(confirm|agree)( and| &)? +", re.IGNORECASE)
_LONGEST_LABEL = 60
"""Anything longer is prose, such as a message that starts with "Send me"."""


class _Cues(Schema):
    buttons: dict[Risk, tuple[str, ...]]
    switches: dict[Risk, tuple[str, ...]]


def risk_of(action: Action, screen: Screen) -> Risk | None:
    if action.key == "enter" or (action.kind == "type" and "\n" in str(action.text)):
        # Beside a Send button, Enter may send.
        buttons = [e for e in screen.elements or () if e.clickable and not e.editable]
        return "send" if any(_risk([button]) == "send" for button in buttons) else None
    if action.kind not in TOUCHES or action.x is None or action.y is None:
        return None
    return _risk(_touched(screen, action.x * screen.size[0], action.y * screen.size[1]))


def _risk(touched: list[Element]) -> Risk | None:
    labels = [label for element in touched if not element.editable for label in _labels(element)]
    for risk, pattern, needs_switch in _patterns():
        if any(map(pattern.match, labels)) and (not needs_switch or any(e.checkable for e in touched)):
            return risk
    return None


def _labels(element: Element) -> list[str]:
    """What it says; or, if it says nothing, its id from each word on, so that `btnSend` reads as "Send"."""
    if said := (element.text or element.description).strip():
        return [said, _AFFIRMATION.sub("", said)] if len(said) <= _LONGEST_LABEL else []
    words = re.findall(r"[A-Z]?[a-z]+", element.name[:_LONGEST_LABEL])
    return [" ".join(words[start:]) for start in range(len(words))]


def types_a_password(action: Action | None, screen: Screen) -> bool:
    typing = action is not None and action.kind == "type"
    return typing and any(element.password and element.focused for element in screen.elements or ())


def _touched(screen: Screen, x: float, y: float) -> list[Element]:
    """The control that takes a touch, with the labels inside it."""
    elements = screen.elements or ()
    under = [
        i
        for i, e in enumerate(elements)
        if e.bounds[0] <= x <= e.bounds[2] and e.bounds[1] <= y <= e.bounds[3]
    ]
    controls = [i for i in under if elements[i].clickable]
    if not controls:
        return [elements[i] for i in under]
    # A switch with no label of its own is named by the row around it.
    start = controls[-2] if len(controls) > 1 and _is_bare_switch(elements[controls[-1]]) else controls[-1]
    end = next(
        (i for i in range(start + 1, len(elements)) if elements[i].depth <= elements[start].depth), None
    )
    inside = elements[start + 1 : end]
    return [elements[start], *(e for e in inside if not e.clickable or _is_bare_switch(e))]


def _is_bare_switch(element: Element) -> bool:
    return element.checkable and not (element.text or element.description)


@functools.cache
def _patterns() -> list[tuple[Risk, re.Pattern[str], bool]]:
    cues = read_yaml(Path(__file__).with_suffix(".yaml"), _Cues)
    return [
        (risk, re.compile("|".join(patterns), re.IGNORECASE), group is cues.switches)
        for group in (cues.buttons, cues.switches)
        for risk, patterns in group.items()
    ]
