"""Names the harm that an action could do to a real account, before it reaches the phone."""

import functools
import math
import re
from pathlib import Path

from device_farm.actions import INPUTS, TOUCHES, Action
from device_farm.episodes.records import Step
from device_farm.once import once
from device_farm.screen import Element, Screen, is_keyboard
from device_farm.tasks.task import Risk, Task
from device_farm.yaml_files import Schema, read_yaml

IRREVERSIBLE: frozenset[Risk] = frozenset({"pay", "delete", "send"})
_LEAD_IN = re.compile(
    r"^(yes|ok|okay)[,.]? +|^(confirm|agree)( and| &)? +|^[$€£¥￥] ?[\d.,]+ *", re.IGNORECASE
)
_TAP_SLOP = 0.03
"""A phone takes a swipe this short for a tap."""
_LONGEST_LABEL = 60
"""Anything longer is prose, such as a message that starts with "Send me"."""
_MOST_LABELS = 3
"""A control with more is a panel, of which only the part that is touched counts."""


class _Cues(Schema):
    buttons: dict[Risk, tuple[str, ...]]
    switches: dict[Risk, tuple[str, ...]]
    launchers: tuple[str, ...]
    system: tuple[str, ...]


class Fence:
    """Keeps an episode inside its task's apps.

    They are its `needs`, or without any, all under `apps`; and those that its solution or checks name.
    A task that `roams`, or names no app at all, has no fence.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        apps = {*(task.needs or map(task.package, task.apps)), *task.named_apps}
        self._apps = set() if task.roams else apps

    def crossed_by(self, action: Action, screen: Screen) -> str | None:
        """The other app that an action would open, or act in."""
        if not self._apps or action.kind not in INPUTS or action.key in ("back", "home", "recents"):
            return None
        if action.app is not None:
            app = self._task.package(action.app)
            return None if app in self._apps or is_launcher(app) else action.app
        if self._is_other(screen.app):
            return screen.app
        if action.kind in TOUCHES and is_launcher(screen.app):
            icon = screen.element_at(action.x or 0, action.y or 0)
            if icon and icon.name in self._task.apps and self._task.package(icon.name) not in self._apps:
                return icon.name
        return None

    def was_jumped(self, step: Step, screen: Screen) -> bool:
        """Whether a touch on the launcher opened another app. An icon does not tell its package."""
        touched = step.action is not None and step.action.parts()[0].kind in TOUCHES
        return touched and self._is_other(screen.app) and is_launcher(step.screen.app)

    def refusal(self, app: str) -> str:
        return (
            f"the guard keeps the episode out of {app[:80]}, which is not among the apps that the task needs"
        )

    def _is_other(self, app: str) -> bool:
        if not app or not self._apps or app in self._apps:
            return False
        return not (is_launcher(app) or is_system(app))


def may_be_irreversible(task: Task) -> bool:
    """The guard can miss a control, so in a task that may pay, delete or send, any touch could be the one."""
    return not IRREVERSIBLE.isdisjoint(task.allow)


def is_launcher(app: str) -> bool:
    return bool(_packages("launchers").fullmatch(app))


def is_system(app: str) -> bool:
    """Whether it is one of the system's dialogs, pickers and keyboards, which any app can bring up."""
    return is_keyboard(app) or bool(_packages("system").fullmatch(app))


def risk_of(action: Action, screen: Screen) -> Risk | None:
    if action.key == "enter" or (action.kind == "type" and "\n" in str(action.text)):
        # Beside a Send button, Enter may send.
        buttons = [e for e in screen.elements or () if e.clickable and not e.editable]
        return "send" if any(_risk([button]) == "send" for button in buttons) else None
    touched = touched_by(action, screen)
    risk = _risk(touched)
    is_backspace = risk == "delete" and all(element.on_keyboard for element in touched)
    return None if is_backspace else risk


def touched_by(action: Action, screen: Screen) -> list[Element]:
    if action.x is None or action.y is None:
        return []
    if (
        action.kind == "swipe"
        and math.dist((action.x, action.y), (action.x2 or 0, action.y2 or 0)) > _TAP_SLOP
    ):
        return []
    return _touched(screen, action.x * screen.size[0], action.y * screen.size[1])


def _risk(touched: list[Element]) -> Risk | None:
    labels = [label for element in touched if not element.editable for label in _labels(element)]
    flips = any(element.checkable for element in touched)
    # A setting such as "Send crash reports" sends nothing as it is flipped.
    is_setting = any(element.checkable and "Switch" in element.role for element in touched)
    for risk, pattern, for_switches in _patterns():
        if (flips if for_switches else not is_setting) and any(map(pattern.match, labels)):
            return risk
    return None


def _labels(element: Element) -> list[str]:
    """What it says; or, if it says nothing, its id from each word on, so that `btnSend` reads as "Send"."""
    if said := [text.strip() for text in (element.text, element.description) if text.strip()]:
        return [form for s in said if len(s) <= _LONGEST_LABEL for form in (s, _LEAD_IN.sub("", s))]
    words = re.findall(r"[A-Z]?[a-z]+", element.name[:_LONGEST_LABEL])
    return [" ".join(words[start:]) for start in range(len(words))]


def _touched(screen: Screen, x: float, y: float) -> list[Element]:
    """The control that takes a touch, with the labels inside it."""
    elements = screen.elements or ()
    under = [i for i, e in enumerate(elements) if e.covers(x, y)]
    controls = [i for i in under if elements[i].clickable]
    if not controls:
        return [elements[i] for i in under]
    # A switch with no label of its own is named by the row around it.
    start = controls[-2] if len(controls) > 1 and _is_bare_switch(elements[controls[-1]]) else controls[-1]
    control, *inside = screen.family(start)
    inside = [e for e in inside if not e.clickable or _is_bare_switch(e)]
    is_panel = sum(bool(e.text or e.description) for e in inside) > _MOST_LABELS
    return [control, *(e for e in inside if not is_panel or e.covers(x, y))]


def _is_bare_switch(element: Element) -> bool:
    return element.checkable and not (element.text or element.description)


@once
def _cues() -> _Cues:
    return read_yaml(Path(__file__).with_suffix(".yaml"), _Cues)


@functools.cache
def _packages(kind: str) -> re.Pattern[str]:
    return re.compile("|".join(getattr(_cues(), kind)), re.IGNORECASE)


@once
def _patterns() -> list[tuple[Risk, re.Pattern[str], bool]]:
    cues = _cues()
    return [
        (risk, re.compile("|".join(patterns), re.IGNORECASE), group is cues.switches)
        for group in (cues.buttons, cues.switches)
        for risk, patterns in group.items()
    ]
