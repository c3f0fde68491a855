"""Conversations about screenshots, whose replies are in OS-Atlas's or GUI-Odyssey's words or in a dialect."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

from pydantic import AliasChoices, Field

from anomaly_taxonomy.assess import Assessment
from device_farm.actions import SCROLLS, Action
from device_farm.screen import Screen
from device_farm.yaml_files import Many
from training.data.imports.images import Embedded, Images
from training.data.imports.recording import IMPOSSIBLE, Found, Shown, Skip, demonstration, touch
from training.data.imports.rows import Row, Word, checked
from training.data.imports.splits import Splits
from training.dialects.dialect import Dialect, MalformedReply

SOURCE = "sharegpt"
UNREAD_REPLY = "a reply names no action that can be read"
IMAGE = "<image>"

_SPEAKERS = {"system", "human", "user", "gpt", "assistant"}
_LONGEST_BARE_INSTRUCTION = 500
_INSTRUCTION = re.compile(
    r"^[ #*]*(?:(?:task|goal|(?:the )?user query|(?:user )?instruction|任务|指令)[ *]*(?:[:：]|$)"
    r"|I'm looking for guidance on how to )\s*(.+)",
    re.IGNORECASE | re.MULTILINE,
)
_NUMBERED = re.compile(r"(.*[_/\\-])(\d{1,3})\.\w+")
_SECTIONS = re.compile(r"(?:thoughts?:(.*?))?(?:^actions?:|\A)\s*([A-Z_]+)\b:?([^\n]*)", re.I | re.M | re.S)
_POINT = re.compile(r"(?:<point>)?[\[( ]+(-?[\d.]{1,12}), *(-?[\d.]{1,12})[\]) ]+(?:</point>)?")
_BY_THE_FINGER = {"UP": "down", "DOWN": "up", "LEFT": "right", "RIGHT": "left"}
_PLAIN = {
    "PRESS_BACK": Action("key", key="back"),
    "PRESS_HOME": Action("key", key="home"),
    "PRESS_RECENT": Action("key", key="recents"),
    "PRESS_ENTER": Action("key", key="enter"),
    "ENTER": Action("key", key="enter"),
    "WAIT": Action("wait"),
    "COMPLETE": Action("done"),
    "IMPOSSIBLE": IMPOSSIBLE,
}


class _Part(Row):
    type: str
    text: str | None = None


class _Message(Row):
    role: Word = Field(validation_alias=AliasChoices("from", "role"))
    content: str | list[_Part] = Field(validation_alias=AliasChoices("value", "content"))

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return re.sub(r"(?:Picture \d+: )?<img>(?!image-history)[^<]*</img>", IMAGE, self.content)
        return "\n".join(part.text or "" if part.type == "text" else IMAGE for part in self.content)


class _Conversation(Row):
    messages: list[_Message] = Field(validation_alias=AliasChoices("conversations", "messages"))
    images: Many[str | Embedded] = Field((), validation_alias=AliasChoices("images", "image"))
    instruction: str | None = None
    split: Word | None = None


@dataclass(frozen=True)
class _Turn:
    image: str | Embedded | None
    reply: str


def from_conversations(
    rows: Iterable[tuple[str, Any]], images: Images, splits: Splits, dialect: Dialect | None
) -> Iterator[Found]:
    """Rows with one instruction, whose screenshots are numbered in turn, are the steps of one episode."""

    def episode(instruction: str, turns: Sequence[_Turn]) -> Assessment:
        return demonstration(SOURCE, instruction, _shown(turns, images, dialect))

    numbered: dict[tuple[str, str], dict[int, tuple[str, _Turn]]] = defaultdict(dict)
    for where, row in rows:
        try:
            conversation = checked(_Conversation, row)
            splits.require_train(conversation.split or "")
            if strangers := {message.role for message in conversation.messages} - _SPEAKERS:
                raise Skip("a speaker is not system, human, user, gpt or assistant", min(strangers))
            instruction, turns = _instruction(conversation), _turns(conversation)
        except Skip as skip:
            yield Found(where, partial(_raise, skip))
            continue
        name = _NUMBERED.fullmatch(turns[0].image) if isinstance(turns[0].image, str) else None
        if len(turns) == 1 and name and int(name[2]) not in (steps := numbered[instruction, name[1]]):
            steps[int(name[2])] = where, turns[0]
        else:
            yield Found(where, partial(episode, instruction, turns))
    for (instruction, _), steps in numbered.items():
        for first in sorted(number for number in steps if number - 1 not in steps):
            end = next(number for number in range(first, first + len(steps) + 1) if number not in steps)
            turns = [steps[number][1] for number in range(first, end)]
            yield Found(steps[first][0], partial(episode, instruction, turns))


def _raise(skip: Skip) -> NoReturn:
    raise skip


def _instruction(conversation: _Conversation) -> str:
    if conversation.instruction:
        return conversation.instruction
    asked = [m.text.replace(IMAGE, "").strip() for m in conversation.messages if m.role in ("human", "user")]
    system = [m.text for m in conversation.messages if m.role == "system"]
    for text in (*asked[:1], *system):
        # The last, since a prompt's examples come before its task.
        if labelled := _INSTRUCTION.findall(text):
            return str(labelled[-1])
    if asked and 0 < len(asked[0]) <= _LONGEST_BARE_INSTRUCTION:
        return asked[0]
    raise Skip("no instruction was found in its prompt; give each row an `instruction`")


def _turns(conversation: _Conversation) -> list[_Turn]:
    """Each reply, with the last screenshot that was shown since the reply before."""
    marks = sum(message.text.count(IMAGE) for message in conversation.messages)
    if marks != len(conversation.images) and (marks, len(conversation.images)) != (0, 1):
        raise Skip(f"its images and its {IMAGE} marks do not pair up")
    turns, shown, latest = [], 0, None if marks or not conversation.images else conversation.images[0]
    for message in conversation.messages:
        if count := message.text.count(IMAGE):
            shown += count
            latest = conversation.images[shown - 1]
        if message.role in ("gpt", "assistant"):
            turns.append(_Turn(latest, message.text))
            latest = None
    if not any(turn.image for turn in turns):
        raise Skip("it has no reply to a screenshot")
    return turns


def _shown(turns: Sequence[_Turn], images: Images, dialect: Dialect | None) -> list[Shown]:
    screens = [images.screen(turn.image) if turn.image else None for turn in turns]
    unseen = Screen(next(filter(None, screens)).size, missing="the data set has no screenshot of this step")
    return [_read(turn.reply, screen or unseen, dialect) for turn, screen in zip(turns, screens, strict=True)]


def _read(reply: str, screen: Screen, dialect: Dialect | None) -> Shown:
    try:
        if dialect:
            start, end = dialect.reasoning_span(reply)
            return Shown(screen, dialect.parse(reply, screen), reasoning=reply[start:end])
        if not (found := _SECTIONS.fullmatch(reply.strip())):
            raise MalformedReply
        return Shown(screen, _action(found[2], found[3].strip()), reasoning=found[1] or "")
    except ValueError as error:
        raise Skip(UNREAD_REPLY, repr(reply[-100:])) from error


def _action(verb: str, rest: str) -> Action:
    value = rest[1:-1] if rest.startswith("[") and rest.endswith("]") else rest
    if verb in ("CLICK", "LONG_PRESS") and (point := _POINT.fullmatch(rest)):
        return touch(
            "tap" if verb == "CLICK" else "long_press", float(point[1]), float(point[2]), (1000, 1000)
        )
    if verb == "SCROLL" and value.upper() in _BY_THE_FINGER:
        return SCROLLS[_BY_THE_FINGER[value.upper()]]
    if verb == "TYPE" and value:
        return Action("type", text=value)
    if verb == "OPEN_APP" and value:
        return Action("open_app", app=value)
    if verb in _PLAIN and not rest:
        return _PLAIN[verb]
    raise MalformedReply
