"""What each phone is doing, and pausing, resuming and removing it. Phones that hosts lend are among them."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from device_farm.drivers.connect import tidy
from device_farm.errors import InputError
from device_farm.fleet.cluster import on_cluster, running_cluster
from device_farm.fleet.farm import farm_statuses
from device_farm.fleet.messages import PhoneStatus, State
from device_farm.store.sightings import Sighting, Sightings
from flywheel.devices.phones import list_devices
from flywheel.devices.roster import EVERY_S, slot_of
from flywheel.workspace import Workspace

_FRESH_S = 4 * EVERY_S
URGENT = ("needs_person", "quarantined", "offline", "hot", "charging")


def device_states(
    workspace: Workspace, names: Sequence[str] = (), *, tags: Sequence[str] = ()
) -> list[PhoneStatus]:
    """Of the phones with one of these addresses, hardware ids or tags; given none, of every phone."""
    sightings = Sightings(workspace.database).all().values()
    # A running command keeps them fresh, but only the farm knows a lent phone's apps.
    if any(map(_is_fresh, sightings)) and not Sightings(workspace.database).any_lent():
        return _chosen(workspace, known_states(workspace), names, tags)
    with following_devices(workspace, names, tags=tags) as states:
        return states()


@contextmanager
def following_devices(
    workspace: Workspace, names: Sequence[str] = (), *, tags: Sequence[str] = ()
) -> Iterator[Callable[[], list[PhoneStatus]]]:
    """Gives a quick `device_states`, for calling again and again."""
    address = workspace.config().farm.cluster
    connect = bool(address or running_cluster())
    with on_cluster(address, shared=True) if connect else nullcontext():
        yield lambda: _chosen(
            workspace, known_states(workspace, farm_statuses() if connect else None), names, tags
        )


def pause_devices(
    workspace: Workspace, names: Sequence[str] = (), *, tags: Sequence[str] = ()
) -> list[PhoneStatus]:
    """They finish their episodes, and get no more."""
    chosen, sightings = device_states(workspace, names, tags=tags), Sightings(workspace.database)
    own = {phone.info.hardware_id for phone in workspace.devices.all()}
    for status in chosen:
        if status.id in own:
            workspace.devices.update(status.id, paused=True)
        else:
            sightings.add([status], live=False)
            sightings.pause(status.id)
    return [status if status.state == "busy" else replace(status, state="paused") for status in chosen]


def resume_devices(
    workspace: Workspace, names: Sequence[str] = (), *, tags: Sequence[str] = ()
) -> list[PhoneStatus]:
    """End their pauses, cool-downs and waits for a person, and release the brakes."""
    chosen, sightings = device_states(workspace, names, tags=tags), Sightings(workspace.database)
    for status in chosen:
        workspace.devices.update(status.id, paused=False)
        sightings.resume(status.id)
    known = sightings.all()
    return [_as_told(status, known[status.id], paused=False) for status in chosen]


def remove_devices(workspace: Workspace, names: Sequence[str] = (), *, tags: Sequence[str] = ()) -> list[str]:
    """Forget these phones, and give their names. Their episodes stay. A lent one will be seen again."""
    if not names and not tags:
        raise InputError("Say which phones: DEVICE, or --tag TAG")
    chosen = _chosen(workspace, known_states(workspace), names, tags)
    for status in chosen:
        workspace.devices.remove(status.id)
        Sightings(workspace.database).remove(status.id)
    return [status.name for status in chosen]


def by_urgency(statuses: Iterable[PhoneStatus]) -> list[PhoneStatus]:
    """Those that need someone first. Busy and idle ones keep their places, as they change all the time."""
    ranks = {state: rank for rank, state in enumerate(URGENT)}
    return sorted(
        statuses, key=lambda s: (0 if s.in_hand else ranks.get(s.state, len(ranks)), s.machine, s.name)
    )


def _is_fresh(sighting: Sighting) -> bool:
    return time.time() - sighting.seen_at < _FRESH_S


def known_states(workspace: Workspace, live: list[PhoneStatus] | None = None) -> list[PhoneStatus]:
    """`live` is what the farm says now, if it was asked."""
    phones, sightings = workspace.devices.all(), Sightings(workspace.database).all()
    own = {slot.id: slot for slot in map(slot_of, phones)}
    paused = {phone.info.hardware_id for phone in phones if phone.paused}
    states = {
        id_: PhoneStatus(id_, slot.name, "", slot.info, slot.labels, "idle") for id_, slot in own.items()
    }
    for id_, sighting in sightings.items():
        if (status := sighting.status) and (id_ in own or status.lent):
            at_rest: State = "idle" if id_ in own else "offline"
            states[id_] = (
                status
                if _is_fresh(sighting)
                else replace(status, state=at_rest, reason="", holder="", in_hand=False)
            )
    states |= {
        status.id: status
        for status in live or ()
        if status.lent or (status.id in own and status.state != "offline")
    }
    for id_, status in states.items():
        sighting = sightings.get(id_) or Sighting(status, 0, False, 0)
        status = _as_told(status, sighting, paused=id_ in paused or sighting.paused)
        states[id_] = replace(status, name=own[id_].name, labels=own[id_].labels) if id_ in own else status
    return list(states.values())


def _as_told(status: PhoneStatus, sighting: Sighting, *, paused: bool) -> PhoneStatus:
    """With what the user has said, which the farm may not have heard yet."""
    memory = replace(sighting, status=status).memory
    state, reason = status.state, status.reason
    if state != "busy":
        if paused:
            state, reason = "paused", ""
        elif memory.waits_for:
            state, reason = "needs_person", memory.waits_for
        elif memory is not status.memory and (state == "paused" or status.memory.waits_for):
            state, reason = "idle", ""
    return replace(status, state=state, reason=reason, memory=memory)


def _chosen(
    workspace: Workspace, states: list[PhoneStatus], names: Sequence[str], tags: Sequence[str]
) -> list[PhoneStatus]:
    if not names and not tags:
        return states
    lent = [status for status in states if status.lent]
    other_names = [name for name in names if not any(tidy(name) in (s.name, s.id) for s in lent)]
    other_tags = [tag for tag in tags if not any(tag in s.labels.tags for s in lent)]
    # It also says what is wrong with a name or a tag that no phone has.
    registered = list_devices(workspace, other_names, tags=other_tags) if other_names or other_tags else []
    wanted = {phone.info.hardware_id for phone in registered} | set(map(tidy, names))
    return [
        s for s in states if s.id in wanted or (s.lent and s.name in wanted) or set(tags) & set(s.labels.tags)
    ]
