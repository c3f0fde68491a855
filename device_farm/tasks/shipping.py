"""Gathers a task's Python files, for a host that has no copy of them."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from device_farm.errors import InputError
from device_farm.tasks.task import Task


def files_of(task: Task) -> dict[str, bytes]:
    """By path: the files that its `call`s name, and the files beside them that those import."""
    files: dict[str, bytes] = {}
    wanted = [Path(hook.rpartition(":")[0]) for hook in hooks_of(task)]
    while wanted:
        if str(path := wanted.pop()) in files:
            continue
        try:
            files[str(path)] = path.read_bytes()
            imported = _imported(ast.parse(files[str(path)]))
        except (OSError, SyntaxError) as error:
            raise InputError(f"{path} cannot be sent to another host: {error}") from error
        wanted += [file for name in imported if (file := path.with_name(f"{name}.py")).is_file()]
    return files


class Shipper:
    """Reads the files once for all the tasks that call the same functions."""

    def __init__(self) -> None:
        self._read: dict[frozenset[str], dict[str, bytes]] = {}

    def files_of(self, task: Task) -> dict[str, bytes]:
        if (hooks := frozenset(hooks_of(task))) not in self._read:
            self._read[hooks] = files_of(task)
        return self._read[hooks]


def hooks_of(task: Task) -> list[str]:
    return list(_hooks(task.model_dump(exclude={"params", "extras", "parts"}, exclude_defaults=True)))


def _hooks(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if isinstance(hook := node.get("call"), str) and ".py:" in hook:
            yield hook
        node = list(node.values())
    for child in node if isinstance(node, list | tuple) else ():
        yield from _hooks(child)


def _imported(module: ast.AST) -> list[str]:
    names = [alias.name for node in ast.walk(module) if isinstance(node, ast.Import) for alias in node.names]
    return names + [
        node.module for node in ast.walk(module) if isinstance(node, ast.ImportFrom) and node.module
    ]
