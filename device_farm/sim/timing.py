"""How long a virtual phone takes over things."""

import math
import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import NormalDist

from device_farm.errors import InputError
from device_farm.yaml_files import suggest


@dataclass(frozen=True)
class Profile:
    """In seconds. A capture shows the screen as it was when the capture began."""

    input_s: float = 0
    screenshot_s: float = 0
    tree_s: float = 0
    animation_median_s: float = 0
    animation_p95_s: float = 0
    """Every input that changes the screen starts an animation, of log-normal length."""
    lag_s: float = 0
    """The old screen stays for this long after an input has returned."""


PROFILES = {
    "instant": Profile(),
    "standard": Profile(0.05, 0.15, 0.15, animation_median_s=0.3, animation_p95_s=1.2),
}


def profile_named(name: str) -> Profile:
    if name not in PROFILES:
        raise InputError(f"{name!r} is not a latency profile; {suggest(name, list(PROFILES))}")
    return PROFILES[name]


class Timing:
    """One phone's delays and its latest animation. Whoever uses the phone holds `turn`."""

    def __init__(self, profile: Profile, seed: str) -> None:
        self.profile = profile
        self.turn = threading.Condition()
        self.starts = self.ends = 0.0
        """By `time.monotonic`."""
        self._random = random.Random(seed)

    @contextmanager
    def taking(self, seconds: float) -> Iterator[None]:
        """Stretch a block to this long. Other calls get their turn meanwhile, as on a real phone."""
        until = time.monotonic() + seconds
        yield
        if (left := until - time.monotonic()) > 0:
            with self.turn:
                self.turn.wait(left)

    def animate(self) -> None:
        median, tail = self.profile.animation_median_s, self.profile.animation_p95_s
        self.starts = self.ends = time.monotonic() + self.profile.lag_s
        if median:
            spread = math.log(max(tail / median, 1)) / NormalDist().inv_cdf(0.95)
            self.ends += self._random.lognormvariate(math.log(median), spread)

    def remaining(self) -> float | None:
        """The share of its way that the screen has yet to go, slowing as it nears; None before it starts."""
        now = time.monotonic()
        if now < self.starts:
            return None
        return ((self.ends - now) / (self.ends - self.starts)) ** 2 if now < self.ends else 0
