"""What the dialects of vision models share. Each of them adds its words, its syntax and a few figures."""

import math
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import astuple
from typing import ClassVar

from anomaly_taxonomy.escapes import clipped, inert, one_line
from device_farm.actions import TOUCHES, Action
from device_farm.episodes.records import Prefix, Step
from device_farm.screen import Screen
from training.dialects.calls import EXTRA, Call, Words, classes, joined, read_extra, write_extra
from training.dialects.dialect import MalformedReply, Messages, MissingScreenshot, Picture
from training.dialects.geometry import QWEN3, Grid, Patches
from training.dialects.history import Past, Story, View
from training.dialects.prompt_files import filled, own_prompt, read_prompt
from training.dialects.settings import DialectSettings

LONGEST_LINE = 200
LONGEST_THOUGHT = 1000
"""Of an earlier step, in characters; also of a user's answer."""


class VisualDialect(ABC):
    name: str
    sees = True

    patches: ClassVar[Patches] = QWEN3
    scale: ClassVar[int | None] = None
    """The number at the screen's far edges. None: points are pixels of the picture."""
    images: ClassVar[int] = 1
    turns: ClassVar[float] = 0
    """How many earlier steps are turns of the chat even without a picture. The others get a line each."""
    form: ClassVar[str] = "{call}"
    """A reply. It may also place a `{thought}`, and a `{summary}` of the action."""
    thought_marks: ClassVar[tuple[str, str] | None] = None
    summary_marks: ClassVar[tuple[str, str] | None] = None
    step_label: ClassVar[str] = "Step {}: "

    def __init__(self, settings: DialectSettings | None = None) -> None:
        self.settings = settings = settings or DialectSettings(name=self.name)
        self._system = read_prompt(settings.prompt_file) if settings.prompt_file else self.default_prompt()

    @abstractmethod
    def find_calls(self, reply: str) -> list[Words]:
        """At least one; raises MalformedReply."""

    @abstractmethod
    def format_call(self, name: str, arguments: dict[str, object]) -> str: ...

    @abstractmethod
    def read(self, call: Call, screen: Screen) -> Action:
        """What one of the dialect's own words means; raises MalformedReply."""

    @abstractmethod
    def spellings(self, action: Action, grid: Grid) -> list[Words]:
        """Ways to say it in the dialect's own words, best first. One that reads back otherwise is skipped."""

    def default_prompt(self) -> str:
        return own_prompt(self.name)

    def system_prompt(self) -> str:
        """The one in use, with `{instruction}`, `{width}` and `{height}` still open. It may be empty."""
        return filled(self._system, {"extension": self._extension()})

    def caption(self, screen: Screen) -> str:
        """The text that goes with a screenshot."""
        return ""

    def shown_size(self, screen: Screen) -> tuple[int, int]:
        return self.patches.fit(screen.size, self.settings.max_pixels)

    def grid(self, screen: Screen) -> Grid:
        return Grid(self.scale, self.scale) if self.scale else Grid(*self.shown_size(screen))

    def parse(self, reply: str, screen: Screen) -> Action:
        calls = [Call(*words, self.grid(screen)) for words in self.find_calls(reply)]
        return joined([read_extra(c) if c.name.lower() == EXTRA else self.read(c, screen) for c in calls])

    def write(self, action: Action, screen: Screen, reasoning: str = "") -> str:
        return self._reply(self._call(action, screen), reasoning, describe(action, screen))

    def reasoning_span(self, reply: str) -> tuple[int, int]:
        """It takes in what closes the thought, or the loss would teach the model to close it at once."""
        start, end = _between(reply, self.thought_marks)
        closer = self.thought_marks[1] if self.thought_marks and end else ""
        return start, end + (1 if closer.startswith("\n") else len(closer))

    def prompt(self, prefix: Prefix) -> Messages:
        screen, settings, grid = prefix.screen, self.settings, self.grid(prefix.screen)
        if screen.screenshot is None:
            raise MissingScreenshot(
                f"The {self.name} dialect shows the model a screenshot, and this screen has none: "
                f"{screen.missing or 'it was recorded or loaded without one'}"
            )
        instruction = inert(prefix.instruction)
        values = {"instruction": instruction, "width": grid.width, "height": grid.height}
        system = filled(self.system_prompt(), values)
        recent = len(prefix.steps) - settings.history
        steps = [
            self._past(index + 1, step, step.action)
            for index, step in enumerate(prefix.steps)
            if step.action and (index >= recent or step.action.kind == "ask_user")
        ]
        return Story(system, f"Task: {instruction}", steps, self._view(screen), self.step_label).within(
            settings.max_prompt_tokens,
            self.patches.side,
            images=settings.images or self.images,
            turns=int(min(self.turns, settings.history)),
            recalled=settings.history,
        )

    def _call(self, action: Action, screen: Screen) -> str:
        grid = self.grid(screen)
        for words in self.spellings(action, grid):
            call = self.format_call(*words)
            with suppress(MalformedReply):
                if _alike(self.parse(self._reply(call, "", ""), screen), action, grid):
                    return call
        return self.format_call(EXTRA, write_extra(action, grid))

    def _reply(self, call: str, thought: str, summary: str) -> str:
        in_tags = self.thought_marks is not None and self.thought_marks[0].startswith("<")
        thought = inert(thought.strip()) if in_tags else one_line(thought)
        return self.form.format(call=call, thought=thought, summary=one_line(summary, LONGEST_LINE))

    def _view(self, screen: Screen) -> View:
        picture = Picture(screen.screenshot, self.shown_size(screen)) if screen.screenshot else None
        return View(picture, self.caption(screen))

    def _past(self, number: int, step: Step, action: Action) -> Past:
        """Its reply is written anew, as it may be another actor's, or hold anything at all."""
        said, call, asked = step.reply.text, self._call(action, step.screen), action.kind == "ask_user"
        thought = clipped(said[slice(*_between(said, self.thought_marks))], LONGEST_THOUGHT)
        summary = said[slice(*_between(said, self.summary_marks))].strip() or describe(action, step.screen)
        line = one_line(summary, LONGEST_LINE) if self.summary_marks else clipped(call, LONGEST_LINE)
        response = (
            step.response and f"{'User' if asked else 'Refused'}: {one_line(step.response, LONGEST_THOUGHT)}"
        )
        return Past(
            number, self._view(step.screen), self._reply(call, thought, summary), line, response, asked
        )

    def _extension(self) -> str:
        examples = {
            "ask": self.format_call(EXTRA, {"kind": "ask_user", "text": "QUESTION"}),
            "hand_off": self.format_call(EXTRA, {"kind": "hand_off", "anomaly": "CLASS"}),
            "classes": "\n".join(f"- {name}: {state}" for name, state in classes().items()),
        }
        return filled(_EXTENSION, examples)


