"""Waits for a screen to stop moving, on any platform."""

import time
from collections.abc import Callable

from device_farm.drivers.images import moved_share
from device_farm.screen import Screen

WAIT_S = 1.0
"""How long the action `wait` takes."""
LIMIT_S = 4.0
"""A screen that is still moving after this long is taken as it is."""
RESTLESS_S = 1.0
"""The limit once an app has shown that it never rests, and for pixels that move under a still tree."""
REACT_S = 0.6
"""How long a screen may take to start answering an input."""
GAP_S = 0.04
"""The least time between two looks: over two frames at 60 Hz."""
MOVED_SHARE = 0.012
"""Fewer changed pixels than this are a cursor or a clock."""


class Settler:
    """One phone's waits. `trusted_s` is for a `look` that waits for quiet itself: one that long has."""

    def __init__(self, trusted_s: float = float("inf")) -> None:
        self._trusted_s = trusted_s
        self._last: Screen | None = None
        self._disturbed = True
        self._react_by = 0.0
        self._restless_app: str | None = None

    def disturb(self, *, expect_change: bool = True) -> None:
        """Call it when an input returns; without `expect_change`, after what may leave the screen alone."""
        self._disturbed = True
        if expect_change:
            self._react_by = time.monotonic() + REACT_S

    def wait(self) -> None:
        time.sleep(WAIT_S)
        self.disturb(expect_change=False)

    def settle(self, look: Callable[[], Screen]) -> Screen:
        """The second of two looks that agree, in their trees and in their pixels, whichever they have.

        If nothing has disturbed the phone since the last call, one look is enough.
        """
        start = asked = tree_moved = time.monotonic()
        screen = look()
        while self._disturbed and time.monotonic() - asked < self._trusted_s:
            time.sleep(max(0.0, asked + GAP_S - time.monotonic()))
            asked, before, screen = time.monotonic(), screen, look()
            same_tree = _same_tree(before, screen)
            if not same_tree or screen.elements is None:
                tree_moved = asked
            # Pixels that go on moving under a still tree are a video.
            still = same_tree and (_same_pixels(before, screen) or asked - tree_moved >= RESTLESS_S)
            if still and (asked >= self._react_by or self._has_answered(screen)):
                self._restless_app = None
                break
            if asked - start >= (RESTLESS_S if screen.app == self._restless_app else LIMIT_S):
                self._restless_app = screen.app
                break
        self._last, self._disturbed = screen, False
        return screen

    def _has_answered(self, screen: Screen) -> bool:
        if self._last is None:
            return False
        if self._last.elements is None:
            return screen.elements is not None or not _same_pixels(self._last, screen)
        # A button's ripple is no answer, nor is the moment between two windows, which has no tree.
        return screen.elements is not None and not screen.looks_like(self._last)


def _same_tree(a: Screen, b: Screen) -> bool:
    if a.elements is None or b.elements is None:
        return a.elements is b.elements
    return a.looks_like(b)


def _same_pixels(a: Screen, b: Screen) -> bool:
    if a.screenshot is None or b.screenshot is None or a.screenshot == b.screenshot:
        return a.screenshot == b.screenshot
    return moved_share(a.screenshot, b.screenshot) < MOVED_SHARE
