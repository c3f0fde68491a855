"""Finds a class of the user's own: by an entry point, as `module:Class`, or as `file.py:Class`."""

import functools
import importlib.util
import pkgutil
import sys
import threading
from collections.abc import Iterable
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from device_farm.errors import InputError
from device_farm.user_files import user_path

_IMPORTING = threading.RLock()
_IMPORTED: dict[Path, tuple[ModuleType, dict[Path, int | None]]] = {}
_NEIGHBOURS: dict[str, tuple[Path, int | None]] = {}
_FOLDERS: list[str] = []


@functools.cache
def advertised(group: str) -> dict[str, str]:
    """What installed packages offer under this entry point group: `module:Class` by name."""
    return {point.name: f"{point.module}:{point.attr}" for point in entry_points(group=group)}


def anchored(reference: str, folder: Path) -> str:
    """A `file.py:Class` with its file's whole path, so that it means the same in every process."""
    file, _, name = reference.rpartition(":")
    return f"{(folder / user_path(file)).resolve()}:{name}" if file.endswith(".py") else reference


def load_class(reference: str, methods: Iterable[str]) -> Any:
    """Raises InputError if it cannot be imported, or lacks one of the methods."""
    source, _, name = reference.rpartition(":")
    try:
        found = (
            getattr(import_file(source), name) if source.endswith(".py") else pkgutil.resolve_name(reference)
        )
    except (Exception, SystemExit) as error:
        raise InputError(f"{reference} cannot be loaded: {type(error).__name__}: {error}") from error
    if not isinstance(found, type):
        raise InputError(f"{reference} is not a class")
    if missing := [method for method in methods if not callable(getattr(found, method, None))]:
        raise InputError(f"{reference} lacks {', '.join(missing)}; add {'them' if missing[1:] else 'it'}")
    return found


def import_file(file: str) -> ModuleType:
    """Runs the file once, and again when it or a neighbour that was imported has changed."""
    path = user_path(file).absolute()
    with _IMPORTING:
        module, versions = _IMPORTED.get(path, (None, {}))
        if module is None or any(_version(source) != was for source, was in versions.items()):
            _forget_neighbours(path.parent)
            version, module = path.stat().st_mtime_ns, _import(path)
            beside = {name: at for name, at in _user_modules().items() if at.parent == path.parent}
            _NEIGHBOURS.update({name: (at, _version(at)) for name, at in beside.items()})
            _IMPORTED[path] = module, {at: _version(at) for at in beside.values()} | {path: version}
        return module


def _import(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"user_code_{abs(hash(path))}", path)
    assert spec and spec.loader  # Its name ends in .py.
    # After the libraries, which a neighbour must not hide, and before the user's other folders.
    if (folder := str(path.parent)) in _FOLDERS or folder not in sys.path:
        _FOLDERS[:] = dict.fromkeys([folder, *_FOLDERS])
        sys.path[:] = [*(entry for entry in sys.path if entry not in _FOLDERS), *_FOLDERS]
    importlib.invalidate_caches()
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _user_modules() -> dict[str, Path]:
    files = {name: vars(m).get("__file__") for name, m in list(sys.modules.items()) if type(m) is ModuleType}
    paths = {name: Path(file) for name, file in files.items() if file}
    return {name: path for name, path in paths.items() if path.stem == name and str(path.parent) in _FOLDERS}


def _forget_neighbours(folder: Path) -> None:
    """Those that have changed, and another folder's of the same name as one here."""
    for name, (path, was) in list(_NEIGHBOURS.items()):
        if _version(path) != was or (path.parent != folder and (folder / path.name).exists()):
            del _NEIGHBOURS[name]
            sys.modules.pop(name, None)


def _version(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
