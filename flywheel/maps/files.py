"""Maps on disk: one YAML file for each app and platform, in the workspace's `maps` folder."""

import math
import re
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import yaml
from pydantic import AfterValidator, BeforeValidator

from device_farm.device import Platform
from device_farm.errors import InputError
from device_farm.fleet.locks import locked
from device_farm.store.atomic import write_file
from device_farm.store.disk import writing
from device_farm.versions import require_readable
from device_farm.yaml_files import MAX_BYTES, SUFFIXES, read_yaml, suggest
from device_farm.yaml_syntax import Dumper
from flywheel.maps import phonecli
from flywheel.maps.comments import with_comments
from flywheel.maps.merging import merge
from flywheel.maps.records import VERSION, AppMap, MapScreen

if TYPE_CHECKING:
    from flywheel.workspace import Workspace

_HEADER = "# An app map. A crawl or a repair keeps your descriptions, aliases, comments and `skipped`.\n"


def read_map(path: Path) -> AppMap:
    """One of ours, or of PhoneCLI's. Raises InputError, with the line at fault."""
    stored: Any = Annotated[AppMap, BeforeValidator(partial(_understood, path)), AfterValidator(_sound)]
    app_map: AppMap = read_yaml(path, stored, typed=not is_foreign(path))
    return app_map


def is_foreign(path: Path) -> bool:
    """Whether the map is PhoneCLI's."""
    return phonecli.ITS_KEY.search(_text(path)) is not None


def write_map(path: Path, app_map: AppMap, was: str = "") -> None:
    """Replaces the file whole, with the comments in the text that it `was`. `MapFile` keeps others' edits."""
    content = (_HEADER + with_comments(was.replace(_HEADER, ""), _as_yaml(app_map))).encode()
    if len(content) > MAX_BYTES:
        raise InputError(
            f"The map of {app_map.app} would be over {MAX_BYTES // 10**6} MB, so {path} is left as it was; "
            "crawl fewer screens"
        )
    write_file(path, content)


class MapFile:
    """A map that one command is changing, while others, or a person, may change it too."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._known: tuple[str, AppMap] | None = None
        """The file's text and its map, since a crawl saves far more often than anyone else does."""
        self.app_map = self._read()
        """As this command last read or saved it. None while there is no file."""

    def save(self, app_map: AppMap) -> AppMap:
        """Makes in the file the changes since `self.app_map`, and gives what the file then holds."""
        with writing(self.path.parent):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with locked(self.path.with_name(f".{self.path.name}.lock")):
                was, merged = _text(self.path), merge(self.app_map, app_map, self._read())
                write_map(self.path, merged, was)
                self._known = _text(self.path), merged
        self.app_map = app_map
        return merged

    def _read(self) -> AppMap | None:
        if not self.path.exists():
            return None
        if self._known and self._known[0] == _text(self.path):
            return self._known[1]
        return read_map(self.path)


def map_path(workspace: "Workspace", package: str, platform: Platform) -> Path:
    name = re.sub(r"[^\w.-]", "_", package).lstrip(".")
    return workspace.folder / "maps" / f"{name}.{platform}.yaml"


def list_maps(workspace: "Workspace") -> dict[Path, AppMap | InputError]:
    """Every file in the folder, with its map or why it cannot be read."""
    return _read_each(_files(workspace))


def _files(workspace: "Workspace") -> list[Path]:
    return sorted(
        path for path in (workspace.folder / "maps").glob("[!.]*") if path.suffix.lower() in SUFFIXES
    )


def _read_each(paths: list[Path]) -> dict[Path, AppMap | InputError]:
    found: dict[Path, AppMap | InputError] = {}
    for path in paths:
        try:
            found[path] = read_map(path)
        except InputError as error:
            found[path] = error
    return found


def find_map(workspace: "Workspace", app: str | Path, platform: Platform | None = None) -> AppMap:
    """By an app's name or package, or a file's path. Raises InputError if there is none, or several."""
    return only_map(maps_of(workspace, app), app, platform)[1]


