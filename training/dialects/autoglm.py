"""AutoGLM-Phone."""

import math
import re
from typing import Any

from anomaly_taxonomy.escapes import as_json
from device_farm.actions import Action, Kind
from device_farm.screen import Screen
from training.dialects.calls import Call, Words, classes, finish
from training.dialects.dialect import MalformedReply
from training.dialects.geometry import Grid, Patches
from training.dialects.syntax import after_thought, marker, python_call, python_calls, split_name
from training.dialects.visual import VisualDialect

_TOUCHES: dict[str, Kind] = {"Tap": "tap", "Double Tap": "double_tap", "Long Press": "long_press"}
_REASONS = {
    "CAPTCHA_VERIFICATION": r"captcha|滑块|人机|图形验证",
    "PAYMENT_AUTHENTICATION": r"\bpay(ment)?\b|支付(?!宝)|付款",
    "PASSWORD_REQUIRED": r"password|密码",
    "LOGIN_REQUIRED": r"\b(log|sign)[ -]?in|登录",
}
"""`Take_over` gives its reason in prose."""


class AutoGlm(VisualDialect):
    """AutoGLM-Phone: <think>, and do(...) or finish(...) in <answer>; points from 0 to 1000."""

    name, scale, turns = "autoglm", 1000, math.inf
    patches = Patches(28, 12_544, 4_816_896)
    form = "<think>{thought}</think>\n<answer>{call}</answer>"
    thought_marks = ("<think>", "</think>")

    def caption(self, screen: Screen) -> str:
        return as_json({"current_app": screen.app})

    def find_calls(self, reply: str) -> list[Words]:
        before, tag, answer = after_thought(reply).partition("<answer>")
        text = (answer if tag else before).rstrip().removesuffix("</answer>")
        if not (start := marker(text, r"\b(?=(?:do|finish)\()").search(text)):
            raise MalformedReply("the reply has no do(...) or finish(...)")
        calls = python_calls(text[start.end() :])
        return [
            split_name(arguments, "action") if name == "do" else (name, arguments)
            for name, arguments in calls
        ]

    def format_call(self, name: str, arguments: dict[str, Any]) -> str:
        if name == "finish":
            return python_call(name, arguments, '"')
        return python_call("do", {"action": name, **arguments}, '"')

    def read(self, call: Call, screen: Screen) -> Action:
        match call.name:
            case name if name in _TOUCHES:
                return Action(_TOUCHES[name], *call.point("element"))
            case "Swipe":
                return Action("swipe", *call.point("start"), *call.point("end"))
            case "Type" | "Type_Name":
                # The model expects its text to replace what the field holds.
                field = screen.focused_field
                return Action("type", text=call.text("text"), clear=bool(field and field.text))
            case "Back" | "Home":
                return Action("key", key="back" if call.name == "Back" else "home")
            case "Launch":
                return call.open_app("app")
            case "Wait" | "Note" | "Call_API":
                return Action("wait")
            case "Interact":
                return Action("ask_user", text=call.optional_text("message"))
            case "Take_over":
                return Action("hand_off", anomaly=_class_in(call.optional_text("message") or ""))
            case "finish":
                return finish(call.optional_text("message"))
        raise call.unknown()

    def spellings(self, action: Action, grid: Grid) -> list[Words]:
        at, to = grid.write(action.x, action.y), grid.write(action.x2, action.y2)
        ways: dict[str, list[Words]] = {
            **{kind: [(name, {"element": at})] for name, kind in _TOUCHES.items()},
            "swipe": [("Swipe", {"start": at, "end": to})],
            "type": [("Type", {"text": action.text})],
            "key": [("Back", {}), ("Home", {})],
            "open_app": [("Launch", {"app": action.app})],
            "wait": [("Wait", {"duration": "1 seconds"})],
            "ask_user": [("Interact", {"message": action.text})],
            "answer": [("finish", {"message": action.text})],
            "done": [("finish", {"message": ""})],
            "hand_off": [("Take_over", {"message": action.anomaly})],
        }
        return ways.get(action.kind, [])


def _class_in(message: str) -> str:
    cues = [*((name, name) for name in classes()), *_REASONS.items()]
    named = (name for name, cue in cues if re.search(cue, message, re.IGNORECASE))
    return next(named, "MANUAL_VERIFICATION_REQUIRED")