_EXTENSION = own_prompt("extension")


def describe(action: Action, screen: Screen) -> str:
    """The action in a short sentence, for the dialects whose replies have one."""
    verb = action.kind.replace("_", " ").capitalize()
    if action.kind in TOUCHES:
        touched = screen.element_at(action.x or 0, action.y or 0)
        row = ("top", "middle", "bottom")[min(int((action.y or 0) * 3), 2)]
        # A resource id cannot be seen in a screenshot.
        if touched and touched.name in (touched.text, touched.description, touched.hint):
            return f'{verb} "{clipped(touched.name, 60)}".'
        return f"{verb} in the {row} of the screen."
    if action.kind == "swipe":
        return f"Scroll {action.direction}."
    if action.kind == "key":
        return f"Press {action.key}."
    detail = action.anomaly or action.app or action.text
    return f'{verb} "{detail}"{" and press enter" * action.submit}.' if detail else f"{verb}."


def _between(reply: str, marks: tuple[str, str] | None) -> tuple[int, int]:
    if marks is None or (start := reply.find(marks[0])) < 0:
        return 0, 0
    start += len(marks[0])
    end = reply.find(marks[1], start)
    return (start, end) if end >= 0 else (0, 0)


def _alike(one: Action, other: Action, grid: Grid) -> bool:
    """Equal, but for the rounding of points."""
    slack = 10 ** -(grid.decimals or 0) / min(grid.width, grid.height)
    return all(
        math.isclose(a, b, abs_tol=slack) if isinstance(a, float) and b is not None else a == b
        for a, b in zip(astuple(one), astuple(other), strict=True)
    )
