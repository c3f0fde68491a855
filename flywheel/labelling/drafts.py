"""Drafts a task file from a person's demonstration."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from device_farm.actions import TOUCHES, Action
from device_farm.episodes.guard import is_launcher, is_system, risk_of
from device_farm.episodes.passwords import WITHHELD
from device_farm.episodes.records import Episode
from device_farm.episodes.solution import resolve
from device_farm.screen import Element, Screen
from device_farm.tasks.pages import switches_called
from device_farm.tasks.placeholders import escaped
from device_farm.tasks.task import Move
from device_farm.yaml_syntax import Dumper

_Entry = dict[str, Any]
_MOST_TEXTS = 2
_LONGEST_NAME = 80
_ALWAYS = (
    "Add `params`, and use them in the instruction, the checks and the solution. Then drop `split`, so that "
    "some instances are held out.",
    "These checks read the screen. A `probe` reads the phone's state, and with `may_change` it catches side "
    "effects too.",
    "Add a `teardown` that puts back what the task changes.",
)


@dataclass
class Draft:
    """Its `notes` say what the person should still add."""

    episode: Episode
    left_out: bool = False
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._screens = self.episode.screens
        self._apps: dict[str, str] = {}
        self._solution: list[_Entry] = []
        self._reset: list[_Entry] = []
        self._flipped: dict[str, tuple[bool, bool]] = {}
        """Each switch's first and last state."""
        self._walk: list[_Entry] | None = []
        """The steps since `_reset` last grew; None after one that a setup must not repeat."""
        self._allow: set[str] = set()
        self._whole = True
        for at, step in enumerate(self.episode.steps):
            if step.action and step.action.kind != "done":
                self._follow(at, step.action, step.screen, self._screens[at + 1])
        self._checks = list(self._infer_checks())
        if self.left_out:
            self.notes.append("The steps at a password were left out. Sign in from a `call` in the setup.")
        self.notes += _ALWAYS

    def text(self, template_id: str) -> str:
        episode, names = self.episode, list(self._apps.values())
        stops: list[_Entry] = [{"stop_app": name} for name in names]
        template = {
            "id": template_id,
            "instruction": episode.task.instruction,
            "split": "train",
            "platforms": [episode.platform],
            "needs": names,
            "allow": sorted(self._allow),
            "setup": [*stops, *self._reset, *(map(dict, stops) if self._reset else ()), {"key": "home"}],
            "checks": self._checks,
            "max_steps": min(1000, 2 * len(episode.steps) + 4),
            "solution": self._solution if self._whole else None,
        }
        given = {key: escaped(value) for key, value in template.items() if value}
        body = {"apps": {name: app for app, name in self._apps.items()}, "templates": [given]}
        notes = (
            textwrap.fill(note, 90, initial_indent="# - ", subsequent_indent="#   ") for note in self.notes
        )
        head = ["# Drafted from a demonstration. Try it with `flywheel tasks check`. Still to do:", *notes]
        if not self._whole:
            head += [
                "#",
                *(f"# {line}" for line in _dump({"solution": escaped(self._solution)}).splitlines()),
            ]
        return "\n".join([*head, _dump(body)])

    def _follow(self, at: int, action: Action, screen: Screen, after: Screen) -> None:
        changed = not after.looks_like(screen)
        if risk := risk_of(action, screen):
            self._allow.add(risk)
        if risk or action.kind == "type" or action.key in ("enter", "clear"):
            self._walk = None
        if action.kind == "answer":
            self._add({"answer": action.text})
        elif is_launcher(screen.app):
            if action.kind in TOUCHES and _is_app(after.app):
                icon = _name_at(action, screen) or ""
                fits = re.fullmatch(r"\w[\w ]*", icon) and icon not in self._apps.values()
                self._add({"open_app": self._apps.setdefault(after.app, icon if fits else after.app)})
        elif action.kind in TOUCHES:
            self._touch(at, action, screen, after, changed)
        elif action.kind == "type":
            self._add({"type": action.text} | ({} if changed else {"quiet": True}))
        elif action.kind == "key" and changed:
            self._add({"key": action.key})
        elif action.kind == "swipe" and changed and not self._scrolls_to_a_touch(at):
            self._add({"scroll": action.direction})
        if _is_app(after.app):
            self._apps.setdefault(after.app, after.app)

    def _scrolls_to_a_touch(self, at: int) -> bool:
        """A solution scrolls up and down for its element by itself, however tall the phone is."""
        for step in self.episode.steps[at:]:
            if step.action and step.action.direction not in ("up", "down"):
                return step.action.kind in TOUCHES
        return False

    def _touch(self, at: int, action: Action, screen: Screen, after: Screen, changed: bool) -> None:
        if not changed:
            return
        if (name := _name_at(action, screen)) is None:
            self._whole, self._walk = False, None
            self.notes.append(
                f"Step {at + 1} touched something with no name, so the solution below lacks it."
            )
            return
        before, now = _switches(screen), _switches(after)
        flips = {label: was for label, was in before.items() if now.get(label, was) != was}
        if name not in flips:
            self._add({action.kind: name})
            return
        self._solution.append({action.kind: name})
        # A radio button goes off only when the one that was on is chosen again.
        back = next((label for label, was in flips.items() if was and not flips[name]), name)
        if name not in self._flipped and self._walk is not None:
            self._reset += [*self._walk, {"switch": back, "to": "on" if flips[back] else "off"}]
            self._walk = []
        elif name not in self._flipped:
            self.notes.append(f"Have the setup put back the switch of step {at + 1}.")
        for label, was in flips.items():
            if label == name or label in self._flipped:
                self._flipped[label] = (self._flipped.get(label, (was,))[0], not was)

    def _add(self, move: _Entry) -> None:
        self._solution.append(move)
        if self._walk is not None:
            self._walk.append(move)

    def _infer_checks(self) -> Iterator[_Entry]:
        last, ending = self._screens[-1], self.episode.steps[-1].action
        switches = {label: now for label, (was, now) in self._flipped.items() if was != now}
        if ending and ending.kind == "answer":
            yield {"answer": ending.text}
            self.notes.append("Have the setup bring about what the answer says.")
        for label, on in switches.items():
            yield {"screen": label, "checked": on} | ({} if switches_called(last, label) else {"ever": True})
        if (switches and not _is_app(last.app)) or (ending and ending.kind == "answer"):
            return
        typed = [str(s.action.text) for s in self.episode.steps if s.action and s.action.kind == "type"]
        shown = [text for text in _texts(last) if any(t.strip() and t.strip() in text for t in typed)]
        if shown:
            self.notes.append("Have the setup remove what was typed, or the next episode will find it there.")
        elif not switches:
            earlier = {
                text for screen in self._screens if not screen.looks_like(last) for text in _texts(screen)
            }
            # A clock or a count would be another by the next time.
            new = [text for text in _texts(last) if text not in earlier]
            shown = [text for text in new if not re.search(r"\d", text)] or new
            self.notes.append(
                "Nothing but new text tells that it is done. See that these checks are the goal."
            )
        yield from ({"screen": text} for text in shown[:_MOST_TEXTS])
        if _is_app(last.app):
            yield {"app": self._apps.setdefault(last.app, last.app)}


