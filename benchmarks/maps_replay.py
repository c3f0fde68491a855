"""Replay by label beside blind coordinates, through the real adb server, on phones that answer at once.

Each virtual app is mapped at 1080×2400, in this process. A trial starts on a random screen of it, or on the
launcher, and names another at random; it lands if the phone's own state then has that page on top. In the
`changed` condition the phone is 720×1280, every page's rows and every list are shuffled anew for each trial,
and an obstacle of any kind and wording comes up after a random number of inputs.

Blind replay is PhoneCLI's: stop the app, open it, and send the recorded swipes and taps, each with its wait.
It is given more than PhoneCLI has: its points are scaled to the screen, its waits pass for the phone without
being slept, and the right page counts even under a pop-up.
"""

import random
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import Any, NamedTuple

import adbutils

from anomaly_taxonomy.taxonomy import causes
from benchmarks.maps_truth import data_of, page_of
from device_farm.actions import Action
from device_farm.drivers.android import AndroidPhone
from device_farm.sim import interruptions
from device_farm.sim.catalogue import LAUNCHER, apps
from device_farm.sim.phone import VirtualPhone
from device_farm.sim.private_adb import private_adb_server, spare_ports
from device_farm.sim.serve import serve_phones
from device_farm.sim.state import State
from device_farm.sim.timing import PROFILES
from flywheel.maps.crawl.run import crawl
from flywheel.maps.files import read_map, write_map
from flywheel.maps.records import AppMap
from flywheel.maps.replay.navigator import Navigator
from flywheel.maps.replay.run import replay
from flywheel.maps.ways import Edge, Goal, first_ways

SIZES = {"same": (1080, 2400), "changed": (720, 1280)}
_SWIPE = Action("swipe", 0.5, 0.7, 0.5, 0.2)
_WAITS_S = {"stop": 0.5, "open_app": 3.0, "swipe": 0.5, "tap": 1.5}
"""PhoneCLI's, on Android."""


@dataclass(frozen=True)
class Place:
    """A map's screen, as a walk that knows nothing of recognising screens found it."""

    app_map: AppMap
    id: str
    page: tuple[str, str]
    state: State
    macro: tuple[Action, ...]


class Outcome(NamedTuple):
    landed: bool
    claimed: bool
    changed_data: bool
    met_pop_up: bool
    seconds: float


