"""Gives the labels in examples of the `elements` dialect other names.

One app has so few labels that a model from scratch learns each by heart, and is lost with any that no task
has named. Where labels are renamed at random, it has to read the instruction and the screen.
"""

import random
import re
from collections.abc import Container, Sequence
from dataclasses import replace

from training.data.examples import Example

_TASK = re.compile(r"Task: (.*)")
_LABEL = re.compile(r"^(?:[-*]|\[x?\]) ([^\"\n].*)$", re.MULTILINE)


def renamed(
    examples: Sequence[Example], share: float, seed: int, barred: Container[str] = ()
) -> list[Example]:
    """That share of those whose reply follows from the words in sight. None gets a `barred` instruction."""
    rng = random.Random(seed)
    names = sorted({label for example in examples for label in _LABEL.findall(example.prompt[-1]["content"])})
    return [_renamed(one, names, rng, barred) if rng.random() < share else one for one in examples]


def _renamed(example: Example, names: list[str], rng: random.Random, barred: Container[str]) -> Example:
    *opening, last = example.prompt
    labels = list(dict.fromkeys(_LABEL.findall(prompt := last["content"])))
    if not (needed := _deciding(example.reply, _instruction(prompt), labels)):
        return example
    chance = rng.random()
    old = [label for label in labels if label in needed or rng.random() < chance]
    free = [name for name in rng.sample(names, min(len(names), 3 * len(labels))) if name not in prompt]
    if len(free) < len(old):
        return example
    new, pattern = dict(zip(old, free, strict=False)), _whole(old)
    prompt = pattern.sub(lambda found: new[found[0]], prompt)
    if _instruction(prompt) in barred:
        return example
    verb, space, argument = example.reply.partition(" ")
    reply = verb + space + new.get(argument, argument)
    return replace(example, prompt=[*opening, last | {"content": prompt}], reply=reply)


def _deciding(reply: str, instruction: str, labels: list[str]) -> list[str]:
    """The labels from which the reply can be told. None if it takes knowing where things are in the app."""
    verb, _, argument = reply.partition(" ")
    named = _whole(labels).findall(instruction) if labels else []
    if verb == "tap":
        return [argument] if argument in named else []
    if verb == "answer":
        return [argument] if argument in labels and named else []
    return named if verb == "done" else []


def _instruction(prompt: str) -> str:
    return found[1] if (found := _TASK.match(prompt)) else ""


def _whole(labels: list[str]) -> re.Pattern[str]:
    longest_first = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
    return re.compile(rf"(?<![A-Za-z\d])(?<!\w\.)(?:{longest_first})(?![A-Za-z\d])")
