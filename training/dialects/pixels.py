"""Our dialect for small vision models, in which every token counts.

A reply's first word is the kind of action, and a hand-off's second is its class.
"""

from typing import Any

from anomaly_taxonomy.escapes import as_json, inert
from device_farm.actions import KEYS, SCROLLS, Action, Kind
from device_farm.screen import Screen
from training.dialects.calls import EXTRA, Call, Words
from training.dialects.dialect import MalformedReply
from training.dialects.geometry import Grid, Patches
from training.dialects.syntax import bounded, extra_line
from training.dialects.visual import VisualDialect

VERBS: dict[str, Kind] = {
    "tap": "tap", "double": "double_tap", "hold": "long_press", "scroll": "swipe", "swipe": "swipe",
    "type": "type", "key": "key", "open": "open_app", "wait": "wait", "ask": "ask_user", "answer": "answer",
    "done": "done", "stop": "hand_off",
}  # fmt: skip
CLASSES = {
    "login": "LOGIN_REQUIRED",
    "password": "PASSWORD_REQUIRED",
    "captcha": "CAPTCHA_VERIFICATION",
    "verify": "MANUAL_VERIFICATION_REQUIRED",
    "payment": "PAYMENT_AUTHENTICATION",
    "bluetooth": "BLUETOOTH_CONNECTION_REQUIRED",
    "permission": "PERMISSION_REQUEST",
    "guide": "USE_GUIDANCE",
    "network": "NETWORK_ERROR",
    "empty": "RESULT_NOT_FOUND",
    "impossible": "TASK_CANT_FULFILLED",
    "loop": "REPEAT_OPERATION",
    "busy": "TEMPORARY_TAKEOVER",
    "exit": "TAKEOVER_EXIT",
}


class PixelsDialect(VisualDialect):
    """Ours, for small vision models: a screenshot, and a reply such as `tap 45 8`; points from 0 to 100."""

    name, scale, step_label = "pixels", 100, "Did: "
    patches = Patches(32, 65_536, 512 * 1152)

    def default_prompt(self) -> str:
        return ""

    def find_calls(self, reply: str) -> list[Words]:
        reply = bounded(reply).strip()
        if "\n" in reply:
            raise MalformedReply("the reply has more than one line")
        verb, _, rest = reply.partition(" ")
        if verb == EXTRA:
            return [(EXTRA, extra_line(reply))]
        return [(verb, {"argument": rest.strip() or None})]

    def format_call(self, name: str, arguments: dict[str, Any]) -> str:
        if name == EXTRA:
            return f"{EXTRA} {as_json(arguments)}"
        return " ".join([name, *(inert(str(value)) for value in arguments.values())])

    def read(self, call: Call, screen: Screen) -> Action:
        match kind := VERBS.get(call.name):
            case "tap" | "double_tap" | "long_press" if len(call.text("argument").split()) == 2:
                return Action(kind, *call.point("argument"))
            case "swipe" if call.name == "scroll":
                return call.choice("argument", SCROLLS)
            case "swipe" if len(numbers := call.text("argument").split()) == 4:
                ends = Call(call.name, {"start": numbers[:2], "end": numbers[2:]}, call.grid)
                return Action(kind, *ends.point("start"), *ends.point("end"))
            case "type" | "answer":
                return Action(kind, text=call.text("argument"))
            case "ask_user":
                return Action(kind, text=call.optional_text("argument"))
            case "key":
                return Action(kind, key=call.choice("argument", {key: key for key in KEYS}))
            case "open_app":
                return call.open_app("argument")
            case "hand_off":
                return Action(kind, anomaly=call.choice("argument", CLASSES))
            case "wait" | "done" if not call.has("argument"):
                return Action(kind)
            case None:
                raise call.unknown()
        raise MalformedReply(f"{call.name} does not take {call.text('argument')[:40]!r}")

    def spellings(self, action: Action, grid: Grid) -> list[Words]:
        points = grid.write(action.x, action.y) if action.x is not None else []
        points += grid.write(action.x2, action.y2) if action.x2 is not None else []
        anomaly = next((word for word, name in CLASSES.items() if name == action.anomaly), None)
        rest = " ".join(map(str, points)) or anomaly or action.key or action.app or action.text
        return [
            (verb, {"argument": said} if (said := action.direction if verb == "scroll" else rest) else {})
            for verb, kind in VERBS.items()
            if kind == action.kind
        ]
