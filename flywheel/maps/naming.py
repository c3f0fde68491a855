"""Which package an app's name stands for."""

import re
from collections.abc import Collection, Iterator, Mapping

from device_farm.device import Platform
from device_farm.errors import InputError
from device_farm.sim.catalogue import LAUNCHER, apps
from device_farm.sim.ios.source import BUNDLES
from device_farm.tasks.foreign.instructions import APPS as CHINESE_APPS
from device_farm.tasks.schema import TaskFile
from device_farm.yaml_files import read_yaml, suggest

_PACKAGE = re.compile(r"\w[\w-]*(\.[\w-]+)+", re.ASCII)
_TABLES = {"android": CHINESE_APPS, "ios": CHINESE_APPS.with_name("apple_apps.yaml")}


def resolve_app(
    app: str, platform: Platform, installed: Collection[str], names: Mapping[str, str] | None = None
) -> tuple[str, str]:
    """The name and the package, given either. `names` are the user's own, and come first.

    An iPhone does not list its apps, so a bundle id is taken on trust. Raises InputError for an unknown app.
    """
    app = app.strip()
    pairs = [pair for pair in (*(names or {}).items(), *_well_known(platform)) if pair[1] in installed]
    for name, package in pairs:
        if app.casefold() in (name.casefold(), package.casefold()):
            return name, package
    if app in installed or (platform == "ios" and _PACKAGE.fullmatch(app)):
        return app, app
    word = app.casefold().replace(" ", "")
    found = sorted(package for package in installed if word in package.casefold().split(".")[1:])
    found = [package for package in found if package.casefold().endswith(f".{word}")] or found
    if len(found) == 1:
        return app, found[0]
    if found:
        raise InputError(f"{app} could be {' or '.join(found[:8])}; give its package")
    known = sorted(installed if "." in app else {name for name, _ in pairs})
    how = "`adb shell pm list packages` lists them" if platform == "android" else "that is its bundle id"
    hint = suggest(app, known)
    hint = f"; {hint}" if hint.endswith("?") else "."
    raise InputError(f"No app {app[:80]!r} is known on the phone{hint} Give its package: {how}")


def _well_known(platform: Platform) -> Iterator[tuple[str, str]]:
    for package, app in apps().items():
        if package != LAUNCHER:
            yield app.name, package if platform == "android" else BUNDLES.get(package, package)
    yield from ((name, str(ids)) for name, ids in read_yaml(_TABLES[platform], TaskFile).apps.items())
