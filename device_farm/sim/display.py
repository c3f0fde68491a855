"""What a capture of the virtual phone shows at this moment, and the time that captures and inputs take."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal

from device_farm.screen import Element
from device_farm.sim.draw import Scene, encode
from device_farm.sim.timing import Timing

if TYPE_CHECKING:
    from device_farm.sim.system import System

Restless = Literal["", "pixels", "tree"]
"""A video plays: in the pixels alone, or with a counter in the tree too."""


class Display:
    def __init__(self, system: "System", timing: Timing) -> None:
        self.timing = timing
        self.restless: Restless = ""
        self.between_windows = False
        """The next dump finds no root."""
        self._system = system
        self._leaving: Scene | None = None

    @contextmanager
    def input(self) -> Iterator[None]:
        """Around an input, which lands at the end of its time."""
        profile = self.timing.profile
        with self.timing.taking(profile.input_s):
            pass
        with self.timing.turn:
            before = self._system.scene() if profile.animation_median_s or profile.lag_s else None
            yield
            if before and before != self._system.scene():
                self._leaving = before
                self.timing.animate()

    def tree(self) -> tuple[Element, ...]:
        with self.timing.taking(self.timing.profile.tree_s):
            scene, shift = self._now()
            elements = tuple(_shifted(e, shift) for e in scene.elements) if shift else scene.elements
            if self.restless == "tree":
                counter = Element((0, 0, 90, 30), f"{time.monotonic():.3f}", depth=1)
                elements += (counter._replace(role="android.widget.TextView", package=elements[0].package),)
            return elements

    def frame(self, quality: int | None = None) -> bytes:
        """A PNG, or a JPEG of this quality."""
        with self.timing.taking(self.timing.profile.screenshot_s):
            scene, shift = self._now()
            return encode(scene, quality, shift, time.monotonic() if self.restless else None)

    def _now(self) -> tuple[Scene, int]:
        """The scene, and how many pixels it has yet to slide in from the right."""
        with self.timing.turn:
            remaining = self.timing.remaining()
            if remaining is None and self._leaving:
                return self._leaving, 0
            return self._system.scene(), math.ceil((remaining or 0) * self._system.size[0] / 2)


def _shifted(element: Element, shift: int) -> Element:
    left, top, right, bottom = element.bounds
    return element._replace(bounds=(left + shift, top, right + shift, bottom))