def measure(folder: Path, short: bool, seeds: Sequence[int]) -> dict[str, Any]:
    places = [place for package in apps() if package != LAUNCHER for place in _places(package, folder)]
    trials = 30 if short else 100
    figures: dict[str, Any] = {
        "apps": len({place.app_map.package for place in places}),
        "screens": len(places),
    }
    with private_adb_server(adbutils.adb_path()) as port:
        for condition, size in SIZES.items():
            with _served(size, port) as (virtual, phone):
                if condition == "same":
                    figures["three_taps"] = _three_taps(virtual, phone, places, trials // 2)
                figures[condition] = {}
                for name, way in {"by_label": _by_label, "blind": _blind}.items():
                    print(f"{condition}: {name}", file=sys.stderr)
                    outcomes = [
                        _trial(
                            virtual, phone, places, way, random.Random(f"{seed} {n}"), condition == "changed"
                        )
                        for seed in (seeds[:1] if short else seeds)
                        for n in range(trials)
                    ]
                    figures[condition][name] = _summary(outcomes)
    return figures


def _places(package: str, folder: Path) -> Iterator[Place]:
    write_map(path := folder / f"{package}.yaml", crawl([VirtualPhone()], apps()[package].name, package))
    app_map = read_map(path)
    for id_, way in first_ways(app_map).items():
        if not app_map.by_id[id_].anomaly:
            phone = VirtualPhone()
            macro = tuple(_record(phone, package, way))
            yield Place(app_map, id_, _page(phone), phone.snapshot(), macro)


def _record(phone: VirtualPhone, package: str, way: Sequence[Edge]) -> Iterator[Action]:
    phone.act(action := Action("open_app", app=package))
    yield action
    for edge in way:
        while (row := (screen := phone.observe(screenshot=False)).named(str(edge.label))) is None:
            phone.act(_SWIPE)
            if phone.observe(screenshot=False) == screen:
                raise RuntimeError(f"The map's {edge} is not in the app")
            yield _SWIPE
        phone.act(action := screen.touch(row).action)
        yield action


def _page(phone: VirtualPhone) -> tuple[str, str]:
    return phone.system.state["foreground"], page_of(phone)


@contextmanager
def _served(size: tuple[int, int], port: int) -> Iterator[tuple[VirtualPhone, AndroidPhone]]:
    virtual = VirtualPhone("SIM0", size, real_time=True, profile=PROFILES["instant"])
    with (
        serve_phones([virtual], spare_ports()) as [address],
        closing(AndroidPhone(address, adb_server=f"127.0.0.1:{port}")) as phone,
    ):
        phone.observe(screenshot=False)
        yield virtual, phone


def _three_taps(
    virtual: VirtualPhone, phone: AndroidPhone, places: Sequence[Place], count: int
) -> dict[str, Any]:
    """From the app's first screen, with the phone connected. The CPU's time includes the virtual phone's."""
    deep = [place for place in places if [action.kind for action in place.macro[1:]] == ["tap"] * 3]
    seconds, cpu = [], time.process_time()
    for goal in (deep * count)[:count]:
        virtual.restore(next(place for place in places if place.app_map is goal.app_map).state)
        began = time.perf_counter()
        trip = replay(phone, Navigator(goal.app_map), Goal(goal.id))
        seconds.append(time.perf_counter() - began)
        if len(trip.steps) != 3 or _page(virtual) != goal.page:
            raise RuntimeError(f"The way to {goal.id} was {trip}")
    return {
        "trials": count,
        "median_s": median(seconds),
        "p95_s": quantiles(seconds, n=20, method="inclusive")[-1],
        "cpu_s": (time.process_time() - cpu) / count,
        "blind_waits_s": _WAITS_S["stop"] + sum(_WAITS_S[action.kind] for action in deep[0].macro),
    }


def _trial(
    virtual: VirtualPhone,
    phone: AndroidPhone,
    places: Sequence[Place],
    way: Callable[[VirtualPhone, AndroidPhone, Place], bool],
    chance: random.Random,
    changed: bool,
) -> Outcome:
    goal = chance.choice(places)
    starts = [place.state for place in places if place.app_map is goal.app_map and place.page != goal.page]
    virtual.restore(chance.choice([VirtualPhone().snapshot(), *starts]))
    state, app = virtual.system.state, apps()[goal.app_map.package]
    try:
        if changed:
            _change(virtual, goal, chance)
        before, began = data_of(virtual), time.perf_counter()
        claimed = way(virtual, phone, goal)
        seconds, landed = time.perf_counter() - began, _page(virtual) == goal.page
    finally:
        apps()[app.package] = app
    met = any(interruption["stage"] != "armed" for interruption in state["interruptions"])
    return Outcome(landed and claimed, claimed, data_of(virtual) != before, met, seconds)


def _change(virtual: VirtualPhone, goal: Place, chance: random.Random) -> None:
    """The app is changed for the whole process, until the trial puts it back."""
    state, app = virtual.system.state, apps()[goal.app_map.package]
    pages = {}
    for name, page in app.pages.items():
        rows = [widget.model_copy(update={"sort": None}) for widget in page.body]
        pages[name] = page.model_copy(update={"body": tuple(chance.sample(rows, len(rows)))})
    apps()[app.package] = app.model_copy(update={"pages": pages})
    for table in app.tables.values():
        chance.shuffle(state["tables"][table.uri])
    cause = chance.choice([name for name, found in causes().items() if found.family == "obstacle"])
    variant = chance.choice([*interruptions.variants()[cause]])
    interruptions.arm(state, cause, variant, chance.randrange(len(goal.macro)), lasting=False)
    virtual.system.changed()


def _by_label(virtual: VirtualPhone, phone: AndroidPhone, goal: Place) -> bool:
    return replay(phone, Navigator(goal.app_map), Goal(goal.id)).stopped is None


def _blind(virtual: VirtualPhone, phone: AndroidPhone, goal: Place) -> bool:
    phone.stop_app(goal.app_map.package)
    for action in goal.macro:
        phone.act(action)
        for interruption in virtual.system.state["interruptions"]:
            interruption["shown_at"] -= _WAITS_S[action.kind]
    return True


def _summary(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    return {
        "trials": len(outcomes),
        "landed": fmean(o.landed for o in outcomes),
        "elsewhere_unawares": fmean(o.claimed and not o.landed for o in outcomes),
        "changed_data": fmean(o.changed_data for o in outcomes),
        "met_a_pop_up": fmean(o.met_pop_up for o in outcomes),
        "median_s": median(o.seconds for o in outcomes),
    }
