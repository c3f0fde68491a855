"""What is left of a crawl, shared out among its phones."""

import threading
import time
from collections import Counter
from collections.abc import Collection

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from device_farm.yaml_files import Schema
from flywheel.maps.crawl.chart import Chart, Tap


class CrawlLimits(Schema):
    screens: PositiveInt = 200
    depth: NonNegativeInt = 8
    """In taps from the app's first screen."""
    minutes: PositiveFloat = 60
    scrolls: NonNegativeInt = 12
    """Down one screen. A list that goes on after that is taken for a feed."""


class Work:
    """What the phones share. Whoever uses the chart holds `turn`."""

    def __init__(self, chart: Chart, limits: CrawlLimits, passed: Collection[str]) -> None:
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
        """The shallowest, on this phone's screen or else on one that no other has. None at the end."""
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

    def give_up(self, screen: str) -> None:
        """On all that is left there, the second time that no way led to it."""
        with self.turn:
            if self.is_no_accident(Tap(screen, "")):
                for tap in [tap for _, tap in self.chart.frontier() if tap.screen == screen]:
                    self.chart.note(tap, outcome="its screen was not reached again")
