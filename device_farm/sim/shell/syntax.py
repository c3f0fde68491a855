"""Parses a command line. `shlex` will not do: it cannot tell `;` from `';'`, nor `$?` from `'$?'`."""

import re
from functools import lru_cache
from typing import NamedTuple

STATUS = "\0"
"""Stands in a word for `$?`. No command line can hold one."""

_TOKEN = re.compile(
    r"""(?P<skip>[ \t]+|\#[^\n]*|</dev/null)
      | (?P<operator>&&|\|\||[;|\n])
      | (?P<redirect>[12]?>(?:&[12])?)
      | (?P<word>(?:[^ \t\n;&|<>()`'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+)
      | (?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
_EXPANSION = r"(?P<expansion>\$(?:[?(]|\w+|\{\w+\})|`)"
_BARE = re.compile(rf"""\\(?P<text>.)|'(?P<single>[^']*)'|"(?P<double>(?:[^"\\]|\\.)*)"|{_EXPANSION}""", re.S)
_IN_DOUBLE_QUOTES = re.compile(rf"""\\(?P<text>[$`"\\])|{_EXPANSION}""")


class Call(NamedTuple):
    words: list[str]
    redirects: list[tuple[str, str]]
    """Pairs of a descriptor, `1` or `2`, and a path, `&1` or `&2`."""


class Pipeline(NamedTuple):
    after: str
    """The operator before it."""
    calls: list[Call]


@lru_cache(maxsize=1024)
def parse(line: str) -> list[Pipeline]:
    """Raises ValueError with sh's complaint."""
    pipelines = [Pipeline(";", [Call([], [])])]
    descriptor = ""
    for token in _TOKEN.finditer(line.partition(STATUS)[0]):
        kind, text, pipeline = token.lastgroup, token[0], pipelines[-1]
        call = pipeline.calls[-1]
        if kind == "skip" or (text == "\n" and not call.words):
            continue
        if kind == "word" and descriptor:
            call.redirects.append((descriptor, _BARE.sub(_unquote, text)))
            descriptor = ""
        elif kind == "word":
            call.words.append(_BARE.sub(_unquote, text))
        elif text in "'\"":
            raise ValueError("no closing quote")
        elif kind == "other" or descriptor or (kind == "operator" and not call.words):
            raise ValueError(f"syntax error: unexpected '{text}'")
        elif kind == "redirect":
            source, _, target = text.partition(">")
            if target:
                call.redirects.append((source or "1", target))
            else:
                descriptor = source or "1"
        elif text == "|":
            pipeline.calls.append(Call([], []))
        else:
            pipelines.append(Pipeline(text, [Call([], [])]))
    last = pipelines[-1]
    if descriptor or (not last.calls[-1].words and (last.after in ("&&", "||") or len(last.calls) > 1)):
        raise ValueError("syntax error: unexpected EOF")
    return pipelines if last.calls[-1].words else pipelines[:-1]


def _unquote(found: re.Match[str]) -> str:
    text = found[str(found.lastgroup)]
    if found.lastgroup == "double":
        return _IN_DOUBLE_QUOTES.sub(_unquote, text)
    if found.lastgroup != "expansion":
        return text
    if text in ("$(", "`"):
        raise ValueError(f"syntax error: unexpected '{text}'")
    return STATUS if text == "$?" else ""  # No variable is set.
