"""The actor that holds a machine's phones. Each phone has a thread, so none waits for another's step."""

import os
import queue
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from device_farm.device import DeviceInfo
from device_farm.episodes.records import Episode, Job, Policy, Prefix, Reply, Watcher
from device_farm.episodes.solution import SolutionPolicy
from device_farm.errors import DeviceError
from device_farm.fleet.hold import Hold, Slot

_IDLE_POLL_S = 0.5
_GATHER_S = 0.01
"""How long a question may wait for others, to make a batch for the model."""


@dataclass(frozen=True)
class Start:
    job: Job
    by_solution: bool


Order = Start | Reply
Event = Prefix | Episode
"""A prefix asks for a reply. To spare the wire it holds only its last step; the farm has the others."""


class Host:
    def __init__(self, slots: Sequence[Slot], watcher: Watcher | None, screenshots: bool, home: str) -> None:
        # Ray runs in a home folder of its own, but adb's keys and the phones' locks are in the user's.
        os.environ["HOME"] = os.environ["USERPROFILE"] = home
        self._slots, self._watcher, self._screenshots = slots, watcher, screenshots
        self._threads = ThreadPoolExecutor(len(slots))
        self._holds: dict[str, Hold] = {}
        self._replies: dict[str, queue.SimpleQueue[Reply | None]] = {
            slot.name: queue.SimpleQueue() for slot in slots
        }
        self._events: queue.SimpleQueue[tuple[str, Event | Exception]] = queue.SimpleQueue()
        self._working = 0
        self._delivered: list[str] = []

    def open(self) -> tuple[dict[str, DeviceInfo], dict[str, str]]:
        """The phones now held, and why the others are not."""
        faults = {}
        for name, hold in {slot.name: self._threads.submit(Hold, slot) for slot in self._slots}.items():
            try:
                self._holds[name] = hold.result()
            except DeviceError as error:
                faults[name] = str(error)
        return {name: hold.info for name, hold in self._holds.items()}, faults

    def exchange(self, orders: dict[str, Order]) -> dict[str, Event]:
        """Give phones their orders, and return what any have to say. It acknowledges earlier episodes."""
        self._acknowledge()
        for name, order in orders.items():
            if isinstance(order, Start):
                self._threads.submit(self._play, name, order)
            else:
                self._replies[name].put(order)
        self._working += len(orders)
        events = self._gather()
        self._delivered = [name for name, event in events.items() if isinstance(event, Episode)]
        return events

    def close(self) -> None:
        """End the episodes under way, each with its teardown, and let the phones go."""
        for replies in self._replies.values():
            replies.put(None)
        self._threads.shutdown()
        for hold in self._holds.values():
            hold.release()

    def _acknowledge(self) -> None:
        for name in self._delivered:
            self._holds[name].acknowledge()

    def _gather(self) -> dict[str, Event]:
        events: dict[str, Event] = {}
        deadline = time.monotonic() + _IDLE_POLL_S
        while self._working:
            try:
                name, event = self._events.get(timeout=max(0, deadline - time.monotonic()))
            except queue.Empty:
                break
            if isinstance(event, Exception):
                raise event
            events[name] = event
            self._working -= 1
            deadline = min(deadline, time.monotonic() + _GATHER_S)
        return events

    def _play(self, name: str, start: Start) -> None:
        policy: Policy = _Remote(name, self._events, self._replies[name], start)
        try:
            self._events.put(
                (name, self._holds[name].run(start.job, policy, self._watcher, self._screenshots))
            )
        except Exception as error:  # A bug, which would otherwise die unseen with this thread.
            self._events.put((name, error))


@dataclass(frozen=True)
class _Remote:
    """The policy as a phone sees it: a question sent to the farm, unless the solution is acting."""

    name: str
    events: "queue.SimpleQueue[tuple[str, Event | Exception]]"
    replies: "queue.SimpleQueue[Reply | None]"
    start: Start

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        # While the solution acts, the only thing that the farm sends is the None that says to stop.
        if self.start.by_solution and self.replies.empty():
            return SolutionPolicy(self.start.job.task).act(prefixes)
        [prefix] = prefixes
        self.events.put((self.name, replace(prefix, steps=prefix.steps[-1:])))
        if (reply := self.replies.get()) is None:
            raise DeviceError("the farm has stopped")
        return [reply]
