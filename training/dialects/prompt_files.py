"""System prompts: ours, and the file that a config names in their place."""

import re
from collections.abc import Mapping
from pathlib import Path

from device_farm.errors import InputError
from device_farm.user_files import read_utf8, user_path

MAX_BYTES = 200_000


def own_prompt(name: str) -> str:
    return read_prompt(Path(__file__).with_name("prompts") / f"{name}.txt")


def read_prompt(path: Path) -> str:
    too_large = f"{path} is over {MAX_BYTES // 1000} kB; a prompt file holds the prompt's text alone"
    text = read_utf8(user_path(path), MAX_BYTES, too_large)
    if not text.strip():
        raise InputError(f"{path} is empty; put the prompt in it, or leave prompt_file out")
    return text.strip()


def filled(prompt: str, values: Mapping[str, object]) -> str:
    """Replaces `{name}` for these names alone, since prompts are full of JSON's braces."""
    return re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], found[0])), prompt)
