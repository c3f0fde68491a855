"""What the words on a control say of it. The patterns are in words.yaml."""

import functools
import re
from pathlib import Path
from typing import Literal

from device_farm.once import once
from device_farm.yaml_files import Schema, read_yaml

_NUMBER = re.compile(r"\d+([.,:/]\d+)*")


class _Words(Schema):
    avoid: dict[str, tuple[str, ...]]
    choosing: tuple[str, ...]
    opens: tuple[str, ...]
    up: tuple[str, ...]
    closes: tuple[str, ...]
    saves: tuple[str, ...]
    common: tuple[str, ...]
    of_a_record: tuple[str, ...]


@functools.lru_cache(maxsize=16384)
def plain(label: str) -> str:
    """The same whatever its letter case, its spacing and its numbers, which badges and clocks change."""
    return " ".join(_NUMBER.sub("#", label).casefold().split())


def says(group: Literal["opens", "up", "closes", "saves", "common", "of_a_record"], label: str) -> bool:
    return _compiled(getattr(_words(), group)).fullmatch(label) is not None


def asks_to_choose(title: str) -> bool:
    return _compiled(_words().choosing).match(title) is not None


def why_avoided(label: str) -> str:
    return next((why for why, patterns in _words().avoid.items() if _compiled(patterns).match(label)), "")


def id_words(name: str) -> list[str]:
    """`btnAddToCart` and `btn_add_to_cart` give the same."""
    return [word.casefold() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


@once
def _words() -> _Words:
    return read_yaml(Path(__file__).with_suffix(".yaml"), _Words)


@functools.cache
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)
