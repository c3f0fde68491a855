"""Qwen's `mobile_use` tool, and the models that were trained from Qwen to call it."""

import math
from typing import Any, ClassVar

from anomaly_taxonomy.escapes import as_json
from device_farm.actions import SCROLLS, Action, Key
from device_farm.screen import Screen
from training.dialects.calls import FINGER, GAVE_UP, Call, Words
from training.dialects.dialect import MalformedReply
from training.dialects.geometry import QWEN2, Grid, scroll
from training.dialects.prompt_files import filled, own_prompt
from training.dialects.syntax import after_thought, split_name, tool_calls
from training.dialects.visual import VisualDialect

_BUTTONS: dict[str, Key] = {"Back": "back", "Home": "home", "Menu": "recents", "Enter": "enter"}
_KEY_EVENTS: dict[str, Key] = {**_BUTTONS, "clear": "clear", "app_switch": "recents"}
_ENDINGS = {"success": Action("done"), "failure": GAVE_UP, "fail": GAVE_UP}
_TOOL_CALL = "<tool_call>\n{call}\n</tool_call>"

_MEANINGS = {
    "click": "tap `coordinate`",
    "long_press": "hold `coordinate` for `time` seconds",
    "swipe": "move a finger from `coordinate` to `coordinate2`",
    "type": "add `text` to the field that has the focus",
    "system_button": "press `button`",
    "wait": "let `time` seconds pass",
    "terminate": "end the task with a `status`",
    "answer": "end the task, giving `text` as the answer to its question",
    "key": "send the key event `text`; `clear` empties the field that has the focus",
    "open": "start the app named `text`",
    "interact": "ask the user `text`",
    "extra": "described below",
}
_SHARED = ("click", "long_press", "swipe", "type", "system_button", "wait", "terminate")


class MobileUse(VisualDialect):
    """It reads the words of the whole family, and writes those that its model knows."""

    words: ClassVar[tuple[str, ...]]

    def default_prompt(self) -> str:
        names = [*self.words, "extra"]
        meanings = "; ".join(f"{name}: {_MEANINGS[name]}" for name in names)
        properties = {
            "action": {"type": "string", "enum": names, "description": meanings},
            "coordinate": {"type": "array"},
            "coordinate2": {"type": "array"},
            "text": {"type": "string"},
            "time": {"type": "number"},
            "button": {"type": "string", "enum": list(_BUTTONS)},
            "status": {"type": "string", "enum": ["success", "failure"]},
        }
        function = {
            "name": "mobile_use",
            "description": "Acts on a phone screen of {width}x{height}. A point is [x, y] from top left.",
            "parameters": {"type": "object", "properties": properties, "required": ["action"]},
        }
        call = self.format_call("click", {"coordinate": [120, 340]})
        example = self.form.format(
            thought="why, in a sentence", summary="what you do, in a few words", call=call
        )
        tool = as_json({"type": "function", "function": function})
        return filled(own_prompt("mobile_use"), {"tool": tool, "example": example})

    def find_calls(self, reply: str) -> list[Words]:
        calls = tool_calls(after_thought(reply))
        if any(call.get("name") != "mobile_use" for call in calls):
            raise MalformedReply("the tool that is called is not mobile_use")
        return [split_name(call.get("arguments"), "action") for call in calls]

    def format_call(self, name: str, arguments: dict[str, Any]) -> str:
        return as_json({"name": "mobile_use", "arguments": {"action": name, **arguments}})

    def read(self, call: Call, screen: Screen) -> Action:
        match call.name:
            case "click":
                return Action("tap", *call.point("coordinate"))
            case "double_click":
                return Action("double_tap", *call.point("coordinate"))
            case "long_press":
                return Action("long_press", *call.point("coordinate"))
            case "swipe" if call.has("direction") and not call.has("coordinate2"):
                start = call.point("coordinate") if call.has("coordinate") else None
                return scroll(call.choice("direction", FINGER), start)
            case "swipe" | "scroll":
                return Action("swipe", *call.point("coordinate"), *call.point("coordinate2"))
            case "drag":
                return Action("swipe", *call.point("start_coordinate"), *call.point("end_coordinate"))
            case "type":
                x, y = call.point("coordinate") if call.has("coordinate") else (None, None)
                return Action("type", x, y, text=call.text("text"))
            case "system_button":
                return Action("key", key=call.choice("button", _BUTTONS))
            case "key":
                events = _KEY_EVENTS | {f"keycode_{name}": key for name, key in _KEY_EVENTS.items()}
                return Action("key", key=call.choice("text", events))
            case "open":
                return call.open_app("text")
            case "wait":
                return Action("wait")
            case "interact" | "ask_user":
                return Action("ask_user", text=call.optional_text("text"))
            case "answer":
                return Action("answer", text=call.text("text"))
            case "terminate":
                return call.choice("status", _ENDINGS)
        raise call.unknown()

    def spellings(self, action: Action, grid: Grid) -> list[Words]:
        at, to = {"coordinate": grid.write(action.x, action.y)}, grid.write(action.x2, action.y2)
        text = {"text": action.text}
        button = next((name for name, key in _BUTTONS.items() if key == action.key), None)
        ways: dict[str, list[Words]] = {
            "tap": [("click", at)],
            "long_press": [("long_press", {**at, "time": 1})],
            "swipe": [("swipe", {**at, "coordinate2": to})],
            "type": [("type", text)],
            "key": [("system_button", {"button": button}), ("key", {"text": action.key})],
            "open_app": [("open", {"text": action.app})],
            "wait": [("wait", {"time": 1})],
            "ask_user": [("interact", text)],
            "answer": [("answer", text)],
            "done": [("terminate", {"status": "success"})],
            "hand_off": [("terminate", {"status": "failure"})],
        }
        return [way for way in ways.get(action.kind, []) if way[0] in self.words]


