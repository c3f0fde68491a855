"""Keeps passwords off the phone and out of the record."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from device_farm.actions import TOUCHES, Action
from device_farm.episodes.records import Prefix, Reply, Step
from device_farm.screen import Element, Screen

WITHHELD = "[password withheld]"
_SECRET = re.compile(r"pass(word|code|wd)|(?<![a-z])(pwd|pin)(?![a-z])(?! ?code)|密码", re.IGNORECASE)
_MEANS_TO_TYPE = re.compile(r"\b(type|input)|输入", re.IGNORECASE)
_DIGIT = re.compile(r"\d(\W+[A-Z ]{3,7})?")
_SHORTEST = 4


def _is_secret(element: Element) -> bool:
    """A field whose password has been revealed, or that a web page draws, is known only by its name."""
    if not element.editable:
        return element.password
    names = f"{element.hint} {element.description} {element.short_id}"
    return element.password or (_SECRET.search(names) is not None and not re.search("(?i)search|搜索", names))


def blanked(screen: Screen) -> Screen:
    """Without the text of any password field, and without a picture that would show it."""
    elements = screen.elements or ()
    if not any(e.text and (e.editable or e.password) and _is_secret(e) for e in elements):
        return screen
    elements = tuple(e._replace(text="") if _is_secret(e) else e for e in elements)
    return replace(screen, elements=elements, screenshot=None, missing="the screenshot could show a password")


def asks_for_one(screen: Screen) -> bool:
    """Whether it has a password field, with the focus or not."""
    return any(map(_is_secret, screen.elements or ()))


def would_take_a_password(screen: Screen) -> bool:
    """Whether typed text could land in a password field. An iPhone may not say which has the focus."""
    fields = [e for e in screen.elements or () if e.editable or e.password]
    return any(map(_is_secret, [e for e in fields if e.focused] or fields))


def gives_a_password(action: Action, screen: Screen, instruction: str) -> bool:
    if action.kind == "type" and action.x is not None and action.y is not None:
        # It taps first, so the present focus says nothing.
        field = screen.element_at(action.x, action.y)
        return field is not None and _is_secret(field)
    if action.kind not in ("type", *TOUCHES) or not would_take_a_password(screen):
        return False
    if action.kind in TOUCHES:
        return _presses_a_key(action.x or 0, action.y or 0, screen)
    # Where Android says that no field has the focus, the task's own words go nowhere and tell nothing.
    lands = any(e.focused or e.role.startswith("XCUI") for e in screen.elements or ())
    return lands or str(action.text) not in instruction


def might_be_a_password(action: Action, prefix: Prefix) -> bool:
    """With no tree, any field could be a password's. Only text that the agent was given or shown is safe."""
    if action.kind != "type" or prefix.screen.elements is not None:
        return False
    screens = prefix.screens
    known = [prefix.instruction, *(step.response for step in prefix.steps), *(s.ocr or "" for s in screens)]
    known += [element.text for screen in screens for element in screen.elements or ()]
    return not any(str(action.text).strip() in text for text in known)


def withheld(step: Step) -> Step:
    return replace(step, reply=Reply(step.reply.actor, WITHHELD, Action("type", text=WITHHELD)))


def _presses_a_key(x: float, y: float, screen: Screen) -> bool:
    """On a keypad or the keyboard, where the touches would spell the password."""
    key = screen.element_at(x, y)
    # A keyboard's window can span the screen, though its keys lie low.
    keyboard = (screen.box(e) for e in screen.elements or () if e.on_keyboard)
    return bool(key and _DIGIT.fullmatch(key.name)) or any(
        left <= x <= right and 0.3 < top <= y <= bottom for left, top, right, bottom in keyboard
    )


def without_password(steps: Sequence[Step], instruction: str) -> list[Step]:
    """The last step gave one. It may also have come up before, in a thought or in the wrong field."""
    *earlier, last = steps
    kept = [*earlier, withheld(last)]
    for secret in findable([last.action.text or ""] if last.action else [], instruction):
        kept = [scrubbed(step, secret) for step in kept]
    return kept


def findable(secrets: Iterable[str], instruction: str) -> list[str]:
    """Those worth looking for elsewhere, longest first. A very short one would be found everywhere."""
    found = {s for s in map(str.strip, secrets) if len(s) >= _SHORTEST and s not in instruction}
    return sorted(found, key=len, reverse=True)


def unread(reply: Reply, screen: Screen) -> Reply:
    """A malformed reply, withheld if it may have been meant for a password field."""
    if _MEANS_TO_TYPE.search(reply.text) and would_take_a_password(screen):
        return Reply(reply.actor, WITHHELD, None)
    return reply


def scrubbed(step: Step, secret: str) -> Step:
    screen, reply, action = _without(step.screen, secret), step.reply, step.action
    if action and secret in (action.text or ""):
        reply = Reply(reply.actor, WITHHELD, replace(action, text=WITHHELD))
    elif secret in reply.text:
        reply = Reply(reply.actor, reply.text.replace(secret, WITHHELD), action)
    return replace(step, screen=screen, reply=reply, response=step.response.replace(secret, WITHHELD))


def _without(screen: Screen, secret: str) -> Screen:
    """A code may show in groups, or one character to a box, of which only the first are filled yet."""
    spaced = re.compile(r"[\s-]*".join(map(re.escape, secret)))
    elements = screen.elements or ()
    boxes = [e for e in elements if len(e.text.strip()) == 1 and not e.on_keyboard]
    spelt = "".join(e.text.strip() for e in boxes)
    entered = "".join(e.text.strip() for e in boxes if e.editable)
    if secret in spelt or (entered and secret.startswith(entered)):
        # All of them, since the gaps in a keypad would tell the code.
        elements = tuple(e._replace(text=WITHHELD, description="") if e in boxes else e for e in elements)
    elements = tuple(
        e._replace(text=spaced.sub(WITHHELD, e.text), description=spaced.sub(WITHHELD, e.description))
        for e in elements
    )
    if elements == tuple(screen.elements or ()) and not spaced.search(screen.ocr or ""):
        return screen
    return Screen(screen.size, screen.app, elements, missing="the screenshot showed a password")
