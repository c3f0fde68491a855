"""The registered phones, and which of them a command works on."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import TypeVar

from anomaly_taxonomy.detect.watcher import Detector
from device_farm.device import Device
from device_farm.drivers.connect import Route, tidy
from device_farm.drivers.registered import RegisteredPhone
from device_farm.errors import DeviceError, InputError
from device_farm.fleet.farm import Farm, open_farm
from device_farm.fleet.hold import Hold, Slot
from device_farm.sim.phone import VirtualPhone
from device_farm.store.devices import Registration
from device_farm.yaml_files import suggest
from flywheel.config import FarmSettings
from flywheel.progress import Progress
from flywheel.workspace import Workspace

NONE_REGISTERED = "No phone is registered; add one with `flywheel devices add --all`"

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


def remove_device(workspace: Workspace, name: str) -> Registration:
    """Forget a phone. Its episodes stay."""
    [phone] = list_devices(workspace, [name])
    workspace.devices.remove(phone.info.hardware_id)
    return phone


def pause_devices(
    workspace: Workspace, names: Sequence[str] = (), *, tags: Sequence[str] = ()
) -> list[Registration]:
    """Commands started from now on give these phones no episodes."""
    return _set_paused(workspace, list_devices(workspace, names, tags=tags), True)


def resume_devices(
    workspace: Workspace, names: Sequence[str] = (), *, tags: Sequence[str] = ()
) -> list[Registration]:
    return _set_paused(workspace, list_devices(workspace, names, tags=tags), False)


def _set_paused(workspace: Workspace, phones: list[Registration], paused: bool) -> list[Registration]:
    for phone in phones:
        workspace.devices.update(phone.info.hardware_id, paused=paused)
    return [replace(phone, paused=paused) for phone in phones]


def slot_of(phone: Registration) -> Slot:
    connect = partial(RegisteredPhone, phone.route, phone.info.hardware_id, phone.declared_accounts)
    return Slot(phone.name, connect, hardware_id=phone.info.hardware_id)


def slots(workspace: Workspace, settings: FarmSettings) -> list[Slot]:
    registered = workspace.devices.all()
    if settings.devices == "virtual" or (settings.devices == "auto" and not registered and not settings.tags):
        names = [f"virtual-{number}" for number in range(settings.virtual)]
        return [Slot(name, partial(VirtualPhone, name), private=True) for name in names]
    if not registered:
        raise InputError(NONE_REGISTERED)
    if working := [phone for phone in list_devices(workspace, tags=settings.tags) if not phone.paused]:
        return [slot_of(phone) for phone in working]
    raise InputError("Every phone that could do this is paused; see `flywheel devices resume`")


@contextmanager
def farm_of(workspace: Workspace, settings: FarmSettings) -> Iterator[Farm]:
    with open_farm(slots(workspace, settings), Detector(), screenshots=settings.screenshots) as farm:
        yield farm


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
