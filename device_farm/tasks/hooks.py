"""The user's own Python, which a task file names as `file.py:function`."""

import ast
import time
import traceback
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator

from device_farm.device import Device
from device_farm.errors import DeviceError
from device_farm.plugins import import_file
from device_farm.user_files import user_path
from device_farm.yaml_files import suggest

COPIES: dict[str, str] = {}
"""Where this machine keeps the files that a command on another has sent."""
_MOST_S = 600
"""The farm notices a function that falls silent, but not one that polls its phone for ever."""


def _well_formed(hook: str) -> str:
    file, _, function = hook.rpartition(":")
    if not file.endswith(".py") or not function.isidentifier():
        raise ValueError(f"{hook!r} is not of the form file.py:function")
    return hook


Hook = Annotated[str, AfterValidator(_well_formed)]


def locate(hook: str, folder: Path) -> str:
    """The hook with its file's whole path. It reads the file and runs none of it; raises ValueError."""
    file, _, function = hook.rpartition(":")
    path = (folder / user_path(file)).resolve()
    try:
        names = _defined(ast.parse(path.read_bytes()))
    except OSError as error:
        raise ValueError(f"{hook}: {path}: {error.strerror}") from error
    except SyntaxError as error:
        raise ValueError(f"{hook}: {path}:{error.lineno}: {error.msg}") from error
    if function not in names and "*" not in names:
        raise ValueError(f"{file} has no plain function {function!r}; {suggest(function, names)}")
    return f"{path}:{function}"


def short(hook: str) -> str:
    """Without its folder."""
    file, _, function = hook.rpartition(":")
    return f"{Path(file).name}:{function}"


def call(hook: str, device: Device, values: Mapping[str, Any]) -> object:
    """What the function returns. Whatever it raises becomes a DeviceError."""
    file, _, function = hook.rpartition(":")
    file = COPIES.get(file, file)
    try:
        return getattr(import_file(file), function)(_Timed(device), values)
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file
        ]
        where = f" at line {lines[-1]}" if lines else ""
        raise DeviceError(f"{short(hook)} raised {type(error).__name__}{where}: {error}") from error


class _Timed:
    """A device that answers for a while. A thread could not be stopped, and would act during the teardown."""

    def __init__(self, device: Device) -> None:
        self._device, self._until = device, time.monotonic() + _MOST_S

    def __getattr__(self, name: str) -> Any:
        if time.monotonic() > self._until:
            raise TimeoutError(f"it has had the phone for {_MOST_S / 60:g} min; make it give up sooner")
        return getattr(self._device, name)


def _defined(node: ast.AST) -> list[str]:
    """The names that a module binds."""
    match node:
        case ast.FunctionDef(name=name) | ast.Name(id=name, ctx=ast.Store()):
            return [name]
        case ast.alias():
            return [node.asname or node.name]
        case ast.ClassDef() | ast.AsyncFunctionDef():
            return []
    return [name for child in ast.iter_child_nodes(node) for name in _defined(child)]
