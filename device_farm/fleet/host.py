"""The actor that holds a machine's phones. Each episode has a thread, so none waits for another's step."""

import os
import queue
import socket
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import ray

from device_farm.episodes.records import Prefix, Reply
from device_farm.episodes.solution import SolutionPolicy
from device_farm.errors import InputError, StoreError
from device_farm.fleet.berth import Berth, Tenancy
from device_farm.fleet.errands import Errand, Sight
from device_farm.fleet.glimpses import Glimpses
from device_farm.fleet.hold import Slot
from device_farm.fleet.messages import Answer, Ended, Event, Glimpse, Mailbox, Probe, Question, Report, Start
from device_farm.fleet.rules import Rules
from device_farm.fleet.visit import Visit

_BEAT_S = 0.5
_GATHER_S = 0.01
"""How long a question may wait for others, to make a batch for the model."""
_MOST_EVENTS = 256


class Host:
    def __init__(self, name: str, dispatcher: Any, environment: dict[str, str], lease_s: float) -> None:
        # Ray runs in a home folder of its own, but adb's keys and the phones' locks are in the user's.
        os.environ.update(environment)
        self._name, self._dispatcher, self._lease_s = name, dispatcher, lease_s
        self._renewed = time.monotonic()
        self._lock = threading.Condition()
        self._glimpses = Glimpses()
        self._berths: dict[str, Berth] = defaultdict(partial(Berth, self._glimpses.saw))
        self._visits: dict[int, Visit] = {}
        self._tenancies: dict[int, Tenancy] = {}
        self._mailboxes: dict[str, Mailbox[Event]] = defaultdict(Mailbox)
        self._reports: queue.SimpleQueue[Report | None] = queue.SimpleQueue()
        self._absent: set[str] = set()
        self._closing = False

    def run(self) -> None:
        """Renew the leases and report those that end, until the host is closed or given up."""
        beat, inspected = self._dispatcher.beat.options(max_task_retries=-1), 0.0
        while True:
            reports, asked = self._ended(), time.monotonic()
            if (members := ray.get(beat.remote(self._name, reports))) is None:
                return
            self._renewed = asked
            if self._closing and not any(self._mailboxes[member].unread for member in members):
                closers = [threading.Thread(target=berth.rest, args=[0]) for berth in self._berths.values()]
                for step in (threading.Thread.start, threading.Thread.join):
                    for closer in closers:
                        step(closer)
                return
            if asked - inspected > _BEAT_S:
                inspected = asked
                self._inspect(members)

    def close(self) -> None:
        """Let the phones go, once every episode has been acknowledged."""
        self._closing = True
        self._reports.put(None)

    def probe(self, probe: Probe) -> None:
        tenancy = Tenancy(probe.lease, None, probe.rules, self._in_touch)
        self._begin(probe.slot.id, tenancy, lambda berth: Ended(berth.probe(tenancy, probe), None))

    def send(self, member: str, orders: Sequence[Start | Answer]) -> None:
        for order in orders:
            if isinstance(order, Start):
                tenancy = Tenancy(order.lease, member, order.rules, self._in_touch)
                policy = _Remote(tenancy, order, partial(self._post, member))
                self._begin(
                    order.phone, tenancy, partial(Berth.play, tenancy=tenancy, start=order, policy=policy)
                )
            elif waiting := self._tenancies.get(order.lease):
                waiting.answers.put(order)

    def lend(self, lease: int, slot: Slot, rules: Rules) -> None:
        """To a person."""
        visit = Visit(tenancy := Tenancy(lease, None, rules, self._in_touch))
        with self._lock:
            self._begin(slot.id, tenancy, lambda berth: Ended(berth.lend(tenancy, slot, visit.serve), None))
            if self._tenancies.get(lease) is tenancy:
                self._visits[lease] = visit

    def attend(self, lease: int, number: int, errand: Errand) -> Sight | str:
        """Or why the person's lease has ended, if that is known."""
        return visit.ask(number, errand) if (visit := self._visits.get(lease)) else ""

    def glimpses(self, slots: Sequence[Slot], known: Mapping[str, float]) -> dict[str, Glimpse]:
        return self._glimpses.newer(slots, known)

    def revoke(self, lease: int, phone: str) -> None:
        with self._lock:
            if visit := self._visits.get(lease):
                visit.end()
            elif tenancy := self._tenancies.get(lease):
                tenancy.answers.put(None)
            elif self._berths[phone].admit(lease):
                self._reports.put(Report(lease, "stopped"))

    def receive(self, member: str, seen: int) -> list[Event]:
        """The events after the first `seen`, which the member has stored and the host may now forget."""
        with self._lock:
            mailbox = self._mailboxes[member]
            mailbox.acknowledge(seen)
            if not self._lock.wait_for(lambda: mailbox.unread, _BEAT_S):
                return []
            self._lock.wait_for(lambda: len(mailbox.unread) >= len(self._tenancies), _GATHER_S)
            return list(mailbox.unread)[:_MOST_EVENTS]

    def _in_touch(self) -> bool:
        return time.monotonic() - self._renewed < self._lease_s

    def _begin(self, phone: str, tenancy: Tenancy, work: Callable[[Berth], Ended]) -> None:
        def run() -> None:
            try:
                self._end(tenancy, work(berth))
            except (StoreError, InputError, OSError) as error:  # This machine's trouble, not the command's.
                report = Report(
                    tenancy.lease, "phone", f"{socket.gethostname()}: {error}", tenancy.began, dirty=True
                )
                self._end(tenancy, Ended(report, None))
            except Exception as error:
                if tenancy.member:
                    self._post(tenancy.member, error)
                self._end(tenancy, Ended(Report(tenancy.lease, "phone", repr(error), dirty=True), None))

        with self._lock:
            if not (berth := self._berths[phone]).admit(tenancy.lease):
                return
            self._tenancies[tenancy.lease] = tenancy
        threading.Thread(target=run, daemon=True).start()

    def _end(self, tenancy: Tenancy, ended: Ended) -> None:
        with self._lock:
            if self._tenancies.pop(tenancy.lease, None):
                tenancy.over = True
                tenancy.answers.put(None)  # A hung thread may yet wake and ask, and no one would answer.
                if visit := self._visits.pop(tenancy.lease, None):
                    visit.end(ended.report.detail)
                if tenancy.member:
                    self._post(tenancy.member, ended)
                self._reports.put(ended.report)

    def _post(self, member: str, event: Event) -> None:
        with self._lock:
            self._mailboxes[member].unread.append(event)
            self._lock.notify_all()

    def _ended(self) -> list[Report]:
        reports = []
        with suppress(queue.Empty):
            reports.append(self._reports.get(timeout=_BEAT_S))
            while True:
                reports.append(self._reports.get_nowait())
        return [report for report in reports if report]

    def _inspect(self, members: list[str]) -> None:
        with self._lock:
            tenancies, berths = list(self._tenancies.values()), list(self._berths.values())
            # Only the second time, since a member that has just joined may be missing from the list.
            absent = self._mailboxes.keys() - set(members)
            for member in absent & self._absent:
                del self._mailboxes[member]
            self._absent = absent
        for tenancy in tenancies:
            if tenancy.hung:
                detail = f"the phone or the task's Python gave no answer for {tenancy.rules.hung_s:.0f} s"
                self._end(
                    tenancy, Ended(Report(tenancy.lease, "hung", detail, tenancy.began, dirty=True), None)
                )
        for berth in berths:
            if berth.restless:
                threading.Thread(target=berth.rest, daemon=True).start()


class _Remote:
    """The policy as a phone sees it: a question sent to the command, unless the solution is acting."""

    def __init__(self, tenancy: Tenancy, start: Start, post: Callable[[Question], None]) -> None:
        self._tenancy, self._start, self._post = tenancy, start, post

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        [prefix] = prefixes
        # While the solution acts, the only thing that can arrive is the None that says to stop.
        if self._start.by_solution and self._tenancy.answers.empty():
            return SolutionPolicy(self._start.job.task).act(prefixes)
        self._post(Question(self._start.lease, len(prefix.steps), replace(prefix, steps=prefix.steps[-1:])))
        return [self._tenancy.answer_to(len(prefix.steps))]
