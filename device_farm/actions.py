"""What an agent can do."""

from dataclasses import dataclass
from typing import Literal, get_args

Kind = Literal[
    "tap", "double_tap", "long_press", "swipe", "type", "key", "open_app", "wait",
    "ask_user", "answer", "done", "hand_off",
]  # fmt: skip
Key = Literal["back", "home", "enter", "recents", "clear"]
"""`clear` empties the field that has the focus."""
Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of the screen."""

KEYS: tuple[Key, ...] = get_args(Key)
TOUCHES = frozenset({"tap", "double_tap", "long_press"})
INPUTS = TOUCHES | {"swipe", "type", "key", "open_app"}
"""The kinds that send something to the phone."""
FINAL = frozenset({"answer", "done", "hand_off"})
"""The kinds that end an episode."""

_NEEDS = {
    **dict.fromkeys(TOUCHES, ("x", "y")),
    "swipe": ("x", "y", "x2", "y2"),
    "type": ("text",),
    "key": ("key",),
    "open_app": ("app",),
    "answer": ("text",),
    "hand_off": ("anomaly",),
}


@dataclass(frozen=True)
class Action:
    """One action. Points are fractions of the screen as it is shown; a swipe ends at (x2, y2).

    `type` adds its text to the field that has the focus. Some models say more in the same breath: a point
    to tap first, `clear` to empty the field, `submit` to press Enter afterwards. See `parts`.
    """

    kind: Kind
    x: float | None = None
    y: float | None = None
    x2: float | None = None
    y2: float | None = None
    text: str | None = None
    key: Key | None = None
    app: str | None = None
    anomaly: str | None = None
    clear: bool = False
    submit: bool = False

    def __post_init__(self) -> None:
        if missing := [name for name in _NEEDS.get(self.kind, ()) if getattr(self, name) is None]:
            raise ValueError(f"{self.kind} needs {' and '.join(missing)}")
        if any(at is not None and not 0 <= at <= 1 for at in (self.x, self.y, self.x2, self.y2)):
            raise ValueError(f"{self.kind} has a point off the screen; points run from 0 to 1")

    def parts(self) -> tuple["Action", ...]:
        """The plain actions that make it up, in order. A `Device` is given only these."""
        if self.kind != "type" or (self.x is None and not self.clear and not self.submit):
            return (self,)
        tap = [] if self.x is None or self.y is None else [Action("tap", self.x, self.y)]
        clear = [CLEAR] if self.clear else []
        enter = [Action("key", key="enter")] if self.submit else []
        return *tap, *clear, Action("type", text=self.text), *enter

    @property
    def direction(self) -> str | None:
        """Which way a swipe scrolls: `down` brings up what lies below."""
        if self.x is None or self.y is None or self.x2 is None or self.y2 is None:
            return None
        across, along = self.x2 - self.x, self.y2 - self.y
        if abs(along) >= abs(across):
            return "down" if along < 0 else "up"
        return "right" if across < 0 else "left"


BACK, HOME, CLEAR = Action("key", key="back"), Action("key", key="home"), Action("key", key="clear")
WAIT = Action("wait")
SCROLLS = {
    "down": Action("swipe", 0.5, 0.75, 0.5, 0.35),
    "up": Action("swipe", 0.5, 0.35, 0.5, 0.75),
    "right": Action("swipe", 0.8, 0.5, 0.2, 0.5),
    "left": Action("swipe", 0.2, 0.5, 0.8, 0.5),
}


@dataclass(frozen=True)
class Target:
    """A right action, with the bounds inside which a touch is just as right."""

    action: Action
    bounds: Box | None = None

    def accepts(self, action: Action | None) -> bool:
        right = self.action
        if action is None or action.kind != right.kind:
            return False
        if right.kind == "type":
            return (action.text, action.submit) == (right.text, right.submit)
        if self.bounds and action.x is not None and action.y is not None:
            left, top, far_right, bottom = self.bounds
            return left <= action.x <= far_right and top <= action.y <= bottom
        match right.kind:
            case "swipe":
                return action.direction == right.direction
            case "open_app":
                return str(action.app).casefold() == str(right.app).casefold()
            case "hand_off":
                return action.anomaly == right.anomaly
            case "ask_user" | "done" | "wait":
                return True
        return action == right
