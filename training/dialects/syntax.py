"""Finds the calls in a reply, written as JSON or like Python. Nothing is evaluated, and time is linear."""

import json
import re
from typing import Any

from anomaly_taxonomy.chat import THOUGHT_END
from anomaly_taxonomy.escapes import as_json
from training.dialects.calls import EXTRA, Words
from training.dialects.dialect import MalformedReply

LONGEST_REPLY = 200_000

_WRAPPERS = re.compile(r"<\|(?:(?:begin|end)_of_box|im_end|endoftext)\|>")
_TOOL_CALL = re.compile(r"<tool_call>\s*+(?:```(?:json)?\s*+)?(?=\{|\Z)")

_OPENING = re.compile(r"[\s;]*+(\w++)\(\s*+")
_ARGUMENT = re.compile(
    r"""(\w++)\s*+=\s*+("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|\[[^\]]*+\]|\([^)]*+\)|[\w.-]++)\s*+(?:,\s*+|(?=\)))""",
    re.DOTALL,
)
_BARE_QUOTES = re.compile(
    r"""(\w++)\((?:action="(\w++)",\s*+)?(text|content|message)=(["'])(.*)\4\)""", re.DOTALL
)
_ANOTHER_CALL = re.compile(r"\b\w++\(\w++=|\n\w++\(")
_ESCAPE = re.compile(r"""\\(u[0-9a-fA-F]{4}|[ntrbf\\"'])""")
_CONTROLS = dict(zip("ntrbf", "\n\t\r\b\f", strict=True))


def bounded(reply: str) -> str:
    if len(reply) > LONGEST_REPLY:
        raise MalformedReply(f"the reply is over {LONGEST_REPLY:,} characters long")
    return reply


def after_thought(reply: str) -> str:
    """What a model muses on is not what it does. A chat template may have opened the thought for it."""
    reply = _WRAPPERS.sub("", bounded(reply)).strip()
    if end := THOUGHT_END.search(reply):
        return reply[end.end() :]
    if reply.startswith("<think"):
        raise MalformedReply("the reply ends before its thought does")
    return reply


def marker(reply: str, pattern: str) -> re.Pattern[str]:
    """The pattern at the start of a line if it is ever there, since prose may mention it too."""
    anchored = re.compile(rf"^[ \t]*+(?:{pattern})", re.MULTILINE)
    return anchored if anchored.search(reply) else re.compile(pattern)


def tool_calls(reply: str) -> list[dict[str, Any]]:
    return json_after(_TOOL_CALL, reply, "<tool_call>")


def json_after(opening: re.Pattern[str], reply: str, called: str) -> list[dict[str, Any]]:
    """The object after each opening; at least one."""
    found, at = [], 0
    while start := opening.search(reply, at):
        try:
            value, at = json.JSONDecoder(strict=False).raw_decode(reply, start.end())
        except (ValueError, RecursionError) as error:
            raise MalformedReply(f"the JSON after {called} is broken or cut short") from error
        found.append(value)
    if not found:
        raise MalformedReply(f"the reply has no {called} with a JSON object after it")
    return found


def extra_line(reply: str) -> dict[str, Any]:
    """The arguments of `extra {...}`, which is how our own dialects write the extension."""
    try:
        arguments = json.loads(reply.removeprefix(EXTRA))
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise MalformedReply(f"{EXTRA} takes one JSON object")
    return arguments


def split_name(fields: object, key: str) -> Words:
    if not isinstance(fields, dict) or not isinstance(fields.get(key), str):
        raise MalformedReply(f'the call has no "{key}"')
    return fields[key], {name: value for name, value in fields.items() if name != key}


def python_calls(text: str) -> list[Words]:
    """One or more of `name(key=value, ...)`, and nothing else. A lone text may hold bare quotes."""
    text = text.strip().removesuffix("```").rstrip()
    if calls := _well_quoted(text):
        return calls
    if (bare := _BARE_QUOTES.fullmatch(text)) and not _ANOTHER_CALL.search(bare[5]):
        return [(bare[1], ({"action": bare[2]} if bare[2] else {}) | {bare[3]: _unescaped(bare[5])})]
    raise MalformedReply(f"{text[:80]!r} is not a whole call")


def _well_quoted(text: str) -> list[Words]:
    calls, at = [], 0
    while opening := _OPENING.match(text, at):
        arguments, at = {}, opening.end()
        while argument := _ARGUMENT.match(text, at):
            key, value = argument.groups()
            arguments[key], at = _unescaped(value[1:-1]) if value[0] in "\"'" else value, argument.end()
        if not text.startswith(")", at):
            return []
        calls.append((opening[1], arguments))
        at += 1
    return calls if at == len(text) else []


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(
        lambda e: chr(int(e[1][1:], 16)) if e[1][0] == "u" else _CONTROLS.get(e[1], e[1]), text
    )


class Verbatim(str):
    """A value that the dialect made itself, special tokens and all."""


def python_call(name: str, arguments: dict[str, Any], quote: str) -> str:
    def literal(value: object) -> str:
        if isinstance(value, Verbatim):
            return f"{quote}{value}{quote}"
        if isinstance(value, str):
            inside = as_json(value)[1:-1].replace('\\"', '"').replace(quote, f"\\{quote}")
            return f"{quote}{inside}{quote}"
        return repr(value).replace(" ", "")

    return f"{name}({', '.join(f'{key}={literal(value)}' for key, value in arguments.items())})"
