"""The registered phones, and which of them a command works on."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import TypeVar

from device_farm.device import Device
from device_farm.drivers.connect import Route, tidy
from device_farm.errors import DeviceError, InputError
from device_farm.fleet.cluster import hosts_have_joined
from device_farm.fleet.farm import Farm, open_farm
from device_farm.fleet.hold import Hold, Slot
from device_farm.sim.phone import VirtualPhone
from device_farm.store.devices import Registration
from device_farm.store.sightings import Sightings
from device_farm.yaml_files import suggest
from flywheel.collecting.detection import detector_of
from flywheel.devices.alarm import raise_alarm
from flywheel.devices.farm_settings import FarmSettings
from flywheel.devices.roster import keeping_up, roster_of, slot_of
from flywheel.progress import Progress
from flywheel.workspace import Workspace

NONE_REGISTERED = "No phone is registered; add one with `flywheel devices add --all`"

_HOSTS_AWAY = (
    "This machine has no phones, and needs a host that lends some; run `flywheel cluster join` on it"
)
_MOST_AT_ONCE = 64

Item = TypeVar("Item")
Result = TypeVar("Result")


def list_devices(
    workspace: Workspace, names: Sequence[str] = (), *, tags: Sequence[str] = ()
) -> list[Registration]:
    """The phones with one of these addresses, hardware ids or tags; given none, every phone."""
    phones = workspace.devices.all()
    if not names and not tags:
        return phones
    in_use = sorted({tag for phone in phones for tag in phone.tags})
    if unknown := [tag for tag in tags if tag not in in_use]:
        raise InputError(f"No phone has the tag {unknown[0]!r}; {suggest(unknown[0], in_use)}")
    named = [_named(phones, name) for name in names]
    return [phone for phone in phones if phone in named or set(phone.tags) & set(tags)]


def matching(phones: Sequence[Registration], name: str) -> list[Registration]:
    name = tidy(name)
    return [p for p in phones if p.name == name] or [
        p for p in phones if name in (p.address, p.info.hardware_id)
    ]


def _named(phones: Sequence[Registration], name: str) -> Registration:
    found = matching(phones, name)
    if len(found) > 1:
        raise InputError(f"{name} is on several adb servers; say {' or '.join(p.name for p in found)}")
    if not found:
        cure = suggest(name, [p.name for p in phones]) if phones else "`flywheel devices add` registers it"
        raise InputError(f"{name} is not registered; {cure}")
    return found[0]


def slots(workspace: Workspace, settings: FarmSettings) -> list[Slot]:
    """The phones of this machine that a command could work on now."""
    if is_virtual(workspace, settings):
        names = [f"virtual-{number}" for number in range(settings.virtual)]
        return [Slot(name, partial(VirtualPhone, name), private=True) for name in names]
    if not workspace.devices.all():
        away = Sightings(workspace.database).any_lent()
        raise InputError(_HOSTS_AWAY if away else NONE_REGISTERED)
    if working := [phone for phone in list_devices(workspace, tags=settings.tags) if not phone.paused]:
        return [slot_of(phone) for phone in working]
    raise InputError("Every phone that could do this is paused; see `flywheel devices resume`")


def is_virtual(workspace: Workspace, settings: FarmSettings) -> bool:
    if settings.devices != "auto":
        return settings.devices == "virtual"
    return not (settings.tags or settings.cluster or workspace.has_phones())


def require_phones(workspace: Workspace, settings: FarmSettings) -> None:
    """Raises InputError if there are none to work on, sooner than the farm could say so."""
    if not (is_virtual(workspace, settings) or hosts_have_joined(settings.cluster)):
        slots(workspace, settings)


@contextmanager
def farm_of(workspace: Workspace, settings: FarmSettings, *, lends: bool = False) -> Iterator[Farm]:
    """Join the farm with the workspace's phones, and follow what `flywheel devices` does to them."""
    virtual = is_virtual(workspace, settings)
    if not lends:
        require_phones(workspace, settings)
    with (
        open_farm(
            slots(workspace, settings) if virtual else roster_of(workspace),
            detector_of(workspace),
            screenshots=settings.screenshots,
            rules=settings.rules,
            cluster=settings.cluster,
            title=_title(),
            tags=() if virtual else settings.tags,
            lends=lends,
            alarm=partial(raise_alarm, settings.alarm) if settings.alarm else None,
            notes=workspace.folder / "begun",
        ) as farm,
        nullcontext() if virtual else keeping_up(workspace.folder, farm),
    ):
        yield farm


def lend(workspace: Workspace, address: str) -> None:
    """Offer the workspace's phones to a cluster until interrupted. Episodes under way are then finished."""
    settings = workspace.config().farm.model_copy(update={"devices": "registered", "cluster": address})
    with suppress(KeyboardInterrupt), farm_of(workspace, settings, lends=True) as farm:
        while True:
            farm.statuses(brief=True)  # It raises once the cluster is lost.
            time.sleep(2)


def _title() -> str:
    """Without its settings, which may hold what others should not see."""
    words = takewhile(lambda word: word.replace("-", "").isalpha() and word[0] != "-", sys.argv[1:3])
    return " ".join(words) or Path(sys.argv[0]).name


@contextmanager
def holding(slot: Slot) -> Iterator[Hold]:
    hold = Hold(slot)
    try:
        yield hold
    finally:
        hold.release()


def holding_unknown(route: Route) -> AbstractContextManager[Hold]:
    """Hold whatever phone is at an address. Plain adb only reads, so nothing is put on it beforehand."""
    plain = replace(route, driver="adb") if route.platform == "android" else route
    return holding(Slot(route.name, plain.connect))


def connected(route: Route) -> AbstractContextManager[Device]:
    """For a phone that is already held."""
    return closing(route.connect())


def on_each(
    items: Sequence[Item], work: Callable[[Item], Result], name: str, progress: Progress
) -> Iterator[tuple[Item, Result | DeviceError | InputError]]:
    """Work on many phones at once, and give each result as it comes. A phone's error is its result."""
    threads = ThreadPoolExecutor(_MOST_AT_ONCE)
    try:
        futures = {threads.submit(work, item): item for item in items}
        progress(name, 0, len(items))
        for done, future in enumerate(as_completed(futures), 1):
            error = future.exception()
            yield futures[future], error if isinstance(error, DeviceError | InputError) else future.result()
            progress(name, done, len(items))
    finally:
        threads.shutdown(cancel_futures=True)
