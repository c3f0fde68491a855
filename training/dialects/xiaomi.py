"""Xiaomi-GUI-0."""

from typing import Any

from anomaly_taxonomy.escapes import as_json, one_line
from device_farm.actions import Action, Kind
from device_farm.screen import Screen
from training.dialects.calls import Call, Words, classes
from training.dialects.geometry import Grid
from training.dialects.syntax import after_thought, split_name, tool_calls
from training.dialects.visual import VisualDialect

_SPELT = {"TASK_CANT_FULFILLED": "TASK_CANT_FULLFILLED"}
_TIMES: dict[str, Kind] = {"1": "tap", "2": "double_tap"}


class XiaomiGui(VisualDialect):
    """Xiaomi-GUI-0: <think>, <action> and a flat tool call; points from 0 to 1."""

    name, turns = "xiaomi-gui", 10
    form = "<think>\n{thought}\n</think>\n<action>\n{summary}\n</action>\n<tool_call>\n{call}\n</tool_call>"
    thought_marks, summary_marks = ("<think>", "</think>"), ("<action>", "</action>")

    def grid(self, screen: Screen) -> Grid:
        return Grid(1, 1, decimals=3)

    def caption(self, screen: Screen) -> str:
        return screen.app and f"Foreground app: {one_line(screen.app)}"

    def find_calls(self, reply: str) -> list[Words]:
        return [split_name(call, "name") for call in tool_calls(after_thought(reply))]

    def format_call(self, name: str, arguments: dict[str, Any]) -> str:
        return as_json({"name": name, **arguments})

    def read(self, call: Call, screen: Screen) -> Action:
        match call.name:
            case "Tap":
                return Action(
                    call.choice("times", _TIMES) if call.has("times") else "tap", *call.point("position")
                )
            case "LongPress":
                return Action("long_press", *call.point("position"))
            case "Swipe":
                return Action("swipe", *call.point("start_position"), *call.point("end_position"))
            case "Type" | "Search":
                x, y = call.point("position") if call.has("position") else (None, None)
                search = call.name == "Search"
                return Action("type", x, y, text=call.text("text"), clear=search, submit=search)
            case "Back" | "Home":
                return Action("key", key="back" if call.name == "Back" else "home")
            case "Open":
                return call.open_app("app")
            case "Wait":
                return Action("wait")
            case "Request":
                return Action("ask_user", text=call.optional_text("text"))
            case "Speak":
                return Action("answer", text=call.text("text"))
            case "Complete":
                return Action("done")
            case "Fail":
                names = {name: name for name in classes()} | {theirs: ours for ours, theirs in _SPELT.items()}
                return Action("hand_off", anomaly=call.choice("type", names))
        raise call.unknown()

    def spellings(self, action: Action, grid: Grid) -> list[Words]:
        at, to = grid.write(action.x, action.y), grid.write(action.x2, action.y2)
        text, anomaly = {"text": action.text}, action.anomaly or ""
        typed = text if action.x is None else {"position": at, **text}
        ways: dict[str, list[Words]] = {
            **{kind: [("Tap", {"position": at, "times": int(times)})] for times, kind in _TIMES.items()},
            "long_press": [("LongPress", {"position": at})],
            "swipe": [("Swipe", {"start_position": at, "end_position": to})],
            "type": [("Type", typed), ("Search", typed)],
            "key": [("Back", {}), ("Home", {})],
            "open_app": [("Open", {"app": action.app})],
            "wait": [("Wait", {})],
            "ask_user": [("Request", text)],
            "answer": [("Speak", text)],
            "done": [("Complete", {})],
            "hand_off": [("Fail", {"type": _SPELT.get(anomaly, anomaly), "reason": classes().get(anomaly)})],
        }
        return ways[action.kind]
