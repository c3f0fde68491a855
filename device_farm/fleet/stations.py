"""Starts and ends the hosts of a farm, and gives up one that has died or fallen silent."""

import asyncio
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from device_farm.fleet.host import Host
from device_farm.fleet.messages import (
    HostLost,
    Member,
    News,
)
from device_farm.fleet.phone import Lease
from device_farm.fleet.registry import Registry

_HOST_START_S = 120
_LAST_EPISODES_S = 60
"""How long a host that is leaving lets its episodes run before it ends them."""
_GRACE = 4 / 3
"""A host stops acting a lease's time after it last spoke. The rest is for an action then under way."""


@dataclass
class Station:
    """One life of a host."""

    place: object
    actor: Any
    node: str
    lease_s: float
    heard: float
    up: bool = False
    unwanted_since: float | None = None
    leaving: bool = False
    lost: bool = False


class Stations:
    """It lives in the dispatcher, on its loop."""

    def __init__(
        self, books: Registry, clock: Callable[[], float], tell: Callable[[Member, HostLost | News], None]
    ) -> None:
        self._books, self._clock, self._tell = books, clock, tell
        self._stations: dict[str, Station] = {}
        self._names = (f"host-{number}" for number in itertools.count(1))
        self._watches: set[asyncio.Task[None]] = set()

    def __getitem__(self, name: str) -> Station:
        return self._stations[name]

    def __len__(self) -> int:
        return len(self._stations)

    def host_for(self, member: Member) -> str:
        return next((name for name, station in self._serving(member).items() if station.up), "")

    def hear(self, name: str) -> bool:
        """False if that host has been given up."""
        if (station := self._stations.get(name)) is None or station.lost:
            return False
        station.heard = self._clock()
        if not station.up:
            station.up = True
            self._books.rearrange()
        return True

    def revoke(self, lease: Lease) -> None:
        if not (station := self._stations[lease.host]).lost:
            station.actor.revoke.remote(lease.number, lease.phone.id)

    def retiring(self) -> set[str]:
        return {name for name, station in self._stations.items() if self._unwanted(station)}

    def tick(self, now: float) -> None:
        for name, station in list(self._stations.items()):
            silence = (now - station.heard) / (station.lease_s if station.up else _HOST_START_S)
            if silence > 1:
                self._lose(name, "its host fell silent")
            if silence > _GRACE:
                self._books.expire(name)
                del self._stations[name]
        self.retire()
        self.start()

    def start(self) -> None:
        """A host for each command that brings phones and has none."""
        for member in self._suppliers():
            if not self._serving(member):
                name, lease_s = next(self._names), member.rules.lease_s
                actor = (
                    ray.remote(Host)
                    .options(
                        num_cpus=0,
                        max_concurrency=64,
                        max_task_retries=-1,
                        enable_task_events=False,
                        scheduling_strategy=NodeAffinitySchedulingStrategy(member.node, soft=False),
                    )
                    .remote(name, ray.get_runtime_context().current_actor, member.environment, lease_s)
                )
                self._stations[name] = Station(_place_of(member), actor, member.node, lease_s, self._clock())
                self._watches.add(watch := asyncio.create_task(self._watch(name, actor)))
                watch.add_done_callback(self._watches.discard)

    def retire(self) -> None:
        """Close those that no command wants, once their leases have ended."""
        now = self._clock()
        for name, station in self._stations.items():
            station.unwanted_since = (station.unwanted_since or now) if self._unwanted(station) else None
            if station.unwanted_since is None or station.leaving:
                continue
            if not (leases := [lease for lease in self._books.leases.values() if lease.host == name]):
                station.leaving = True
                station.actor.close.remote()
            elif now - station.unwanted_since > _LAST_EPISODES_S:
                station.unwanted_since = now
                for lease in leases:
                    self.revoke(lease)

    def _serving(self, member: Member) -> dict[str, Station]:
        place = _place_of(member)
        return {
            name: s for name, s in self._stations.items() if s.place == place and not (s.lost or s.leaving)
        }

    def _suppliers(self) -> list[Member]:
        return [self._books.members[id_] for id_, roster in self._books.rosters.items() if roster.slots]

    def _unwanted(self, station: Station) -> bool:
        wanted = any(_place_of(member) == station.place for member in self._suppliers())
        return not station.lost and (station.leaving or not wanted)

    async def _watch(self, name: str, actor: Any) -> None:
        try:
            await actor.run.options(max_task_retries=0).remote()
            detail = "its host has closed"
        except ray.exceptions.RayError as error:
            detail = f"its host died ({str(error).strip().splitlines()[-1][:200]})"
        if name in self._stations:
            self._lose(name, detail)
            if not any(lease.host == name for lease in self._books.leases.values()):
                del self._stations[name]

    def _lose(self, name: str, detail: str) -> None:
        if (station := self._stations[name]).lost:
            return
        station.lost = True
        ray.kill(station.actor)
        self._books.lose_host(name, detail)
        for member in self._books.members.values():
            self._tell(member, HostLost(name, detail))
            if _place_of(member) == station.place and not station.up and not station.leaving:
                self._tell(member, News(f"The phones on {member.machine} cannot be held: {detail}"))
        self._books.rearrange()


def _place_of(member: Member) -> object:
    """Commands on one machine share a host, unless they mean different adb servers or users."""
    return member.node, {name: value for name, value in member.environment.items() if name != "PATH"}
