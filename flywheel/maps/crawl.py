"""Explores an app breadth-first, on several phones at once."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from anomaly_taxonomy.detect.detector import BUNDLED, Detector
from device_farm.device import Device
from device_farm.episodes.guard import is_launcher
from device_farm.errors import DeviceError
from device_farm.yaml_files import Schema
from flywheel.maps.crawl_chart import Chart, Tap
from flywheel.maps.crawl_walker import Walker
from flywheel.maps.recognise import best, describe, marks_of
from flywheel.maps.records import AppMap
from flywheel.progress import Progress, silent

SAVE_EVERY_S = 2.0
_DETOURS = 6
"""How many more moves than there and back a way may take, before the app is started afresh."""

log = logging.getLogger(__name__)


class Limits(Schema):
    screens: PositiveInt = 200
    depth: NonNegativeInt = 8
    """In taps from the app's first screen."""
    minutes: PositiveFloat = 60
    scrolls: NonNegativeInt = 12
    """Down one screen. A list that goes on after that is taken for a feed."""


DEFAULT_LIMITS = Limits()


def crawl(
    devices: Sequence[Device],
    app: str,
    package: str,
    limits: Limits = DEFAULT_LIMITS,
    known: AppMap | None = None,
    *,
    avoid: Sequence[str] = (),
    only: Collection[str] | None = None,
    detector: Detector = BUNDLED,
    save: Callable[[AppMap], object] = lambda _: None,
    progress: Progress = silent,
) -> AppMap:
    """Taps what is `untried` in the known map, and all that it leads to. The caller holds the phones.

    With `only`, the known screens that have other ids, and are not stale, are merely passed through.
    `save` is called as the map grows, and however the crawl ends. Raises DeviceError if every phone is lost.
    """
    info = devices[0].info()
    avoid = tuple(dict.fromkeys((*(known.avoid if known else ()), *avoid)))
    start = AppMap(
        app=app,
        package=package,
        platform=info.platform,
        app_version=info.apps.get(package, ""),
        avoid=avoid,
        screens=known.screens if known else (),
    )
    passed = {s.id for s in start.screens if only is not None and s.id not in only and not s.stale}
    work = _Work(Chart(start), limits, passed)
    walkers = [Walker(device, package, detector.offline(), avoid, limits.scrolls) for device in devices]

    def report() -> AppMap:
        with work.turn:
            app_map, left = work.chart.as_map(), len(work.left())
        if work.began:
            save(app_map)
        progress(f"crawling {app}", work.done, work.done + left)
        return app_map

    try:
        with ThreadPoolExecutor(len(devices)) as threads:
            futures = [threads.submit(_Explorer(work, walker).run) for walker in walkers]
            try:
                while wait(futures, SAVE_EVERY_S, FIRST_EXCEPTION).not_done:
                    report()
                    if any(future.done() and future.exception() for future in futures):
                        break
            finally:
                work.stop()
    finally:
        app_map = report()
    losses = [loss for future in futures if (loss := future.result())]
    if len(losses) == len(devices):
        raise DeviceError(losses[0])
    for loss in losses:
        log.warning("The crawl went on without a phone. %s", loss)
    return app_map


def afresh(app_map: AppMap) -> AppMap:
    """To be crawled again from the start. Its screens keep their ids, descriptions and aliases."""
    screens = tuple(screen.model_copy(update={"stale": True}) for screen in app_map.screens)
    return AppMap(**app_map.model_dump(exclude={"screens"}), screens=screens)