def only_map(maps: dict[Path, AppMap], app: str | Path, platform: Platform | None) -> tuple[Path, AppMap]:
    found = {path: app_map for path, app_map in maps.items() if platform in (None, app_map.platform)}
    if not found:
        raise InputError(f"There is no {platform} map of {app}; make one with `flywheel map crawl`")
    if len(found) > 1:
        raise InputError(f"{app} has {len(found)} maps; name one of {', '.join(map(str, found))}")
    return found.popitem()


def maps_of(workspace: "Workspace", app: str | Path) -> dict[Path, AppMap]:
    """A file's map, or an app's on every platform. Raises InputError if there is none."""
    with suppress(OSError, RuntimeError):  # A name need not be a possible path.
        if (path := Path(app).expanduser()).suffix.lower() in SUFFIXES or path.is_file():
            return {path: read_map(path)}
    name, paths = str(app).strip().casefold(), _files(workspace)
    # A glance spares reading every other app's map.
    heading = re.compile(rf"^\W?(app|package): +\W?{re.escape(name)}\W*$", re.MULTILINE | re.IGNORECASE)
    listed = _read_each([path for path in paths if heading.search(_text(path))] or paths)
    whole = {path: m for path, m in listed.items() if isinstance(m, AppMap)}
    found = {path: m for path, m in whole.items() if name in (m.app.casefold(), m.package.casefold())}
    if found:
        # A repaired copy stands for the file that it was made from.
        own = {map_path(workspace, m.package, m.platform): m for m in found.values()}
        copied = {(m.package, m.platform) for path, m in own.items() if path in found}
        return {p: m for p, m in found.items() if p in own or (m.package, m.platform) not in copied}
    cure = suggest(str(app), sorted({m.app for m in whole.values()})) + " Or make" if whole else "make"
    unread = "".join(f"\n{error}" for error in listed.values() if isinstance(error, InputError))
    raise InputError(f"There is no map of {app}; {cure} one with `flywheel map crawl`{unread}")


def _text(path: Path) -> str:
    """For a glance. Whatever is wrong with the file, `read_yaml` says."""
    with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(MAX_BYTES)
    return ""


def _understood(path: Path, given: Any) -> Any:
    if not isinstance(given, dict) or not given:
        raise ValueError("this is not an app map, which has `app`, `package` and `screens`")
    require_readable(path, given.get("version"), VERSION)
    return given if phonecli.ITS_KEYS.isdisjoint(given) else phonecli.converted(given)


def _sound(app_map: AppMap) -> AppMap:
    seen = set()
    for screen in app_map.screens:
        if screen.id in seen:
            raise ValueError(f"two screens have the id {screen.id!r}; rename one")
        seen.add(screen.id)
    if not seen:
        raise ValueError("the map has no screens; make it anew with `flywheel map crawl`")
    return app_map


class _Line(dict[str, Any]):
    """A mapping that is written on one line."""


class _Dumper(Dumper):
    pass


_Dumper.add_representer(
    _Line, lambda dumper, line: dumper.represent_mapping("tag:yaml.org,2002:map", line, True)
)


_dump = partial(yaml.dump, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=math.inf)


def _as_yaml(app_map: AppMap) -> str:
    head = {"version": VERSION, "app": app_map.app, "package": app_map.package, "platform": app_map.platform}
    head |= app_map.model_dump(exclude_defaults=True, exclude={"screens"})
    return "".join([str(_dump(head)), "screens:\n", *map(_screen_as_yaml, app_map.screens)])


@lru_cache(maxsize=4096)
def _screen_as_yaml(screen: MapScreen) -> str:
    """Few of a crawl's screens change between two saves."""
    plain = screen.model_dump(exclude_defaults=True)
    if screen.elements:
        plain["elements"] = [_Line(element) for element in plain["elements"]]
    return str(_dump([plain]))
