"""The task file of a map, which is written again only while nobody has edited it."""

import hashlib
import math
from dataclasses import dataclass
from pathlib import Path

import yaml

from device_farm.errors import InputError
from device_farm.store.atomic import write_file
from device_farm.store.disk import writing
from device_farm.tasks.files import load_templates
from device_farm.user_files import read_at_most
from device_farm.yaml_files import MAX_BYTES
from device_farm.yaml_syntax import Dumper
from flywheel.maps.files import map_path, maps_of
from flywheel.maps.records import AppMap
from flywheel.maps.tasks.templates import task_file
from flywheel.workspace import Workspace

_HEADER = """\
# Tasks written from an app's map. Edit them freely: only `map tasks --force` replaces an edited file.
# Each `start` is the launcher, or an app and the taps to one of its pages. An empty tap is skipped.
"""


@dataclass(frozen=True)
class MapTasks:
    app: str
    file: Path
    templates: int
    instances: dict[str, int]
    """By kind: reach, switch and read."""


def write_map_tasks(
    workspace: Workspace, app: str | Path, *, out: Path | None = None, force: bool = False
) -> list[MapTasks]:
    """A file for each of the app's maps. Only `force` replaces one that was edited, or is not ours."""
    maps = list(maps_of(workspace, app).values())
    if out and maps[1:]:
        raise InputError(f"{app} has {len(maps)} maps; with --out, name the file of one")
    return [write_tasks(app_map, out or tasks_path(workspace, app_map), force=force) for app_map in maps]


def tasks_path(workspace: Workspace, app_map: AppMap) -> Path:
    path = map_path(workspace, app_map.package, app_map.platform)
    return path.parent / "tasks" / path.name


def write_tasks(app_map: AppMap, path: Path, *, force: bool = False) -> MapTasks:
    document = task_file(app_map)
    if not document["templates"]:
        raise InputError(
            f"The map of {app_map.app} has no page, switch or value that a task could safely name; "
            "see `flywheel map show`"
        )
    body = _HEADER + yaml.dump(
        document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=math.inf, default_flow_style=None
    ).replace("\n- id: ", "\n\n- id: ").replace("\npools:\n", "\n\npools:\n")
    if len(content := (_seal(body) + body).encode()) > MAX_BYTES:
        raise InputError(
            f"The tasks of {app_map.app} would be over {MAX_BYTES // 10**6} MB; crawl fewer screens"
        )
    if path.exists() and not force and _was_edited(path):
        raise InputError(f"{path} has been edited; say --force to replace it, or --out FILE to write another")
    with writing(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_file(path, content)
    templates = load_templates([path])
    kinds = {
        kind: sum(t.size for t in templates if kind in t.spec.tags) for kind in ("reach", "switch", "read")
    }
    return MapTasks(app_map.app, path, len(templates), kinds)


def _seal(body: str) -> str:
    return f"# Unedited, the lines below have the hash {hashlib.sha256(body.encode()).hexdigest()[:16]}.\n"


def _was_edited(path: Path) -> bool:
    """A checkout on Windows changes the line ends, which is no edit."""
    content = read_at_most(path, MAX_BYTES, f"{path} is too large to be a task file; say --out FILE")
    first, _, body = content.decode("utf-8-sig", "replace").replace("\r\n", "\n").partition("\n")
    return f"{first}\n" != _seal(body)


class _Dumper(Dumper):
    def represent_list(self, data: list[object]) -> yaml.Node:  # type: ignore[override]
        """Steps go on one line, and sentences each on their own."""
        is_flat = all(isinstance(item, str) or (isinstance(item, dict) and "id" not in item) for item in data)
        sentences = any(isinstance(item, str) and " " in item and len(item) > 20 for item in data)
        return self.represent_sequence(
            "tag:yaml.org,2002:seq", data, is_flat and len(str(data)) < 130 and not sentences
        )


_Dumper.add_representer(list, _Dumper.represent_list)
