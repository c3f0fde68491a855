"""Keeps the farm and a workspace in step: phones and pauses go one way, and the phones' states the other."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from device_farm.drivers.registered import RegisteredPhone
from device_farm.episodes.fit import Labels
from device_farm.errors import DeviceError, StoreError
from device_farm.fleet.farm import Farm
from device_farm.fleet.hold import Slot
from device_farm.fleet.messages import Roster
from device_farm.store.devices import Registration
from device_farm.store.sightings import Sightings
from flywheel.workspace import Workspace

EVERY_S = 1.5

log = logging.getLogger(__name__)


def slot_of(phone: Registration) -> Slot:
    id_, labels = phone.info.hardware_id, Labels(phone.tags, phone.declared_accounts, phone.max_risk)
    connect = partial(RegisteredPhone, phone.route, id_)
    return Slot(phone.name, connect, False, id_, phone.info, labels, phone.route.glance)


def roster_of(workspace: Workspace) -> Roster:
    phones, sightings = workspace.devices.all(), Sightings(workspace.database).all()
    paused = {phone.info.hardware_id for phone in phones if phone.paused}
    return Roster(
        tuple(map(slot_of, phones)),
        frozenset(paused | {id_ for id_, sighting in sightings.items() if sighting.paused}),
        {id_: sighting.memory for id_, sighting in sightings.items()},
    )


@contextmanager
def keeping_up(folder: Path, farm: Farm) -> Iterator[None]:
    """On a thread, with its own connection to the workspace."""
    ended = threading.Event()

    def keep_up() -> None:
        with Workspace(folder) as workspace:
            sightings, live = Sightings(workspace.database), True
            while live:
                live = not ended.wait(EVERY_S)
                try:
                    sightings.add(farm.statuses(brief=True), live=live)
                    farm.enrol(roster_of(workspace))
                except (DeviceError, StoreError) as error:  # The command meets these too, and reports them.
                    log.debug("%s", error)

    thread = threading.Thread(target=keep_up, name="roster", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
