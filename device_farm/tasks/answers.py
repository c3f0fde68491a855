"""Compares an agent's answer with the one that is wanted."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import Literal

AnswerType = Literal["text", "contains", "number", "choice"]

_NUMBER = re.compile(r"(?<![\d.])(?:(?<!\w)-)?\d+(?:,\d{3})*(?:\.\d+)?")


def is_right(given: str, wanted: str, kind: AnswerType, choices: Sequence[str]) -> bool:
    if kind == "contains":
        return wanted.lower() in given.lower()
    if kind == "number":
        return len(_numbers(given)) == 1 and _numbers(given) == _numbers(wanted)
    if kind == "choice":
        # Longest first, so that "not enabled" is not also read as "enabled".
        options = sorted(map(_plain, choices), key=len, reverse=True)
        named = re.findall(
            rf"(?<![a-z0-9])(?:{'|'.join(map(re.escape, options))})(?![a-z0-9])", _plain(given)
        )
        return set(named) == {_plain(wanted)}
    return _plain(given) == _plain(wanted)


def gives(answer: str, value: str, label: str, title: str | None) -> bool:
    """In whole words, not denied, and with no number that is neither the value's nor the question's."""
    said, wanted = _plain(answer), _plain(value)
    # To repeat the question is no answer: "On the Display page, Dark theme is off" gives neither On nor Dark.
    echoes = [re.escape(name) for name in map(_plain, (label, title or label)) if name not in wanted]
    if wanted == "on":
        echoes.append(r"\bon (?:the|this|that|your|its)\b")
    for echo in echoes:
        said = re.sub(rf"(?<![a-z0-9]){echo}(?![a-z0-9])", " ", said)
    named = re.search(rf"(?<![a-z0-9未不没])(?<!not )(?<!n't ){re.escape(wanted)}(?![a-z0-9])", said)
    return named is not None and _numbers(answer) <= _numbers(f"{value} {label} {title or ''}")


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).strip("\"'“”.。 ")


def _numbers(text: str) -> set[Decimal]:
    return {Decimal(number.replace(",", "")) for number in _NUMBER.findall(_plain(text))}
