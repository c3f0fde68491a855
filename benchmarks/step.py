"""The time of one step, an action and the observation after it, through the real adb server.

Each phone goes round four steps at 1080×2400: three taps and one typing. Every observation has a tree and a
screenshot, and counts as unsettled if either differs from the phone's own once its animation has ended.
The fixed waits use the fast path's input and captures, with a sleep in place of settling.
"""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import fmean
from typing import Any, NamedTuple

import adbutils
from scipy.stats import binomtest

from device_farm.actions import Action
from device_farm.drivers import images, settle
from device_farm.drivers.android import AndroidPhone
from device_farm.drivers.uiautomator import JPEG_QUALITY
from device_farm.screen import Screen
from device_farm.sim.draw import encode, windows
from device_farm.sim.phone import VirtualPhone
from device_farm.sim.private_adb import private_adb_server, spare_ports
from device_farm.sim.serve import serve_phones
from device_farm.sim.timing import PROFILES

ROUND = ("New note", "Title", Action("type", text="Buy milk & 2 eggs"), "Navigate up")


class Way(NamedTuple):
    driver: str
    wait_s: float | None
    instant_rounds: int
    """For one phone that answers at once."""
    phones: int
    rounds: int
    """For each of `phones` under the standard profile."""


WAYS = {
    "fast": Way("uiautomator2", None, 20, 6, 20),
    "plain_adb": Way("adb", None, 6, 4, 3),
    "fixed_0.65_s": Way("uiautomator2", 0.65, 1, 8, 3),
    "fixed_2_s": Way("uiautomator2", 2, 1, 16, 1),
}


class Step(NamedTuple):
    kind: str
    seconds: float
    floor_s: float
    unsettled: bool


class FixedWait(settle.Settler):
    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._seconds, self._owed = seconds, False

    def disturb(self, *, expect_change: bool = True) -> None:
        self._owed = True

    def settle(self, look: Callable[[], Screen]) -> Screen:
        time.sleep(self._seconds * self._owed)
        self._owed = False
        return look()


def measure() -> dict[str, Any]:
    with private_adb_server(adbutils.adb_path()) as port:
        results = {name: _measure(name, way, f"127.0.0.1:{port}") for name, way in WAYS.items()}
    return results.pop("fast") | results


def _measure(name: str, way: Way, server: str) -> dict[str, Any]:
    print(f"{name}: a phone that answers at once", file=sys.stderr)
    instant = _steps(way, server, "instant", 1, way.instant_rounds)
    print(f"{name}: {way.phones} phones under the standard profile", file=sys.stderr)
    standard = _steps(way, server, "standard", way.phones, way.rounds)
    mean, floor = fmean(step.seconds for step in standard), fmean(step.floor_s for step in standard)
    unsettled = binomtest(sum(step.unsettled for step in standard), len(standard), alternative="less")
    figures = {
        "tap_s": fmean(step.seconds for step in instant if step.kind == "tap"),
        "type_s": fmean(step.seconds for step in instant if step.kind == "type"),
        "ratio_to_floor": mean / floor,
        "unsettled_share": unsettled.statistic,
        "unsettled_share_upper_95": unsettled.proportion_ci().high,
        "mean_step_s": mean,
        "floor_s": floor,
    }
    counts = {"instant_steps": len(instant), "standard_steps": len(standard)}
    return {key: round(float(value), 4) for key, value in figures.items()} | counts


def _steps(way: Way, server: str, profile: str, count: int, rounds: int) -> list[Step]:
    # A process for each phone and its driver, so that none waits for the interpreter's lock.
    with ProcessPoolExecutor(count, get_context("fork")) as pool:
        first = spare_ports(count)
        walks = [pool.submit(_serve, way, server, profile, rounds, n, first + n) for n in range(count)]
        return [step for walk in walks for step in walk.result()]


def _serve(way: Way, server: str, profile: str, rounds: int, number: int, port: int) -> list[Step]:
    virtual = VirtualPhone(f"SIM{number}", real_time=True, profile=PROFILES[profile])
    with serve_phones([virtual], port) as [address]:
        return _walk(way, server, rounds, address, virtual)


def _walk(way: Way, server: str, rounds: int, address: str, virtual: VirtualPhone) -> list[Step]:
    phone = AndroidPhone(address, driver=way.driver, adb_server=server)
    if way.wait_s is not None:
        phone._settler = FixedWait(way.wait_s)
    virtual.system.launch("com.example.notes")
    timing, steps = virtual.system.display.timing, []
    profile, rest = timing.profile, phone.observe()
    for move in ROUND * rounds:
        action = rest.touch(rest.named(move)).action if isinstance(move, str) else move
        # The pages come round again, and each must be drawn, encoded and decoded as if it were new.
        for cache in (windows._paint, encode, images._decode):
            cache.cache_clear()
        start = time.perf_counter()
        phone.act(action)
        screen = phone.observe()
        seconds = time.perf_counter() - start

        time.sleep(max(0, timing.ends - time.monotonic()))
        scene = virtual.system.scene()
        picture = encode(scene, None if way.driver == "adb" else JPEG_QUALITY, 0, None)
        before, rest = rest, Screen(scene.size, screen.app, scene.elements, picture)
        if rest.looks_like(before):
            raise RuntimeError(f"{move} did not change the screen")
        floor = profile.input_s + timing.ends - timing.starts + profile.tree_s + profile.screenshot_s
        steps.append(Step(action.kind, seconds, floor, screen != rest))
    phone.close()
    return steps
