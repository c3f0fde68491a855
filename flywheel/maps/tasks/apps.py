"""Turns a config's `apps` into task files."""

import logging
from contextlib import suppress
from pathlib import Path

from device_farm.errors import InputError
from flywheel.config import Config
from flywheel.devices.phones import is_virtual, list_devices
from flywheel.maps.crawl.command import crawl_app
from flywheel.maps.files import find_map, maps_of
from flywheel.maps.records import AppMap
from flywheel.maps.tasks.files import tasks_path, write_tasks
from flywheel.progress import Progress, silent
from flywheel.workspace import Workspace

log = logging.getLogger(__name__)


class NoMap(InputError):
    """Of an app that was not to be crawled."""


def with_app_tasks(
    workspace: Workspace, config: Config, progress: Progress = silent, *, crawl: bool = True
) -> Config:
    """The config with task files in place of its `apps`.

    A task file that exists is taken as it is, so a map that has been repaired since makes no other run.
    Without `crawl`, no phone is touched, and it raises NoMap for an app that has none.
    """
    if not config.apps:
        return config
    files = list(config.tasks.files) if "files" in config.tasks.model_fields_set else []
    files += [str(_task_file(workspace, config, app, progress, crawl)) for app in config.apps]
    return with_files(config, files)


def with_known_tasks(workspace: Workspace, config: Config) -> Config:
    """For what only reads: until all its apps have maps, the config is as if it named none."""
    with suppress(NoMap):
        return with_app_tasks(workspace, config, crawl=False)
    return config


def with_files(config: Config, files: list[str]) -> Config:
    tasks = config.tasks.model_copy(update={"files": tuple(files)})
    return config.model_copy(update={"apps": (), "tasks": tasks})


def _task_file(workspace: Workspace, config: Config, app: str, progress: Progress, crawl: bool) -> Path:
    """For one platform, as the same task on another would fall in another split."""
    is_file = Path(app).suffix.lower() in (".yaml", ".yml")
    app_map = find_map(workspace, app) if is_file else _mapped(workspace, config, app)
    if crawl and not is_file and not (app_map and tasks_path(workspace, app_map).exists()):
        app_map = crawl_app(workspace, config, app, progress=progress).app_map
    if app_map is None:
        raise NoMap(f"{app} has no map yet; `flywheel run` makes one, as does `flywheel map crawl`")
    if (path := tasks_path(workspace, app_map)).exists():
        return path
    if not crawl:
        # The crawl may be unfinished, so a run must not find these and take them for its own.
        return write_tasks(app_map, path.with_name(f".{path.name}"), force=True).file
    count = sum(write_tasks(app_map, path).instances.values())
    log.info("%s has %d screens. Its %d tasks are in %s.", app_map.app, len(app_map.screens), count, path)
    return path


def _mapped(workspace: Workspace, config: Config, app: str) -> AppMap | None:
    """Its map for the config's phones; of several, one that has tasks."""
    try:
        maps = list(maps_of(workspace, app).values())
    except InputError:
        return None
    if is_virtual(workspace, config.farm):
        maps = [app_map for app_map in maps if app_map.platform == "android"]
    elif workspace.devices.all():
        platforms = {phone.info.platform for phone in list_devices(workspace, tags=config.farm.tags)}
        maps = [app_map for app_map in maps if app_map.platform in platforms]
    return min(maps, key=lambda app_map: not tasks_path(workspace, app_map).exists(), default=None)
