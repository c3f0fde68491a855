"""Registers phones."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from device_farm.drivers import adb_link
from device_farm.drivers.android import Driver
from device_farm.drivers.connect import platform_of
from device_farm.errors import InputError
from device_farm.store.devices import Registration
from device_farm.tasks.task import RiskLevel
from device_farm.yaml_files import SUFFIXES, explain
from flywheel.devices.fleet_file import Entry, read_fleet
from flywheel.devices.phones import connected, holding_unknown, on_each
from flywheel.progress import Progress, silent
from flywheel.workspace import Workspace

_NONE_ATTACHED = (
    "adb sees no phone. Use a data cable, and turn on Developer options > USB debugging. "
    "A network phone is added by its HOST:PORT, and an iPhone by its http://HOST:8100."
)


@dataclass(frozen=True)
class DeviceOutcome:
    """What became of one phone."""

    address: str
    phone: Registration | None
    """None if it failed."""
    message: str = ""
    """Why it failed, with the cure; or something that its owner should know."""


def add_devices(
    workspace: Workspace,
    addresses: Sequence[str] = (),
    *,
    attached: bool = False,
    file: str | Path | None = None,
    driver: Driver | None = None,
    adb_server: str | None = None,
    tags: Sequence[str] = (),
    accounts: Sequence[str] = (),
    max_risk: RiskLevel | None = None,
    apps: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> list[DeviceOutcome]:
    """Register the phones at these addresses, in a fleet file, and with `attached` all that adb lists.

    `driver` and `adb_server` are for the Android phones, and `apps` for the iPhones. Tags, accounts and
    apps are added to those that a phone has. One phone's failure is its outcome, and stops no other.
    """
    more = _entry("-", tags=tags, accounts=accounts, max_risk=max_risk)
    found = adb_link.attached(adb_server) if attached else []
    unusable = [
        DeviceOutcome(p.serial, None, f"{p.serial}: adb says “{p.state}”. {p.cure}") for p in found if p.cure
    ]
    entries = [
        *(read_fleet(Path(file)) if file else ()),
        *_entries(workspace, [*addresses, *(p.serial for p in found if not p.cure)]),
    ]
    if not entries and not unusable:
        raise InputError(
            _NONE_ATTACHED if attached else "Say which phones: ADDRESS, --all or --file FLEET.yaml"
        )
    wanted = _completed(entries, driver, adb_server, apps)
    meet = partial(_meet, known=workspace.devices.known(), more=more, apps=apps or {})
    met = {entry.route.name: got for entry, got in on_each([*wanted.values()], meet, "adding", progress)}
    return _stored(workspace, {name: met[name] for name in wanted}) + unusable


def _entry(address: str, **given: object) -> Entry:
    try:
        return Entry.model_validate({"address": address, **given})
    except ValidationError as error:
        raise InputError(explain(error)[1]) from error


def _entries(workspace: Workspace, names: Sequence[str]) -> list[Entry]:
    """A remote phone may be given by the name that it is listed under."""
    remote = {phone.name: phone.route for phone in workspace.devices.all() if phone.route.adb_server}
    return [
        _entry(route.address, adb_server=route.adb_server) if (route := remote.get(name)) else _entry(name)
        for name in names
    ]


def _completed(
    entries: list[Entry], driver: Driver | None, adb_server: str | None, apps: Mapping[str, str] | None
) -> dict[str, Entry]:
    """Each phone once, by name, with the options that are for its platform."""
    platforms = {entry.route.platform for entry in entries}
    if apps and platforms == {"android"}:
        raise InputError("Only an iPhone's apps are declared; an Android phone lists its own")
    if (driver or adb_server) and platforms == {"ios"}:
        raise InputError("A driver and an adb server are for Android phones; leave them out for an iPhone")
    wanted: dict[str, Entry] = {}
    for entry in entries:
        if entry.route.platform == "android":
            update = {"driver": entry.driver or driver, "adb_server": entry.adb_server or adb_server}
            entry = entry.model_copy(update=update)
        wanted.setdefault(entry.route.name, entry)
    return wanted


def _meet(
    entry: Entry, *, known: Mapping[str, Registration], more: Entry, apps: Mapping[str, str]
) -> Registration:
    route = entry.route
    with holding_unknown(route) as hold:
        before = known.get(hold.info.hardware_id) or Registration(route, hold.info)
        if route.platform == "android":
            route = replace(route, driver=entry.driver or before.route.driver)
        else:
            route = replace(route, apps={**(before.route.apps if entry.apps is None else entry.apps), **apps})
        with connected(route) as device:
            info = device.info()
    tags = _joined(before.tags, entry.tags, more.tags)
    accounts = _joined(before.declared_accounts, entry.accounts, more.accounts)
    return Registration(
        route, info, tags, accounts, before.paused, entry.max_risk or more.max_risk or before.max_risk
    )


def _joined(had: Sequence[str], listed: Sequence[str] | None, more: Sequence[str] | None) -> tuple[str, ...]:
    """A fleet file's list replaces the stored one; the command line's adds to it."""
    return tuple(dict.fromkeys((*(had if listed is None else listed), *(more or ()))))


def _why_not(name: str, error: Exception) -> str:
    if platform_of(name) != "android":
        return str(error)
    if name.lower().endswith(SUFFIXES):
        return f"{name} is no phone's address. A fleet file is given as --file {name}"
    # adb gives no reason when the port is open, and speaks something else.
    iphone = re.search(r":81\d\d$", name) or f"failed to connect to {name}." in str(error)
    return f"{error} If it is an iPhone, write http://{name}." if iphone else str(error)


def _stored(workspace: Workspace, met: Mapping[str, Registration | Exception]) -> list[DeviceOutcome]:
    # adb lists a phone twice when it has both a cable and Wi-Fi. The cable is the better.
    phones = sorted((p for p in met.values() if isinstance(p, Registration)), key=lambda p: p.info.networked)
    kept = {phone.info.hardware_id: phone for phone in reversed(phones)}
    former = {phone.name: phone.info.hardware_id for phone in workspace.devices.all()}
    outcomes = []
    for name, got in met.items():
        if not isinstance(got, Registration):
            outcomes.append(DeviceOutcome(name, None, _why_not(name, got)))
        elif kept[got.info.hardware_id] is got:
            workspace.devices.add(got)
            notes = [
                f"{twin.name} is the same phone as {name}, and was left out."
                for twin in phones
                if twin is not got and twin.info.hardware_id == got.info.hardware_id
            ]
            if (gone := former.get(name)) and gone not in kept:
                notes.append(
                    f"{name} was another phone, {gone}. Add that at its new address; it keeps its tags."
                )
            outcomes.append(DeviceOutcome(name, got, " ".join(notes)))
    return outcomes
