"""Crawls every virtual app through the real adb server, and holds each map against what the app really is."""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import adbutils

from benchmarks.maps_truth import data_of, pages_of, reach
from device_farm.sim.catalogue import LAUNCHER, apps, tables
from device_farm.sim.phone import VirtualPhone, diff
from device_farm.sim.private_adb import private_adb_server, spare_ports
from device_farm.sim.serve import serve_phones
from device_farm.sim.state import insert
from flywheel.devices.register import add_devices
from flywheel.maps.crawl.command import crawl_app
from flywheel.maps.records import AppMap
from flywheel.workspace import Workspace

PHONES = 2
_NAMES = [f"{first} {last}" for first in ("Ada", "Bo", "Cy", "Di") for last in ("Hale", "Ito", "Roy", "Wu")]
_USED = {
    "content://com.android.contacts/contacts": [{"display_name": name, "city": "Oslo"} for name in _NAMES],
    "content://sms": [{"address": name, "body": f"Hello from {name}"} for name in _NAMES[:5]],
    "content://com.android.calendar/events": [{"title": "Choir", "day": "Friday", "time": "18:00"}],
    "content://com.android.deskclock/alarms": [{"time": "6:15", "label": "Run"}],
    "content://com.android.deskclock/timers": [{"minutes": "4", "label": "Tea"}],
    "content://com.example.notes/notes": [{"title": "Ideas"}, {"title": "Packing", "body": "Boots"}],
    "content://media/external/audio/playlists": [{"name": "Morning"}, {"name": "Road trip"}],
    "content://com.android.music/members": [{"playlist": "Morning", "title": "Overture"}],
    "content://com.example.shop/cart": [{"name": "Yoga mat"}, {"name": "Garden hose"}],
}


def used_phone(serial: str = "virtual-0") -> VirtualPhone:
    """With records that a new phone lacks, which open more pages and give a careless tap more to spoil."""
    phone = VirtualPhone(serial, real_time=True)
    for uri in tables():
        for row in _USED.get(uri, ()):
            insert(phone.system.state, uri, row)
    return phone


def score(app_map: AppMap, phone: VirtualPhone) -> dict[str, Any]:
    """`phone` holds the data as they were before the crawl."""
    truth, (pages, wrong_edges) = reach(phone, app_map.package), pages_of(app_map, phone)
    found = set(pages.values())
    return {
        "safely_reachable": len(truth.safe),
        "found": len(found & truth.safe),
        "missed": sorted(truth.safe - found),
        "screens": len(app_map.screens),
        "duplicates": len(app_map.screens) - len(found),
        "wrong_edges": wrong_edges,
        "left_out": truth.left_out,
    }


def measure(folder: Path, short: bool, seeds: Sequence[int]) -> dict[str, Any]:
    """A crawl draws nothing at random, so it takes no seed."""
    packages = [package for package in apps() if package != LAUNCHER]
    states = {"used": used_phone} | (
        {} if short else {"new": lambda serial: VirtualPhone(serial, real_time=True)}
    )
    results: dict[str, dict[str, Any]] = {}
    with private_adb_server(adbutils.adb_path()) as port:
        for state, make in states.items():
            phones, before = [make(f"CRAWL{n}") for n in range(PHONES)], make("before")
            with serve_phones(phones, spare_ports(PHONES)) as addresses, Workspace(folder / state) as space:
                add_devices(space, addresses, adb_server=f"127.0.0.1:{port}")
                for package in packages:
                    print(f"crawling {package} on {state} phones", file=sys.stderr)
                    began = time.monotonic()
                    app_map = crawl_app(space, space.config(), package, fresh=True).app_map
                    took_s = time.monotonic() - began
                    changed = [str(at) for phone in phones for at in diff(data_of(before), data_of(phone))]
                    figures = score(app_map, before) | {"data_changed": changed, "took_s": took_s}
                    results[f"{app_map.app} ({state})"] = figures
    return {
        "phones": PHONES,
        "lowest_share_found": min(r["found"] / r["safely_reachable"] for r in results.values()),
        "highest_share_duplicated": max(r["duplicates"] / r["screens"] for r in results.values()),
        "wrong_edges": sum(len(r["wrong_edges"]) for r in results.values()),
        "crawls_that_changed_data": sum(bool(r["data_changed"]) for r in results.values()),
        "apps": results,
    }
