"""Lays an episode out as a chat: a window of screenshots, short text for other steps, and a token budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from device_farm.errors import InputError
from training.dialects.dialect import Messages, Picture, parts_of


@dataclass(frozen=True)
class View:
    """What the model is given of a screen."""

    picture: Picture | None
    caption: str = ""


@dataclass(frozen=True)
class Past:
    """An earlier step. Its texts are ready for a prompt."""

    number: int
    view: View
    reply: str
    line: str
    """The step in a few words."""
    response: str
    """The user's answer, or why the action was refused."""
    asked: bool


@dataclass(frozen=True)
class Story:
    """All that a prompt could tell."""

    system: str
    task: str
    steps: Sequence[Past]
    now: View
    step_label: str
    """Opens a step's line; `{}` is its number."""

    def within(self, budget: int, patch: int, *, images: int, turns: int, recalled: int) -> Messages:
        """The fullest chat inside the budget: old screenshots go first, and then old steps."""
        recalled = min(recalled, len(self.steps))
        earlier = min(images - 1, recalled)
        plans = [(count, recalled) for count in range(earlier, 0, -1)]
        for shown, told in plans + [(0, count) for count in range(recalled, -1, -1)]:
            messages = self._chat(shown, min(max(turns, shown), told), told)
            if (tokens := estimate_tokens(messages, patch)) <= budget:
                return messages
        raise InputError(
            f"A prompt with no history takes about {tokens:,} tokens, and the dialect's max_prompt_tokens is "
            f"{budget:,}. Raise that, or lower its max_pixels"
        )

    def _chat(self, shown: int, turns: int, told: int) -> Messages:
        """It tells of the last `told` steps: `turns` of them as turns, and `shown` with their pictures."""
        total = len(self.steps)
        lines = [self.task]
        for index, step in enumerate(self.steps[: total - turns]):
            if index >= total - told or step.asked:
                lines += [self.step_label.format(step.number) + step.line, step.response]
        messages: Messages = [{"role": "system", "content": self.system}] if self.system else []
        for index, step in enumerate(self.steps[total - turns :], total - turns):
            picture = step.view.picture if index >= total - shown else None
            messages.append(_user([*lines, step.view.caption], picture))
            messages.append({"role": "assistant", "content": step.reply})
            lines = [step.response]
        return [*messages, _user([*lines, self.now.caption], self.now.picture)]


def _user(lines: list[str], picture: Picture | None) -> dict[str, Any]:
    text = "\n".join(filter(None, lines))
    if picture is None:
        return {"role": "user", "content": text or "(screenshot left out)"}
    words = [{"type": "text", "text": text}] if text else []
    return {"role": "user", "content": [*words, {"type": "image", "image": picture}]}


def estimate_tokens(messages: Messages, patch: int) -> int:
    """With no tokenizer: a token for each patch of a picture, and for every three bytes of text."""
    total = 0
    for message in messages:
        for part in parts_of(message):
            if "image" in part:
                total += part["image"].size[0] * part["image"].size[1] // patch**2
            total += len(part.get("text", "").encode()) // 3 + 5
    return total
