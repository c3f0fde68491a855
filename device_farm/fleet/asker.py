"""Puts the phones' questions to the model, in batches, on a thread of its own."""

import itertools
import queue
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from device_farm.episodes.records import Policy, Prefix, Reply, concurrency_of
from device_farm.errors import DeviceError, PolicyError

_TRIES_IF_NEVER_ANSWERED = 5
_TRIES_WHILE_OTHERS_ARE_ANSWERED = 3
_LONGEST_BACK_OFF_S = 10


@dataclass(eq=False)
class Ask:
    policy: Policy
    prefix: Prefix
    lease: int
    host: str
    asked: float = field(default_factory=time.monotonic)
    queued_s: float = 0.0


Deliver = Callable[[Sequence[Ask], Sequence[Reply | str]], None]
"""Takes each question's reply, or why it has none."""


class Asker:
    """While the model is down the phones wait, so that an outage does not use up the tasks' attempts."""

    def __init__(
        self,
        deliver: Deliver,
        fail: Callable[[Exception], None],
        wait_s: float,
        answered_at: float | None = None,
    ) -> None:
        self._deliver, self._fail, self._wait_s = deliver, fail, wait_s
        self._asks: queue.SimpleQueue[list[Ask]] = queue.SimpleQueue()
        self._closed, self._room, self._calls = threading.Event(), threading.Condition(), 0
        self.answered_at = answered_at
        """When the model last gave a reply."""
        self._down_since: float | None = None
        self._thread = threading.Thread(target=self._work, name="model", daemon=True)
        self._thread.start()

    def ask(self, asks: list[Ask]) -> None:
        self._asks.put(asks)

    def close(self) -> None:
        """A model in this process is not in use once this returns."""
        self._closed.set()
        self._asks.put([])
        with self._room:
            self._room.notify_all()
        self._thread.join()

    def _work(self) -> None:
        while not self._closed.is_set():
            asks = self._asks.get()
            while not self._asks.empty():
                asks += self._asks.get()
            batches = defaultdict(list)
            for ask in asks:
                batches[id(ask.policy)].append(ask)
            for batch in batches.values():
                if (concurrency := concurrency_of(batch[0].policy)) == 1:
                    self._answer(batch)
                    continue
                for ask in batch:
                    self._call_beside_others(ask, concurrency)

    def _call_beside_others(self, ask: Ask, concurrency: int) -> None:
        def call() -> None:
            self._answer([ask])
            with self._room:
                self._calls -= 1
                self._room.notify()

        with self._room:
            self._room.wait_for(lambda: self._calls < concurrency or self._closed.is_set())
            self._calls += 1
        threading.Thread(target=call, daemon=True).start()

    def _answer(self, batch: list[Ask]) -> None:
        try:
            if len(replies := self._replies(batch)) == len(batch):  # Else it was closed meanwhile.
                self._deliver(batch, replies)
        except Exception as error:
            self._fail(error)

    def _replies(self, batch: list[Ask]) -> Sequence[Reply | str]:
        began = time.monotonic()
        for tries in itertools.takewhile(lambda _: not self._closed.is_set(), itertools.count(1)):
            now = time.monotonic()
            for ask in batch:
                ask.queued_s = now - ask.asked
            try:
                replies = batch[0].policy.act([ask.prefix for ask in batch])
            except PolicyError as error:
                if self._gives_up(error, tries, began):
                    return [f"the model gave no reply: {error}"] * len(batch)
                self._closed.wait(min(0.25 * 2 ** min(tries - 1, 10), _LONGEST_BACK_OFF_S))
                continue
            except DeviceError as error:
                # One screen is unfit for this model, as when it has no screenshot. Only its episode ends.
                return [str(error)] if len(batch) == 1 else [r for ask in batch for r in self._replies([ask])]
            if len(replies) != len(batch):
                raise ValueError(f"The policy gave {len(replies)} replies to {len(batch)} screens")
            self.answered_at, self._down_since = time.monotonic(), None
            return replies
        return []

    def _gives_up(self, error: PolicyError, tries: int, began: float) -> bool:
        """Whether these episodes end. Raises if the whole command should."""
        now = time.monotonic()
        down_since = self._down_since = self._down_since or now
        never = self.answered_at is None and tries >= _TRIES_IF_NEVER_ANSWERED
        if never or (tries > 1 and now - down_since > 2 * self._wait_s):
            raise PolicyError(f"{error}\nMend that, then run the same command to carry on.") from error
        others_answered = self.answered_at is not None and self.answered_at > began
        return now - began > self._wait_s or (others_answered and tries >= _TRIES_WHILE_OTHERS_ARE_ANSWERED)
