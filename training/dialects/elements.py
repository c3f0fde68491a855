"""The dialect of a text model: the screen is a list of named elements, and a reply names its target.

A small model learns this in minutes, where it stays at chance writing coordinates.
"""

import json
import re
from collections import Counter

from anomaly_taxonomy.escapes import as_json, inert
from device_farm.actions import KEYS, SCROLLS, Action
from device_farm.episodes.records import Prefix
from device_farm.screen import Element, Screen
from training.dialects.calls import EXTRA, Call, classes, read_extra, write_extra
from training.dialects.dialect import MalformedReply, Messages
from training.dialects.geometry import Grid
from training.dialects.prompt_files import read_prompt
from training.dialects.settings import DialectSettings
from training.dialects.syntax import bounded, extra_line

HISTORY = 3
"""How many of the latest steps a prompt recalls. It recalls the user's answers for good."""
MOST_ELEMENTS = 200
LONGEST_TEXT = 200

_NEEDS_QUOTES = re.compile(r'^$|^["\s]|\s$|[\x00-\x1f]')
_FRACTIONS = Grid(1, 1, decimals=3)
_POINT = re.compile(r"at (\d(?:\.\d+)?) (\d(?:\.\d+)?)")


class ElementsDialect:
    """Ours, for text models: a list of elements, and a reply that names one, such as `tap Save`."""

    name, sees = "elements", False

    def __init__(self, settings: DialectSettings | None = None) -> None:
        file = settings.prompt_file if settings else None
        self._opening: Messages = [{"role": "system", "content": read_prompt(file)}] if file else []

    def prompt(self, prefix: Prefix) -> Messages:
        lines = [f"Task: {_quote(prefix.instruction)}"]
        recent = len(prefix.steps) - HISTORY
        for index, step in enumerate(prefix.steps):
            asked = step.action is not None and step.action.kind == "ask_user"
            if index >= recent and step.action:
                did = "ask_user" if asked else self.write(step.action, step.screen)
                lines.append(f"Did: {did}" if asked or prefix.changed(index) else f"Stuck: {did}")
            if asked:
                lines.append(f"User: {_quote(step.response)}")
        screen = prefix.screen
        lines.append(f"App: {_quote(screen.app)}")
        lines += [_line(name, element) for name, element in _listed(screen).items()]
        if any(element.scrollable for element in screen.elements or ()):
            lines.append("...")
        return [*self._opening, {"role": "user", "content": "\n".join(lines)}]

    def write(self, action: Action, screen: Screen, reasoning: str = "") -> str:
        match action.kind:
            case "tap" | "double_tap" | "long_press":
                touched = screen.element_at(action.x or 0, action.y or 0)
                name = next((name for name, element in _listed(screen).items() if element is touched), None)
                return f"{action.kind} " + (
                    f"at {action.x:.3f} {action.y:.3f}" if name is None else _quote(name)
                )
            case "swipe":
                return f"scroll {action.direction}"
            case "type" if len(action.parts()) > 1:
                return f"{EXTRA} {as_json(write_extra(action, _FRACTIONS))}"
            case "wait" | "done":
                return action.kind
        return f"{action.kind} {_quote(action.key or action.app or action.anomaly or action.text or '')}"

    def parse(self, reply: str, screen: Screen) -> Action:
        verb, _, rest = bounded(reply).strip().partition(" ")
        if verb == EXTRA:
            return read_extra(Call(EXTRA, extra_line(reply.strip()), _FRACTIONS))
        value = _unquote(rest)
        match verb:
            case "tap" | "double_tap" | "long_press":
                if element := _listed(screen).get(value):
                    return screen.touch(element, verb).action
                if (point := _POINT.fullmatch(value)) and max(float(point[1]), float(point[2])) <= 1:
                    return Action(verb, float(point[1]), float(point[2]))
                raise MalformedReply(f"no element is called {value!r}")
            case "scroll" if value in SCROLLS:
                return SCROLLS[value]
            case "wait" | "done" if not rest:
                return Action(verb)
            case "type" | "answer" | "ask_user" if rest:
                return Action(verb, text=value)
            case "open_app" if value:
                return Action(verb, app=value)
            case "key" if value in KEYS:
                return Action(verb, key=value)
            case "hand_off" if value in classes():
                return Action(verb, anomaly=value)
        raise MalformedReply(f"{reply[:80]!r} is not an action")

    def reasoning_span(self, reply: str) -> tuple[int, int]:
        return 0, 0


def _listed(screen: Screen) -> dict[str, Element]:
    """The elements that the model is told of, each under a name of its own."""
    named = [element for element in screen.elements or () if element.name][:MOST_ELEMENTS]
    names: dict[int, str] = {}
    uses: Counter[str] = Counter()
    # Controls choose first, so that a button keeps the plain name that it shares with a title.
    for index in sorted(range(len(named)), key=lambda i: not (named[i].clickable or named[i].editable)):
        name = base = named[index].name[:LONGEST_TEXT]
        while uses[name]:
            uses[base] += 1
            name = f"{base} #{uses[base]}"
        uses[name], names[index] = 1, name
    return {names[index]: element for index, element in enumerate(named)}


def _line(name: str, element: Element) -> str:
    if element.editable:
        content = f" = {_quote(element.text[:LONGEST_TEXT])}" if element.text else ""
        return f"{'>' if element.focused else '_'} {_quote(name)}{content}"
    if element.checkable:
        return f"{'[x]' if element.checked else '[]'} {_quote(name)}"
    return f"{'*' if element.clickable else '-'} {_quote(name)}"


def _quote(text: str) -> str:
    """Bare where that is unambiguous. Otherwise JSON, so a screen cannot forge a line or a special token."""
    return as_json(text) if _NEEDS_QUOTES.search(text) or inert(text) != text else text


def _unquote(text: str) -> str:
    try:
        return str(json.loads(text)) if text.startswith('"') else text
    except json.JSONDecodeError as error:
        raise MalformedReply(f"{text[:80]!r} has a broken quotation") from error