class Qwen3Vl(MobileUse):
    """Qwen3-VL: a thought, a summary and a tool call; points from 0 to 999."""

    name, scale = "qwen3-vl", 999
    words = (*_SHARED, "answer")
    form = "Thought: {thought}\nAction: {summary}\n" + _TOOL_CALL
    thought_marks, summary_marks = ("Thought:", "\nAction:"), ("\nAction:", "<tool_call>")


class Qwen25Vl(MobileUse):
    """Qwen2.5-VL: a tool call alone; points in the picture's pixels."""

    name, patches = "qwen2.5-vl", QWEN2
    words = (*_SHARED, "key", "open")
    form = _TOOL_CALL


class GuiOwl(MobileUse):
    """GUI-Owl 1.5: a summary and a tool call; points from 0 to 1000."""

    name, scale, images = "gui-owl-1.5", 1000, 5
    words = (*_SHARED, "answer", "key", "open", "interact")
    form = "Action: {summary}\n" + _TOOL_CALL
    summary_marks = ("Action:", "<tool_call>")


class MaiUi(MobileUse):
    """MAI-UI: <thinking> and a tool call; points from 0 to 999."""

    name, scale, images, turns = "mai-ui", 999, 3, math.inf
    words = (*_SHARED, "answer", "open")
    form = "<thinking>\n{thought}\n</thinking>\n" + _TOOL_CALL
    thought_marks = ("<thinking>", "</thinking>")

    def default_prompt(self) -> str:
        return own_prompt(self.name)

    def spellings(self, action: Action, grid: Grid) -> list[Words]:
        at, to = grid.write(action.x, action.y), grid.write(action.x2, action.y2)
        ways: dict[str, list[Words]] = {
            "double_tap": [("double_click", {"coordinate": at})],
            "long_press": [("long_press", {"coordinate": at})],
            "swipe": [
                *(("swipe", {"direction": FINGER[way]}) for way in SCROLLS),
                ("swipe", {"direction": FINGER.get(str(action.direction)), "coordinate": at}),
                ("drag", {"start_coordinate": at, "end_coordinate": to}),
            ],
            "key": [("system_button", {"button": name.lower()}) for name in _BUTTONS],
            "wait": [("wait", {})],
            "ask_user": [("ask_user", {"text": action.text})],
            "hand_off": [("terminate", {"status": "fail"})],
        }
        return ways.get(action.kind) or super().spellings(action, grid)
