"""Mends a map around an edge that has broken. Where it is in any doubt, it changes nothing."""

import logging
import time
from dataclasses import replace
from typing import NamedTuple

from device_farm.device import Device
from flywheel.maps.crawl.phone import Phone
from flywheel.maps.crawl.run import DEFAULT_LIMITS, CrawlLimits, crawl
from flywheel.maps.records import AppMap, MapScreen
from flywheel.maps.replay.edits import is_whole, rejoined, resurveyed
from flywheel.maps.replay.navigator import Broken, Navigator
from flywheel.maps.replay.run import replay, restart
from flywheel.maps.ways import Edge, Goal, first_ways

MINUTES = 1
"""Spent looking for a screen that has moved. Beyond that, it is work for a crawl."""
_CURE = "if the app has changed, run `flywheel map crawl --fresh`"

log = logging.getLogger(__name__)


class Repair(NamedTuple):
    said: str
    app_map: AppMap | None = None
    """None if the map is left as it was."""
    still_broken: Broken | None = None


class _Hindered(Exception):
    pass


def repair_edge(device: Device, navigator: Navigator, edge: Edge) -> Repair:
    """The edge must break again after a restart, since what broke it may have been passing."""
    old = navigator.app_map
    log.info("Trying %s again from a fresh start", edge)
    restart(device, old.package)
    trip = replay(device, navigator, Goal(edge.to), through=edge)
    fault = next((found for found in trip.broken if found.edge == edge and found.stale), None)
    try:
        if fault:
            return _mend(device, navigator, edge, fault)
        why = f"could not be tried again ({trip.stopped})" if trip.stopped else "worked the second time"
    except _Hindered as hindrance:
        why = f"could not be looked into ({hindrance})"
    return Repair(f"{edge} {why}, so the map is left as it was")


def _mend(device: Device, navigator: Navigator, edge: Edge, fault: Broken) -> Repair:
    old = new = navigator.app_map
    deadline, looked, whole = time.monotonic() + MINUTES * 60, set[str](), False
    while (left := deadline - time.monotonic()) > 0 and (id_ := _next_to_survey(old, new, edge, looked)):
        log.info("Looking for %s on %s", edge.to, id_)
        looked.add(id_)
        if (seen := _survey(device, replace(navigator, app_map=new), id_)) is None:
            if id_ == edge.source:
                raise _Hindered(f"{id_} was not reached again")
            continue
        whole = whole or (id_ == edge.source and is_whole(old.by_id[id_], seen, edge))
        new = resurveyed(new, id_, seen, edge)
        if any(element.untried for element in new.by_id[id_].elements):
            # One tap deep, so that it ends as soon as the screen is found.
            depth, screens = len(first_ways(new)[id_]) + 1, len(new.screens) + DEFAULT_LIMITS.screens
            limits = CrawlLimits(screens=screens, depth=depth, minutes=left / 60)
            new = crawl([device], old.app, old.package, limits, new, only={id_}, detector=navigator.detector)
        new = rejoined(old, new, edge)
        if (way := first_ways(new).get(edge.to)) is not None:
            taps = " > ".join(repr(step.label) for step in way) or "opening the app"
            return Repair(f"{edge.to} is now reached by {taps}", new)
    # A server that is down can make a row lead elsewhere, or a page lack most of its rows.
    if whole and fault.kind in ("missing", "changed"):
        return Repair(f"{edge} is taken out, and no other way to {edge.to} was found; {_CURE}", new)
    return Repair(f"No other way to {edge.to} was found, so the map is left as it was; {_CURE}", None, fault)


def _next_to_survey(old: AppMap, app_map: AppMap, edge: Edge, looked: set[str]) -> str | None:
    """The edge's own screen; then the others, the nearest to it first, and the new before the old."""
    ways = first_ways(app_map)
    own = set(ways.get(edge.source, ()))
    left = (id_ for id_ in ways if id_ not in looked and not app_map.by_id[id_].anomaly)
    return min(
        left, key=lambda id_: (len(own.symmetric_difference(ways[id_])), id_ in old.by_id), default=None
    )


def _survey(device: Device, navigator: Navigator, id_: str) -> MapScreen | None:
    """From a restart, which shows each list from its top. None if the screen cannot be reached."""
    app_map = navigator.app_map
    restart(device, app_map.package)
    if stopped := replay(device, navigator, Goal(id_)).stopped:
        if stopped.anomaly:
            raise _Hindered(stopped)
        return None
    phone = Phone(device, app_map.package, navigator.detector, app_map.avoid, DEFAULT_LIMITS.scrolls)
    phone.screen = device.observe(screenshot=False)
    seen = phone.survey()
    if phone.finding or phone.is_outside:
        raise _Hindered(phone.finding.cause if phone.finding else "the app closed")
    return seen