def _dump(value: object) -> str:
    return yaml.dump(
        value, Dumper=Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=10**6
    )


def _is_app(app: str) -> bool:
    return "." in app and not (is_launcher(app) or is_system(app))


def _label(element: Element) -> str:
    label = "" if element.editable else element.text or element.description
    return label if len(label) <= _LONGEST_NAME and WITHHELD not in label else ""


def _texts(screen: Screen) -> list[str]:
    labels = (_label(e) for e in screen.content() if e.text and not e.on_keyboard)
    return list(dict.fromkeys(filter(None, labels)))


def _switches(screen: Screen) -> dict[str, bool]:
    labels = filter(None, map(_label, screen.content()))
    return {label: found[0].checked for label in labels if (found := switches_called(screen, label))}


def _name_at(action: Action, screen: Screen) -> str | None:
    """A name by which a solution would touch the same control: its own, its row's, or else its id."""
    elements, x, y = screen.elements or (), action.x or 0, action.y or 0
    under = [at for at, e in enumerate(elements) if _holds(screen.box(e), x, y)]
    controls = [at for at in under if elements[at].clickable or elements[at].editable][::-1]
    named = screen.element_at(x, y)
    if not controls:
        return (named and _label(named)) or None
    control = elements[controls[0]]
    row = controls[1] if control.checkable and not _label(control) and controls[1:] else controls[0]
    labels = [_label(e) for e in screen.family(row)]
    for name in filter(None, (control.name if control.editable else "", *labels, control.short_id)):
        target = resolve(Move(tap=name), screen)
        if target and _holds(screen.box(elements[row]), target.action.x or 0, target.action.y or 0):
            return name
    return None


def _holds(box: tuple[float, float, float, float], x: float, y: float) -> bool:
    return box[0] <= x <= box[2] and box[1] <= y <= box[3]
