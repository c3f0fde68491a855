"""Keeps text from a user, a screen or a model from turning into a special token or an image's placeholder."""

import json
import re

# Every family's tokens open like a tag, but for those of GLM and Mistral, such as [gMASK] and [/INST].
# JSON leaves three line ends as they are, and half a character cannot be sent.
_UNSAFE = re.compile(r"<(?=[|｜/A-Za-z_])|\[(?=[gs/]?[A-Z_]{3,}+\])|[\x85\u2028\u2029\ud800-\udfff]")


def inert(text: str) -> str:
    """The escapes are JSON's, so a model that copies the text into a string gets the original."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def one_line(text: str, longest: int | None = None) -> str:
    return inert(clipped(" ".join(text.split()), longest))


def clipped(text: str, longest: int | None) -> str:
    return text if longest is None or len(text) <= longest else text[: longest - 1] + "…"


def as_json(value: object) -> str:
    return inert(json.dumps(value, ensure_ascii=False))
