"""The actor through which commands and hosts reach a farm's books. It dismisses a silent command."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import ray

from device_farm.fleet.errands import Errand, Sight
from device_farm.fleet.messages import (
    TICK_S,
    Glimpse,
    Grant,
    HostLost,
    HostMet,
    Mailbox,
    Member,
    News,
    Outlook,
    PhoneStatus,
    Probe,
    Report,
    Request,
    Roster,
    Wait,
)
from device_farm.fleet.metrics import Metrics
from device_farm.fleet.phone import Lease
from device_farm.fleet.registry import Registry
from device_farm.fleet.stations import Stations

Notice = Grant | HostMet | HostLost | News

_GLIMPSE_S = 3

log = logging.getLogger(__name__)


@dataclass
class _Seat:
    """A member's line to the dispatcher."""

    heard: float
    outlook: Outlook = field(default_factory=Outlook)
    last_ticket: int = 0
    hosts: set[str] = field(default_factory=set)
    mailbox: Mailbox[Notice] = field(default_factory=Mailbox)
    rung: asyncio.Event = field(default_factory=asyncio.Event)


class Dispatcher:
    """Its methods run one at a time, and a repeated call does no harm."""

    def __init__(self) -> None:
        offset = time.time() - time.monotonic()
        self._clock = lambda: time.monotonic() + offset  # Unix time that never jumps.
        self._books = Registry(self, self._clock)
        self._seats: dict[str, _Seat] = {}
        self._stations = Stations(self._books, self._clock, self.tell)
        self._timekeeper: asyncio.Task[None] | None = None
        self._metrics, self._closed = Metrics(), False

    async def enrol(self, member: Member, roster: Roster, first: bool) -> bool:
        """False if the farm is closing, or has dismissed the member."""
        if self._closed or not (first or member.id in self._seats):
            return False
        self._timekeeper = self._timekeeper or asyncio.create_task(self._keep_time())
        seat = self._seats.setdefault(member.id, _Seat(self._clock()))
        self._books.enrol(member, roster)
        self._stations.start()
        seat.outlook = self._books.outlook(self._books.members[member.id])
        return True

    async def listen(self, member: str, seen: int) -> tuple[list[Notice], Outlook] | None:
        """Notices after the first `seen`. It is the member's heartbeat too; None says that it was late."""
        if (seat := self._seats.get(member)) is None:
            return None
        seat.heard = self._clock()
        seat.mailbox.acknowledge(seen)
        if not seat.mailbox.unread:
            seat.rung.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(TICK_S):
                    await seat.rung.wait()
        return list(seat.mailbox.unread), seat.outlook

    async def request(self, member: str, requests: Sequence[Request]) -> int:
        """How many of the member's phones are idle even so."""
        if (seat := self._seats.get(member)) is None:
            return 0
        new = [request for request in requests if request.ticket > seat.last_ticket]
        seat.last_ticket = max(seat.last_ticket, requests[-1].ticket)
        self._books.scheduler.request(self._books.members[member], new)
        return self._books.scheduler.idle_for(self._books.members[member])

    async def give_back(self, member: str, leases: Sequence[int]) -> None:
        for number in leases:
            if (lease := self._books.leases.get(number)) and lease.member and lease.member.id == member:
                self.revoke(lease)

    async def take(self, member: str, phone: str) -> int | Wait | None:
        """The number of a person's lease. They ask until they have it."""
        if member not in self._seats:
            return None
        person = self._books.members[member]
        if isinstance(lease := self._books.take(person, phone), Wait):
            return lease
        with suppress(ray.exceptions.RayError):
            await self._stations[lease.host].actor.lend.remote(lease.number, lease.slot, person.rules)
        return lease.number

    async def attend(self, member: str, number: int, order: int, errand: Errand) -> Sight | str | None:
        """Pass a person's errand to the host, while their lease stands."""
        lease = self._books.leases.get(number)
        if member in self._seats and lease and lease.member and lease.member.id == member:
            with suppress(ray.exceptions.RayActorError):
                sight: Sight | str = await self._stations[lease.host].actor.attend.remote(
                    number, order, errand
                )
                return sight
        return None

    async def glimpses(self, known: Mapping[str, float]) -> dict[str, Glimpse]:
        """Of these phones, where a host has a newer one. A host that is slow is left out."""
        slots = defaultdict(list)
        for id_ in known:
            if (phone := self._books.phones.get(id_)) and phone.host:
                slots[phone.host].append(phone.slot)
        calls = [self._stations[host].actor.glimpses.remote(some, known) for host, some in slots.items()]
        got = await asyncio.gather(*(asyncio.wait_for(c, _GLIMPSE_S) for c in calls), return_exceptions=True)
        return {id_: glimpse for some in got if isinstance(some, dict) for id_, glimpse in some.items()}

    async def withdraw(self, member: str) -> None:
        if member in self._seats:
            self._books.withdraw(self._books.members[member])

    async def leave(self, member: str) -> int:
        """Call it until it gives 0: the phones or hosts that have yet to be let go for this member."""
        if member in self._seats:
            self._dismiss(member)
        self._stations.retire()
        retiring = self._stations.retiring()
        leases = self._books.leases.values()
        waiting = sum(
            lease.host in retiring or bool(lease.member and lease.member.id == member) for lease in leases
        )
        return waiting or len(retiring)

    async def beat(self, host: str, reports: Sequence[Report]) -> list[str] | None:
        """Renews a host's leases, and gives the members. None tells it that it has been given up."""
        if not self._stations.hear(host):
            return None
        for report in reports:
            self._books.report(report)
        return list(self._seats)

    async def statuses(self, member: str | None = None, brief: bool = False) -> list[PhoneStatus]:
        """Of the phones that a member brought or may borrow, or of all. `brief` leaves out their apps."""
        now, phones = self._clock(), list(self._books.phones.values())
        if member is not None:
            borrows = member in self._books.members and not self._books.members[member].lends
            phones = [phone for phone in phones if member in phone.owners or (borrows and phone.lent)]
        return [phone.status(now, brief=brief) for phone in phones]

    async def working(self) -> bool:
        return bool(self._books.leases)

    def host_for(self, member: Member) -> str:
        return self._stations.host_for(member)

    def granted(self, lease: Lease, ticket: int) -> None:
        assert lease.member and lease.phone.info
        station, phone, met = self._stations[lease.host], lease.phone, self._seats[lease.member.id].hosts
        if lease.host not in met:
            met.add(lease.host)
            self.tell(lease.member, HostMet(lease.host, station.actor, phone.machine))
        info = replace(lease.phone.info, apps={})
        self.tell(lease.member, Grant(ticket, lease.number, phone.id, info, lease.host, station.node))

    def probe(self, host: str, probe: Probe) -> None:
        self._stations[host].actor.probe.remote(probe)

    def revoke(self, lease: Lease) -> None:
        self._stations.revoke(lease)

    def tell(self, member: Member, news: Notice) -> None:
        if seat := self._seats.get(member.id):
            seat.mailbox.unread.append(news)
            seat.rung.set()

    async def _keep_time(self) -> None:
        """With no one left the dispatcher ends. So it does after a bug, and its members start another."""
        try:
            while self._seats or self._stations:
                await asyncio.sleep(TICK_S)
                self._tick(self._clock())
        except Exception:
            log.exception("The dispatcher has failed")
        self._closed = True
        ray.kill(ray.get_runtime_context().current_actor)

    def _tick(self, now: float) -> None:
        for member in list(self._books.members.values()):
            if now - self._seats[member.id].heard > member.rules.lease_s:
                self._dismiss(member.id)
        self._stations.tick(now)
        self._books.tick()
        for id_, seat in self._seats.items():
            seat.outlook = self._books.outlook(self._books.members[id_])
        self._metrics.publish(self._books, now)

    def _dismiss(self, member: str) -> None:
        del self._seats[member]
        self._books.dismiss(self._books.members[member])
