"""The JSON actions of AndroidWorld, which general models are often prompted to write."""

from typing import Any

from anomaly_taxonomy.escapes import as_json, clipped
from device_farm.actions import SCROLLS, Action, Key, Kind
from device_farm.screen import Element, Screen
from training.dialects.calls import FINGER, GAVE_UP, SCROLLING, Call, Words
from training.dialects.dialect import MalformedReply
from training.dialects.geometry import Grid, Point, scroll
from training.dialects.syntax import after_thought, json_after, marker, split_name
from training.dialects.visual import VisualDialect

MOST_ELEMENTS = 150

_TOUCHES: dict[str, Kind] = {"click": "tap", "double_tap": "double_tap", "long_press": "long_press"}
_KEYS: dict[str, Key] = {"navigate_back": "back", "navigate_home": "home", "keyboard_enter": "enter"}
_TRAITS = ("clickable", "editable", "scrollable", "checked", "focused")
# AndroidWorld's `swipe` names the finger's way up and down, and the page's way from side to side.
_SWIPING = FINGER | {"left": "left", "right": "right"}


class AndroidWorld(VisualDialect):
    """AndroidWorld: a reason and a JSON action, by an element's index or in the phone's pixels."""

    name = "androidworld"
    form = "Reason: {thought}\nAction: {call}"
    thought_marks = ("Reason:", "\nAction:")

    def grid(self, screen: Screen) -> Grid:
        return Grid(*screen.size)

    def caption(self, screen: Screen) -> str:
        lines = []
        for index, element in enumerate(_listed(screen)):
            x, y = self.grid(screen).write(*_centre(element, screen))
            facts: dict[str, object] = {"index": index, "name": clipped(element.name, 80), "x": x, "y": y}
            if element.editable:
                facts["text"] = clipped(element.text, 80)
            lines.append(as_json(facts | {trait: True for trait in _TRAITS if getattr(element, trait)}))
        return "\n".join(["Elements:", *lines]) if lines else "This screen lists no elements; use x and y."

    def find_calls(self, reply: str) -> list[Words]:
        reply = after_thought(reply)
        opening = marker(reply, r"(?:Action:|\A)\s*+(?:```(?:json)?\s*+)?(?=\{)")
        return [split_name(call, "action_type") for call in json_after(opening, reply, "Action:")]

    def format_call(self, name: str, arguments: dict[str, Any]) -> str:
        return as_json({"action_type": name, **arguments})

    def read(self, call: Call, screen: Screen) -> Action:
        placed = call.has("index", "x", "y")
        match call.name:
            case name if name in _TOUCHES:
                return Action(_TOUCHES[name], *_place(call, screen))
            case name if name in _KEYS:
                return Action("key", key=_KEYS[name])
            case "scroll":
                return scroll(call.choice("direction", SCROLLING), _place(call, screen) if placed else None)
            case "swipe":
                return scroll(call.choice("direction", _SWIPING))
            case "input_text":
                x, y = _place(call, screen) if placed else (None, None)
                return Action(
                    "type", x, y, text=call.text("text"), clear=call.flag("clear_text"), submit=True
                )
            case "open_app":
                return call.open_app("app_name")
            case "wait":
                return Action("wait")
            case "answer":
                return Action("answer", text=call.text("text"))
            case "status":
                return call.choice("goal_status", {"complete": Action("done"), "infeasible": GAVE_UP})
        raise call.unknown()

    def spellings(self, action: Action, grid: Grid) -> list[Words]:
        at = {} if action.x is None else dict(zip("xy", grid.write(action.x, action.y), strict=True))
        ways: dict[str, list[Words]] = {
            **{kind: [(name, at)] for name, kind in _TOUCHES.items()},
            "swipe": [("scroll", {"direction": way}) for way in SCROLLS],
            "type": [
                ("input_text", {"text": action.text, **at, **({"clear_text": True} if action.clear else {})})
            ],
            "key": [(name, {}) for name in _KEYS],
            "open_app": [("open_app", {"app_name": action.app})],
            "wait": [("wait", {})],
            "answer": [("answer", {"text": action.text})],
            "done": [("status", {"goal_status": "complete"})],
            "hand_off": [("status", {"goal_status": "infeasible"})],
        }
        return ways.get(action.kind, [])


def _listed(screen: Screen) -> list[Element]:
    def visible(element: Element) -> bool:
        left, top, right, bottom = screen.box(element)
        return left < right and top < bottom

    return [e for e in screen.elements or () if (e.name or e.scrollable) and visible(e)][:MOST_ELEMENTS]


def _centre(element: Element, screen: Screen) -> Point:
    left, top, right, bottom = screen.box(element)
    return (left + right) / 2, (top + bottom) / 2


def _place(call: Call, screen: Screen) -> Point:
    if not call.has("index"):
        return call.pair("x", "y")
    index, listed = call.text("index"), {str(at): element for at, element in enumerate(_listed(screen))}
    if index not in listed:
        raise MalformedReply(f"no element has the index {index[:20]}; the screen lists {len(listed)}")
    return _centre(listed[index], screen)
