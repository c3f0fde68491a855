"""Checks registered phones, and installs apps on them."""

import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from device_farm.checkup import Check, check_phone, failed
from device_farm.device import DeviceInfo
from device_farm.drivers.android import AndroidPhone
from device_farm.errors import DeviceError, InputError
from device_farm.store.devices import Registration
from flywheel.devices.phones import NONE_REGISTERED, holding, list_devices, on_each, slot_of
from flywheel.devices.register import DeviceOutcome
from flywheel.progress import Progress, silent
from flywheel.workspace import Workspace


@dataclass(frozen=True)
class Checkup:
    address: str
    ok: bool
    """No check failed; some may have warned."""
    checks: list[Check]


def check_devices(
    workspace: Workspace, names: Sequence[str] = (), *, tags: Sequence[str] = (), progress: Progress = silent
) -> list[Checkup]:
    """Test these phones, or all, and store what each now says of itself."""
    phones, results = _chosen(workspace, names, tags), {}
    for phone, got in on_each(phones, _check, "checking", progress):
        if isinstance(got, Exception):
            checks = [failed("connection", got)]
        else:
            info, checks = got
            workspace.devices.update(info.hardware_id, info=info)
        results[phone.name] = Checkup(phone.name, all(c.status != "fail" for c in checks), checks)
    return [results[phone.name] for phone in phones]


def _check(phone: Registration) -> tuple[DeviceInfo, list[Check]]:
    with holding(slot_of(phone)) as hold:
        try:
            hold.clear_up()
            owed = []
        except DeviceError as error:
            owed = [failed("teardown", error)]
        return hold.info, owed + check_phone(hold.device, hold.info)


def install_app(
    workspace: Workspace,
    apk: str | Path,
    names: Sequence[str] = (),
    *,
    tags: Sequence[str] = (),
    progress: Progress = silent,
) -> list[DeviceOutcome]:
    """Install or update an app on these Android phones, or all, and store their apps' new versions."""
    apk = Path(apk)
    _require_apk(apk)
    named = list_devices(workspace, names) if names else []
    if others := [phone for phone in named if phone.route.platform != "android"]:
        what = "an iPhone" if others[0].info.platform == "ios" else "not reached through adb"
        raise InputError(f"{others[0].name} is {what}; an APK is for Android")
    phones = [phone for phone in _chosen(workspace, names, tags) if phone.route.platform == "android"]
    if not phones:
        raise InputError("None of these phones runs Android, which an APK is for")
    results = {}
    for phone, got in on_each(phones, lambda phone: _install(phone, apk), "installing", progress):
        if isinstance(got, Exception):
            results[phone.name] = DeviceOutcome(phone.name, None, str(got))
        else:
            before, info = got
            workspace.devices.update(info.hardware_id, info=info)
            results[phone.name] = DeviceOutcome(
                phone.name, replace(phone, info=info), _news(phone, before, info)
            )
    return [results[phone.name] for phone in phones]


def _install(phone: Registration, apk: Path) -> tuple[DeviceInfo, DeviceInfo]:
    with holding(slot_of(phone)) as hold:
        AndroidPhone(phone.address, driver="adb", adb_server=phone.route.adb_server).install(apk)
        return hold.info, hold.device.info()


def _news(phone: Registration, before: DeviceInfo, after: DeviceInfo) -> str:
    changed = [
        f"{app} {before.apps.get(app, 'absent')} -> {version}"
        for app, version in after.apps.items()
        if before.apps.get(app) != version
    ]
    return f"{phone.name}: {', '.join(changed) or 'installed, with the same version as before'}"


def _require_apk(apk: Path) -> None:
    try:
        with zipfile.ZipFile(apk) as archive:
            inside = archive.namelist()
    except OSError as error:
        raise InputError(f"{apk}: {error.strerror}") from error
    except zipfile.BadZipFile as error:
        raise InputError(f"{apk} is not an APK, or is cut off; download it again") from error
    if "AndroidManifest.xml" not in inside:
        raise InputError(f"{apk} is not one APK; for a bundle (.aab, .apks, .xapk), build a universal APK")


def _chosen(workspace: Workspace, names: Sequence[str], tags: Sequence[str]) -> list[Registration]:
    if not (phones := list_devices(workspace, names, tags=tags)):
        raise InputError(NONE_REGISTERED)
    return phones