class _Work:
    """What the phones share. Whoever uses the chart holds `turn`."""

    def __init__(self, chart: Chart, limits: Limits, passed: Collection[str]) -> None:
        self.chart, self.limits, self._passed = chart, limits, passed
        self.turn = threading.Condition()
        self.began, self.done = False, 0
        self.mishaps: Counter[Tap] = Counter()
        self.backed_from: set[str] = set()
        self._taken: set[Tap] = set()
        self._deadline = time.monotonic() + limits.minutes * 60

    def is_full(self) -> bool:
        return sum(not screen.stale for screen in self.chart.screens.values()) >= self.limits.screens

    def left(self) -> list[tuple[int, Tap]]:
        found = () if self.is_full() else self.chart.frontier()
        return [
            (depth, tap)
            for depth, tap in found
            if depth < self.limits.depth and tap.screen not in self._passed
        ]

    def take(self, here: str | None) -> Tap | None:
        """The shallowest; of those, on this phone's screen, else on one that no other has. None at the end."""
        with self.turn:
            while time.monotonic() < self._deadline:
                busy = {tap.screen for tap in self._taken}
                if free := [found for found in self.left() if found[1] not in self._taken]:
                    _, tap = min(free, key=lambda f: (f[0], f[1].screen != here, f[1].screen in busy))
                    self._taken.add(tap)
                    return tap
                if not self._taken:
                    break
                self.turn.wait()
            return None

    def release(self, tap: Tap) -> None:
        with self.turn:
            self._taken.discard(tap)
            self.done += not self.chart.element(tap).untried
            self.turn.notify_all()

    def stop(self) -> None:
        with self.turn:
            self._deadline = 0
            self.turn.notify_all()

    def note(self, tap: Tap, **changes: object) -> None:
        with self.turn:
            self.chart.note(tap, **changes)

    def is_no_accident(self, tap: Tap) -> bool:
        """A mishap is put down to a tap the second time."""
        with self.turn:
            self.mishaps[tap] += 1
            return self.mishaps[tap] > 1


