"""Fills `{name}` and `{name.field}` in a template, so that a value stays text wherever it lands."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from device_farm.tasks.xpath import LITERAL, literal
from device_farm.yaml_files import suggest

_NAME = r"[^\W\d]\w*(?:\.\w+)?"
_PLACEHOLDER = re.compile(rf"\{{\{{{_NAME}\}}\}}|(?<!\$)\{{({_NAME})\}}")
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(['"])""", re.DOTALL)
_SHELL_FIELDS = {"setup", "teardown", "android", "ios", "probes"}
_PATTERN_FIELDS = {"matches", "may_change"}
_MAPPINGS = {"probes", "may_change"}
"""Their keys are the user's, and not fields."""
_XPATH_PARTS = re.compile(rf"{LITERAL.pattern}|\{{{_NAME}\}}")


def fill(node: Any, values: Mapping[str, str], field: str = "") -> Any:
    """Fill every string in a dumped model, quoted for the shell, a pattern or an XPath where it is one."""
    if isinstance(node, dict):
        return {
            key: fill(child, values, (field if isinstance(child, str) else "") if field in _MAPPINGS else key)
            for key, child in node.items()
        }
    if isinstance(node, list | tuple):
        return [fill(child, values, field) for child in node]
    if not isinstance(node, str) or field == "call":
        return node
    if field in _SHELL_FIELDS and "\xa0" in node and "\xa0" in _QUOTED.sub("", node):
        raise ValueError(f"{node!r} has a no-break space, at which a shell does not split; type a plain one")
    if "{" not in node:
        return node
    if field == "xpath":
        return _XPATH_PARTS.sub(lambda found: _for_xpath(found[0], values), node)
    quote, scanned = "", 0

    def replace(found: re.Match[str]) -> str:
        nonlocal quote, scanned
        name = found[1]
        if name is None:
            return found[0][1:-1]
        if name not in values:
            raise ValueError(f"{{{name}}} is not a parameter; {suggest(name, list(values))}")
        if field in _SHELL_FIELDS:
            quote, scanned = _open_quote(quote + node[scanned : found.start()]), found.end()
            return _for_shell(values[name], quote)
        return re.escape(values[name]) if field in _PATTERN_FIELDS else values[name]

    return _PLACEHOLDER.sub(replace, node)


def escaped(node: Any) -> Any:
    """What `fill` turns back into these strings."""
    if isinstance(node, dict):
        return {key: child if key == "notes" else escaped(child) for key, child in node.items()}
    if isinstance(node, list | tuple):
        return [escaped(child) for child in node]
    return re.sub(rf"\{{{_NAME}\}}", r"{\g<0>}", node) if isinstance(node, str) else node


def _for_xpath(part: str, values: Mapping[str, str]) -> str:
    """A quoted string, or a bare placeholder, which may also be a position."""
    if not part.startswith("{"):
        return literal(fill(part[1:-1], values))
    text: str = fill(part, values)
    return text if re.fullmatch(r"[0-9]+", text) else literal(text)


def _open_quote(command: str) -> str:
    return next((found[1] for found in _QUOTED.finditer(command) if found[1]), "")


def _for_shell(value: str, open_quote: str) -> str:
    if open_quote == "'":
        return value.replace("'", "'\\''")
    if open_quote == '"':
        return re.sub(r'([\\"$`])', r"\\\1", value)
    return shlex.quote(value)
