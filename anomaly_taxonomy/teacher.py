"""Asks a teacher model where an episode went wrong and what was right, and checks what it says."""

from collections.abc import Collection
from typing import Literal

from pydantic import BaseModel, Field

from anomaly_taxonomy.asking import ask, quoted, show_screen, show_steps
from anomaly_taxonomy.chat import Chat
from anomaly_taxonomy.page import has_tree
from anomaly_taxonomy.records import Diagnosis, Verdict
from anomaly_taxonomy.taxonomy import causes
from device_farm.actions import SCROLLS, TOUCHES, Action, Key, Kind, Target
from device_farm.episodes import passwords
from device_farm.episodes.guard import risk_of
from device_farm.episodes.records import Episode, Prefix
from device_farm.screen import Screen
from device_farm.tasks.task import Risk

TEACHER = "teacher"
_REACH = 0.03
"""How far from the teacher's point a touch is still right, where there is no element to bound it."""
_LONGEST_THOUGHT = 400

_WHERE = """An agent used a phone to carry out an instruction, and failed. Find its first key error: the \
earliest action that was wrong and was never put right. A detour that it undid, a tap that did nothing, and \
another valid way to the goal are not errors. Name the cause from this list. If something was in the way on \
that screen, that is the cause; otherwise it is one of the agent's own slips."""
_WHAT = """You are using a phone to carry out an instruction. Choose the one best next action on the last \
screen. To touch something, give its number as `element`; give `x` and `y`, from 0 to 1, only if the screen \
has no numbered elements. `type` adds text to the field that has the focus. Never enter a password or solve \
a captcha. In `thought`, say in one or two sentences, in the first person, what on the screen calls for \
this action. Hand off only in one of these states:"""


class _Error(BaseModel):
    reason: str
    action: int = Field(description="The number of the action that was the first key error.")
    cause: str
    sure: bool


class _Move(BaseModel):
    thought: str
    kind: Kind
    element: int | None = None
    x: float | None = None
    y: float | None = None
    text: str | None = Field(None, description="For type, ask_user and answer.")
    key: Key | None = None
    scroll: Literal["up", "down", "left", "right"] | None = Field(None, description="For swipe.")
    app: str | None = None
    anomaly: str | None = Field(None, description="For hand_off.")


def first_error(chat: Chat, episode: Episode, verdict: Verdict) -> Diagnosis | None:
    """None if the answer names no step of the episode, or no cause."""
    listed = "\n".join(f"- {name}: {cause.state}" for name, cause in causes().items())
    material = [
        f"Instruction: {quoted(episode.task.instruction)}",
        *show_steps(episode.steps, episode.last_screen),
        f"Why it was judged a failure: {quoted(verdict.reason)}",
    ]
    said = ask(chat, f"{_WHERE}\n{listed}", material, _Error, sealed=True)
    if said is None or not 1 <= said.action <= len(episode.steps) or said.cause not in causes():
        return None
    return Diagnosis(said.action - 1, said.cause, said.reason[:_LONGEST_THOUGHT], "model", not said.sure)


def right_action(chat: Chat, prefix: Prefix, allow: Collection[Risk] = ()) -> tuple[Target, str] | None:
    """The right action after a prefix, and why. None if the screen or the guard would not take it.

    The teacher sees no more than the learner did, so its reasons hold no hindsight.
    """
    listed = "\n".join(f"- {name}: {causes()[name].state}" for name in _classes())
    material = [
        f"Instruction: {quoted(prefix.instruction)}",
        *show_steps(prefix.steps, None),
        "The screen now:",
        *show_screen(prefix.screen, numbered=True),
    ]
    said = ask(chat, f"{_WHAT}\n{listed}", material, _Move, sealed=True)
    try:
        target = said and _target(said, prefix.screen)
    except ValueError:
        return None
    if said is None or not target or risk_of(target.action, prefix.screen) not in (None, *allow):
        return None
    secret = passwords.gives_a_password(target.action, prefix.screen, prefix.instruction)
    if secret or passwords.might_be_a_password(target.action, prefix):
        return None
    return target, " ".join(said.thought.split())[:_LONGEST_THOUGHT]


def _target(move: _Move, screen: Screen) -> Target | None:
    """Raises ValueError if the move lacks a part that its kind needs."""
    if move.kind in TOUCHES:
        return _touch(move, screen)
    match move.kind:
        case "swipe":
            return Target(SCROLLS[move.scroll]) if move.scroll else None
        case "type" if has_tree(screen) and not _can_type(screen):
            return None
        case "type" | "ask_user" | "answer":
            return Target(Action(move.kind, text=move.text)) if move.text else None
        case "hand_off":
            return Target(Action("hand_off", anomaly=move.anomaly)) if move.anomaly in _classes() else None
        case "key":
            return Target(Action("key", key=move.key))
        case "open_app":
            return Target(Action("open_app", app=move.app))
    return Target(Action(move.kind))


def _touch(move: _Move, screen: Screen) -> Target | None:
    elements = screen.elements or ()
    if move.element is not None:
        element = elements[move.element] if 0 <= move.element < len(elements) else None
    elif move.x is None or move.y is None:
        return None
    elif has_tree(screen):
        element = screen.element_at(move.x, move.y)
    else:
        x, y = move.x, move.y
        box = max(0, x - _REACH), max(0, y - _REACH), min(1, x + _REACH), min(1, y + _REACH)
        return Target(Action(move.kind, x, y), box)
    usable = element is not None and element.enabled and screen.shows(element)
    return (
        screen.touch(element, move.kind)
        if element and usable and (element.name or element.checkable)
        else None
    )


def _can_type(screen: Screen) -> bool:
    """An iPhone may not say which field has the focus, but it shows its keyboard."""
    return screen.focused_field is not None or any(e.on_keyboard for e in screen.elements or ())


def _classes() -> list[str]:
    return [name for name, cause in causes().items() if cause.family == "anomaly"]