class _Explorer:
    """One phone's share of the crawl."""

    def __init__(self, work: _Work, walker: Walker) -> None:
        self._work, self._chart, self._phone = work, work.chart, walker

    def run(self) -> str:
        """Gives why the phone was lost, if it was."""
        tap, here = None, None
        try:
            self._begin()
            while tap := self._work.take(here):
                here = tap.screen
                try:
                    self._try(tap)
                finally:
                    self._work.release(tap)
            if (last := self._here()) and last != self._chart.root and self._phone.back():
                self._note_back(last)
            self._phone.close()
        except DeviceError as error:
            return f"At {tap.label!r} on the screen {tap.screen}: {error}" if tap else str(error)
        return ""

    def _begin(self) -> None:
        self._phone.restart()
        if not self._phone.view.items and not self._phone.view.title:
            raise DeviceError("The app's first screen has no UI tree and no words, so it cannot be mapped")
        with self._work.turn:
            root = self._chart.screens.get(self._chart.root)
            if self._work.began or (root and not root.stale):
                self._work.began = True
                if self._here() is None:
                    raise DeviceError(
                        "The app opens on a screen that the map lacks. Give every phone the same version and "
                        "language of it; if it has changed, crawl with --fresh"
                    )
                return
            seen = describe(self._phone.screen)
            self._chart.root = id_ = self._chart.place(seen) or self._chart.add(seen, None)
            # The others have nothing to do until this is known, so they may as well wait.
            self._chart.fill(id_, self._phone.survey(), None)
            self._work.began = True

    def _try(self, tap: Tap) -> None:
        phone, work = self._phone, self._work
        item = self._go(tap.screen) and phone.reveal(
            self._chart.element(tap), self._chart.screens[tap.screen]
        )
        if not item:
            if not self._chart.element(tap).fixed or work.is_no_accident(tap):
                work.note(tap, outcome="it was not found again", fixed=False)
            return
        if why := phone.why_skipped(item):
            return work.note(tap, skipped=why)
        before, view = phone.screen, phone.view
        try:
            phone.tap(item)
        except DeviceError:
            if work.is_no_accident(tap):  # Else it could take every phone in turn.
                work.note(tap, outcome="a phone was lost at it")
            raise
        if item.mapped.label != tap.label and item.mapped.listed:
            work.note(tap, fixed=False)
        if phone.finding:
            return self._stop_at(tap, phone.finding.cause)
        if mishap := self._mishap(moved=not phone.screen.looks_like(before)):
            if not phone.cleared or work.is_no_accident(tap):
                work.note(tap, outcome=mishap)
        elif not self._land(tap):
            if flipped := phone.put_back(view):
                log.warning("%r on the screen %s: %s", tap.label, tap.screen, flipped)
            work.note(tap, outcome=flipped or "it changes the screen that it is on")
        return None

    def _mishap(self, moved: bool) -> str:
        phone = self._phone
        if phone.cleared and (phone.is_outside or not moved):
            return f"it brings up {phone.cleared}"
        if phone.is_outside:
            return "it closes the app" if is_launcher(phone.screen.app) else f"it opens {phone.screen.app}"
        if not moved:
            return "nothing happens"
        return (
            "" if phone.view.items or phone.view.title else "it opens a screen with no UI tree and no words"
        )

    def _land(self, tap: Tap) -> bool:
        """Charts the screen that it has led to. False if that is the one that it was on."""
        seen = describe(self._phone.screen)
        with self._work.turn:
            if (id_ := self._chart.place(seen, tap)) == tap.screen:
                return False
            id_ = id_ or self._chart.add(seen, tap)
            is_new = self._chart.screens[id_].stale
        surveyed = self._phone.survey() if is_new else seen
        with self._work.turn:
            if not (self._chart.screens[id_].stale and self._work.is_full()):
                self._chart.fill(id_, surveyed, tap)
                self._chart.link(tap, id_)
        return True

    def _stop_at(self, tap: Tap, cause: str) -> None:
        """It is charted once the phone has got away from it, and it has come up at this tap twice."""
        seen = describe(self._phone.screen)
        elements = tuple(e.model_copy(update={"skipped": f"the screen is {cause}"}) for e in seen.elements)
        seen = seen.model_copy(update={"anomaly": cause, "elements": elements})
        self._phone.back()
        back = self._here()
        self._go(tap.screen)
        if self._work.is_no_accident(tap):
            with self._work.turn:
                walls = [screen for screen in self._chart.screens.values() if screen.anomaly == cause]
                same = best(walls, marks_of(seen))
                id_ = same.id if same else self._chart.add(seen.model_copy(update={"back": back}), tap)
                self._chart.fill(id_, seen, None)
                self._chart.link(tap, id_)

    def _here(self) -> str | None:
        if self._phone.finding or self._phone.is_outside:
            return None
        seen = marks_of(describe(self._phone.screen))
        with self._work.turn:
            found = best((s for s in self._chart.screens.values() if not s.anomaly), seen)
        return found.id if found else None

    def _go(self, goal: str) -> bool:
        """By Back and by known taps, and only if those fail from a cold start."""
        if self._walk(goal, backwards=True):
            return True
        self._phone.restart()
        return self._walk(goal, backwards=False)

    def _walk(self, goal: str, *, backwards: bool) -> bool:
        phone, chart, here = self._phone, self._chart, self._here()
        visits: Counter[str | None] = Counter()
        while here != goal:
            visits[here] += 1
            if visits[here] > (2 if here else _DETOURS):
                return False
            if phone.is_outside and not phone.finding:
                if is_launcher(phone.screen.app) or not phone.back() or phone.is_outside:
                    phone.open()
                here = self._here()
                continue
            with self._work.turn:
                step = here and chart.first_step(here, goal, backwards=backwards)
                # Back is tried once on every screen, to learn where it leads.
                untried = here and here != chart.root and here not in self._work.backed_from
                if (
                    backwards
                    and here
                    and untried
                    and not chart.screens[here].back
                    and self._is_above(goal, here)
                ):
                    step = None
            if here and step:
                item = phone.reveal(step, chart.screens[here])
                if item is None or phone.why_skipped(item):
                    return False
                phone.tap(item)
                here = self._here()
            elif phone.back():
                here = self._note_back(here)
            else:
                return False
        return True

    def _is_above(self, goal: str, here: str) -> bool:
        depths = self._chart.depths()
        return depths.get(goal, 0) <= depths.get(here, 0)

    def _note_back(self, was: str | None) -> str | None:
        here = self._here()
        with self._work.turn:
            if was and was != here and was not in self._work.backed_from:
                self._work.backed_from.add(was)
                if here and was != self._chart.root:
                    self._chart.change(was, back=here)
        return here
