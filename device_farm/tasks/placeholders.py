"""Fills `{name}` and `{name.field}` in a template, so that a value stays text wherever it lands."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

from device_farm.yaml_files import suggest

_NAME = r"[^\W\d]\w*(?:\.\w+)?"
_PLACEHOLDER = re.compile(rf"\{{\{{{_NAME}\}}\}}|(?<!\$)\{{({_NAME})\}}")
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(['"])""", re.DOTALL)
_SHELL_FIELDS = {"setup", "teardown", "probes"}
_PATTERN_FIELDS = {"matches", "may_change"}


def fill(node: Any, values: Mapping[str, str], field: str = "") -> Any:
    """Fill every string in a dumped model, quoted for the shell or a pattern where its field is one."""
    if isinstance(node, dict):
        inherit = field in _SHELL_FIELDS | _PATTERN_FIELDS
        return {key: fill(child, values, field if inherit else key) for key, child in node.items()}
    if isinstance(node, list | tuple):
        return [fill(child, values, field) for child in node]
    if not isinstance(node, str) or "{" not in node:
        return node

    def replace(found: re.Match[str]) -> str:
        name = found[1]
        if name is None:
            return found[0][1:-1]
        if name not in values:
            raise ValueError(f"{{{name}}} is not a parameter; {suggest(name, list(values))}")
        if field in _SHELL_FIELDS:
            return _for_shell(values[name], node[: found.start()])
        return re.escape(values[name]) if field in _PATTERN_FIELDS else values[name]

    return _PLACEHOLDER.sub(replace, node)


def _for_shell(value: str, before: str) -> str:
    open_quote = next((found[1] for found in _QUOTED.finditer(before) if found[1]), None)
    if open_quote == "'":
        return value.replace("'", "'\\''")
    if open_quote == '"':
        return re.sub(r'([\\"$`])', r"\\\1", value)
    return shlex.quote(value)
