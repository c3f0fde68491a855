"""Varies examples of the `elements` dialect: labels get made-up names, and rows come, go and move.

An app has so few labels and layouts that a model from scratch learns each by heart, and is lost with any that
no task has named. Where they keep changing, it has to read the instruction and the screen.
"""

import random
import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from functools import partial

from device_farm.actions import KEYS, SCROLLS
from training.data.examples import Example, LazyExample, Loadable

_ROW = re.compile(r'^(?:[-*]|\[x?\]) ([^"\n].*)$', re.MULTILINE)
_PARTS = re.compile(r"(.*?\nApp: .*?\n- [^\n]*)(.*?)(\n\.\.\.)?", re.DOTALL)
"""Up to the title, the rows, and the sign that they scroll."""
_NEW_ROWS = ("* {}", "[] {}", "[x] {}", "- {}\n- {}")
_VERBS = ("tap", "answer", "done", "key", "scroll", "open_app")
"""For the others, such as a hand-off, the screen's own words are the reason."""
_OWN_WORDS = {"Task", "Did", "Stuck", "User", "App", "x", *_VERBS, *KEYS, *SCROLLS}
_MOST_LABELS = 2000


def renamed(
    examples: Sequence[Loadable], share: float, seed: int, barred: Container[str] = ()
) -> list[Loadable]:
    """That share of them is varied, each in its own way. None gets a `barred` instruction."""
    rng, names = random.Random(seed), _Names(e for e in examples if isinstance(e, Example))
    return [
        LazyExample(one.kind, partial(_varied, one, names, rng.random(), barred))
        if names.words and isinstance(one, Example) and one.reply.startswith(_VERBS) and rng.random() < share
        else one
        for one in examples
    ]


class _Names:
    def __init__(self, examples: Iterable[Example]) -> None:
        prompts = dict.fromkeys(example.prompt[-1]["content"] for example in examples)
        shown = (label for prompt in prompts for label in _ROW.findall(prompt) if label not in _OWN_WORDS)
        common = Counter(shown).most_common(_MOST_LABELS)
        # What is nearly always there, such as the app's name, tells no task from another.
        labels = [name for name, _ in common if sum(name in p for p in prompts) <= len(prompts) / 2]
        self.words = sorted({word for label in labels for word in label.split()})
        longest_first = "|".join(map(re.escape, sorted(labels, key=len, reverse=True)))
        self.label = re.compile(rf"(?<![A-Za-z\d])(?:{longest_first})(?![A-Za-z\d])")

    def made_up(self, rng: random.Random, taken: set[str]) -> str:
        """It is added to `taken`."""
        name = " ".join(self._word(rng) for _ in range(rng.choice((1, 1, 1, 2, 2, 3))))
        while name in taken:
            name += f" {self._word(rng)}"
        taken.add(name)
        return name

    def _word(self, rng: random.Random) -> str:
        """Some are on no screen, so that the tokenizer spells them in pieces."""
        one, other = rng.choices(self.words, k=2)
        number = ".".join(str(rng.randrange(10 ** rng.randint(1, 2))) for _ in range(rng.randint(1, 3)))
        spliced = one[: rng.randint(1, 3)] + other[-rng.randint(1, 4) :]
        return rng.choices((one, spliced, number), (12, 3, 1))[0]


def _varied(example: Example, names: _Names, seed: float, barred: Container[str]) -> Example:
    *opening, last = example.prompt
    rng, prompt, (verb, _, target) = random.Random(seed), last["content"], example.reply.partition(" ")
    named, shown = names.label.findall(_instruction(prompt)), names.label.findall(prompt)
    new_name = partial(names.made_up, rng, set(shown))
    if verb == "tap" and target not in named:
        # This takes knowing where a page is. With two names in the instruction, one may not matter.
        old = [rng.choice(named)] if named[1:] and rng.random() < 0.3 else []
    else:
        chance = rng.uniform(0.3, 1.5)
        old = [label for label in dict.fromkeys(shown) if rng.random() < chance]
        if parts := _PARTS.fullmatch(prompt):
            needed, forms = {*named, target}, _NEW_ROWS[-1:] if verb == "answer" else _NEW_ROWS
            rows = _rows(parts[2], target.split(": ", 1)[-1])
            rows = [row for row in rows if needed & {*_ROW.findall(row)} or rng.random() < 0.6]
            rows += [form.format(new_name(), new_name()) for form in rng.choices(forms, k=rng.randint(0, 3))]
            prompt = "\n".join([parts[1], *rng.sample(rows, len(rows))]) + (parts[3] or "")
    new = {label: new_name() for label in old}
    prompt, target = (names.label.sub(lambda m: new.get(m[0], m[0]), text) for text in (prompt, target))
    if _instruction(prompt) in barred:
        return example
    return replace(example, prompt=[*opening, last | {"content": prompt}], reply=f"{verb} {target}".strip())


def _rows(text: str, answer: str) -> list[str]:
    """A value stays with the label before it."""
    rows: list[str] = []
    for line in text.split("\n")[1:]:
        is_bare = bool(rows) and "\n" not in rows[-1] and not rows[-1].startswith("[")
        if (is_bare and line.startswith("- ")) or (rows and line == f"- {answer}"):
            rows[-1] += f"\n{line}"
        else:
            rows.append(line)
    return rows


def _instruction(prompt: str) -> str:
    return prompt.partition("\n")[0].removeprefix("Task: ")
