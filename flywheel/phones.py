"""Registers phones, and chooses the ones that a command works on."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from anomaly_taxonomy.detect.watcher import Detector
from device_farm.drivers.android import AndroidPhone
from device_farm.errors import InputError
from device_farm.fleet.farm import Farm, open_farm
from device_farm.fleet.hold import Slot
from device_farm.sim.phone import VirtualPhone
from device_farm.store.devices import Registration
from device_farm.yaml_files import suggest
from flywheel.config import FarmSettings
from flywheel.workspace import Workspace


def add_device(workspace: Workspace, address: str) -> Registration:
    """Register an Android phone by its adb serial or HOST:PORT. Raises DeviceError if it does not answer."""
    registration = Registration(address, AndroidPhone(address).info())
    workspace.devices.add(registration)
    return registration


def list_devices(workspace: Workspace) -> list[Registration]:
    return workspace.devices.all()


def remove_device(workspace: Workspace, name: str) -> None:
    if not workspace.devices.remove(name):
        raise InputError(
            f"{name} is not registered; {suggest(name, [r.address for r in workspace.devices.all()])}"
        )


def slots(workspace: Workspace, settings: FarmSettings) -> list[Slot]:
    registered = workspace.devices.all()
    if settings.devices == "virtual" or (settings.devices == "auto" and not registered):
        names = [f"virtual-{number}" for number in range(settings.virtual)]
        return [Slot(name, partial(VirtualPhone, name), private=True) for name in names]
    if not registered:
        raise InputError("No phone is registered; add one with `flywheel devices add SERIAL`")
    return [Slot(phone.address, partial(AndroidPhone, phone.address)) for phone in registered]


@contextmanager
def farm_of(workspace: Workspace, settings: FarmSettings) -> Iterator[Farm]:
    with open_farm(slots(workspace, settings), Detector(), screenshots=settings.screenshots) as farm:
        yield farm
