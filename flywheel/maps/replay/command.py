"""`flywheel map go`: takes a phone to a screen, and mends the map where the app has changed."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from device_farm.device import Device
from device_farm.episodes.chores import require_awake
from device_farm.errors import InputError
from device_farm.fleet.hold import Slot, is_held
from device_farm.yaml_files import suggest
from flywheel.collecting.detection import detector_of
from flywheel.devices.phones import holding, list_devices, slots
from flywheel.devices.roster import slot_of
from flywheel.maps.files import MapFile, is_foreign, map_path, maps_of, only_map
from flywheel.maps.records import AppMap
from flywheel.maps.replay.navigator import Broken, Navigator
from flywheel.maps.replay.repair import repair_edge
from flywheel.maps.replay.run import replay
from flywheel.maps.screens.caution import why_unread
from flywheel.maps.ways import Edge, Goal, first_ways, links
from flywheel.workspace import Workspace

_MOST_REPAIRS = 3
_MOST_LISTED = 20

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Journey:
    app: str
    screen: str
    device: str
    arrived: bool = False
    steps: tuple[str, ...] = ()
    """Of the last trip, which follows any repair."""
    broken: tuple[Broken, ...] = ()
    """The edges that could not be taken."""
    stopped: Broken | None = None
    """Why it did not arrive."""
    repairs: tuple[str, ...] = ()
    saved: Path | None = None
    """The file of the repaired map."""
    seconds: float = 0.0


def go_to_screen(
    workspace: Workspace,
    app: str | Path,
    screen: str,
    *,
    via: Sequence[str] = (),
    device: str | None = None,
    repair: bool = True,
    allow: Sequence[str] = (),
) -> Journey:
    """On that phone; else on the first free one that has the app. A phone's fault raises DeviceError."""
    maps = maps_of(workspace, app)
    slot = _slot(workspace, [*maps.values()], device)
    path, app_map = only_map(maps, app, slot.info.platform if slot.info else "android")
    goal = goal_named(app_map, screen, via)
    with holding(slot) as hold:
        # An iPhone lists only Apple's own apps, and those that it was registered with.
        if hold.info.platform != "ios" and hold.info.apps and app_map.package not in hold.info.apps:
            raise InputError(f"{slot.name} does not have {app_map.package}; install it, or name a --device")
        hold.clear_up()
        require_awake(hold.device.health())
        navigator = Navigator(app_map, detector_of(workspace), allow=tuple(allow))
        journey = Journey(app_map.app, goal.screen, slot.name)
        unread = why_unread(hold.info.locale)
        save = partial(_save, workspace, path) if repair and not unread else None
        journey = travel(hold.device, navigator, goal, journey, save)
    if repair and unread and any(found.stale for found in journey.broken):
        log.warning("No repair is tried, since %s %s.", slot.name, unread)
    return journey


def travel(
    device: Device,
    navigator: Navigator,
    goal: Goal,
    journey: Journey,
    save: Callable[[AppMap, AppMap], Path | None] | None,
) -> Journey:
    """Without `save`, which gets the map before and after a repair, it makes one trip and repairs nothing."""
    began, looked_into = time.monotonic(), set[Edge | None]()
    shut: list[Broken] = []
    while True:
        trip = replay(device, navigator, goal, broken=shut)
        broken = tuple({found.edge: found for found in (*journey.broken, *trip.broken)}.values())
        journey = replace(
            journey, arrived=not trip.stopped, steps=trip.steps, broken=broken, stopped=trip.stopped
        )
        edge = next(
            (found.edge for found in trip.broken if found.stale and found.edge not in looked_into), None
        )
        # A restart would be a way round a wall.
        walled = trip.stopped is not None and trip.stopped.anomaly is not None
        if save is None or edge is None or walled or len(looked_into) >= _MOST_REPAIRS:
            return replace(journey, seconds=time.monotonic() - began)
        looked_into.add(edge)
        done = repair_edge(device, navigator, edge)
        journey = replace(journey, repairs=(*journey.repairs, done.said))
        shut += [found for found in trip.broken if found.kind == "acts"]
        shut += [done.still_broken] if done.still_broken else []
        if done.app_map:
            journey = replace(journey, saved=save(navigator.app_map, done.app_map))
            navigator = replace(navigator, app_map=done.app_map)


def _save(workspace: Workspace, path: Path, old: AppMap, new: AppMap) -> Path | None:
    """PhoneCLI's file stays its own, and the repaired map becomes the workspace's."""
    file = MapFile(map_path(workspace, old.package, old.platform) if is_foreign(path) else path)
    if file.path != path and file.app_map not in (None, old):
        log.warning("The repair is not saved, as %s is PhoneCLI's and %s is another map.", path, file.path)
        return None
    file.app_map = old
    file.save(new)
    return file.path


def goal_named(app_map: AppMap, name: str, via: Sequence[str] = ()) -> Goal:
    """By its id, its title or an alias; else by the label, or an alias, of a row that leads to it."""
    goals = [(screen, Goal(screen.id, tuple(via))) for screen in app_map.screens]
    rows = [
        (row, Goal(edge.to, tuple(via) if row.fixed or row.label in via else (*via, row.label)))
        for screen in app_map.screens
        for edge, row in links(app_map, screen)
    ]
    ranks = [
        [(screen.id, goal) for screen, goal in goals],
        [(said, goal) for screen, goal in goals for said in (screen.title, *screen.aliases) if said],
        [(row.label, goal) for row, goal in rows],
        [(alias, goal) for row, goal in rows for alias in row.aliases],
    ]
    if name in app_map.by_id:
        return Goal(name, tuple(via))
    wanted, ways = " ".join(name.casefold().split()), first_ways(app_map)
    for names in ranks:
        found = list(
            dict.fromkeys(goal for said, goal in names if " ".join(said.casefold().split()) == wanted)
        )
        found = [goal for goal in found if goal.screen in ways] or found
        if len(found) > 1:
            ids = ", ".join(goal.screen for goal in found[:_MOST_LISTED])
            raise InputError(f"{name!r} names {len(found)} screens of {app_map.app}; give one's id: {ids}")
        if found:
            return found[0]
    cure = suggest(name, list(dict.fromkeys(said for names in ranks for said, _ in names)))
    near = f"{cure} " if cure.endswith("?") else ""
    raise InputError(f"{app_map.app} has no screen {name!r}; {near}`flywheel map show` lists them")


def _slot(workspace: Workspace, maps: Sequence[AppMap], device: str | None) -> Slot:
    if device:
        phones = [slot_of(phone) for phone in list_devices(workspace, [device])]
    else:
        phones = slots(workspace, workspace.config().farm)

    def unfit(slot: Slot) -> tuple[bool, bool, bool]:
        own = [m for m in maps if m.platform == (slot.info.platform if slot.info else "android")]
        lacks = slot.info is not None and not any(m.package in slot.info.apps for m in own)
        return not own, lacks, not slot.private and is_held(slot.id)

    if unfit(best := min(phones, key=unfit))[0]:
        which = f"{device} is not such a phone" if device else "no such phone is registered"
        raise InputError(f"The map of {maps[0].app} is for {maps[0].platform}, and {which}")
    return best
