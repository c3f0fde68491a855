"""Finds labels and common phrases in a request, in English and Chinese."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from device_farm.once import once
from device_farm.yaml_files import read_yaml

Found = frozenset[int]
"""Some words of a text, by their places."""

ASKING = ("ask", "ask_what", "ask_else")
OWNS = "'s"

_WORD = re.compile(
    r"[\u3400-\u9fff&<>]|['’]s\b|[^\W\u3400-\u9fff]+(?:(?:[:.@]|['’](?!s\b))[^\W\u3400-\u9fff]+)*"
)
_QUESTION_MARK = re.compile(r"[?？吗呢]\W*$")
_ENDING = re.compile(r"(?:(?<=[a-z]{4})e[sd]?|(?<=[a-z]{3})(?<!s)s)$")
"""So short a word as `note` keeps its e, or it would be `not`."""
_LONGEST_PHRASE = 16


@once
def vocabulary() -> dict[str, list[str]]:
    kinds = read_yaml(Path(__file__).with_suffix(".yaml"), dict[str, list[str]])
    return kinds | {"filler": kinds["filler"] + kinds["polite"]}


@lru_cache(50_000)
def stems(text: str) -> tuple[str, ...]:
    """Each Chinese character is a word."""
    return tuple(_ENDING.sub("", _plain(word)) for word in _WORD.findall(text))


def key(text: str) -> str:
    """The same for `Wi-Fi` and `wifi`, and for `Alarms` and `alarm`."""
    return "".join(stems(text))


def spelling(text: str) -> str:
    """As `key`, but `Adams` is not `Adam`."""
    return "".join(map(_plain, _WORD.findall(text)))


def _plain(word: str) -> str:
    return "and" if word == "&" else unicodedata.normalize("NFKC", word).casefold().replace("’", "'")


class Words:
    def __init__(self, text: str) -> None:
        self.text, self.stems, self.spans = text, stems(text), [m.span() for m in _WORD.finditer(text)]
        self.all = frozenset(range(len(self.stems)))
        self._phrases: dict[str, list[Found]] = defaultdict(list)
        for start in range(len(self.stems)):
            for end in range(start + 1, min(start + _LONGEST_PHRASE, len(self.stems)) + 1):
                self._phrases["".join(self.stems[start:end])].append(frozenset(range(start, end)))

    def each(self, phrases: Iterable[str], among: Found | None = None) -> list[Found]:
        """Every place where one of the phrases stands, the longest first."""
        found = [at for phrase in phrases for at in self._phrases.get(key(phrase), ())]
        return sorted((at for at in found if among is None or at <= among), key=len, reverse=True)

    def find(self, phrases: Iterable[str], among: Found | None = None) -> Found:
        return frozenset().union(*self.each(phrases, among))

    def say(self, *kinds: str, among: Found | None = None) -> Found:
        """The phrases of these kinds in the vocabulary."""
        return self.find((phrase for kind in kinds for phrase in vocabulary()[kind]), among)

    def begin_with(self, *kinds: str) -> bool:
        """But for fillers."""
        return min(self.all - self.say("filler"), default=None) in self.say(*kinds)

    @property
    def have_question_mark(self) -> bool:
        return bool(_QUESTION_MARK.search(self.text)) and not self.say("polite")

    @property
    def ask(self) -> bool:
        return self.have_question_mark or self.begin_with(*ASKING)

    def between(self, found: Found) -> str:
        """The text from the first of these words to the last."""
        return self.text[self.spans[min(found)][0] : self.spans[max(found)][1]] if found else ""
