"""Keeps two reviewers from being handed the same episode."""

import threading
import time
from collections.abc import Iterable

_HELD_S = 600


class Claims:
    """Who has which episodes open, so that reviewers are handed different ones. It forbids nothing."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        """Held from looking at the claims until making one."""
        self._held: dict[str, tuple[float, frozenset[str]]] = {}

    def hold(self, reviewer: str, keys: Iterable[str]) -> None:
        """In place of what they held before."""
        self._held[reviewer] = time.monotonic() + _HELD_S, frozenset(keys)

    def of_others(self, reviewer: str) -> dict[str, str]:
        """The reviewer, by key."""
        now = time.monotonic()
        self._held = {who: held for who, held in self._held.items() if held[0] > now}
        return {key: who for who, (_, keys) in self._held.items() if who != reviewer for key in keys}
