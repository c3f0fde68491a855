"""The farm, as a command uses it."""

import itertools
import logging
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from device_farm.device import DeviceInfo
from device_farm.episodes.fit import Needs, account_key, accounts_of
from device_farm.episodes.records import Episode, Job, Policy, Watcher
from device_farm.errors import DeviceError, InputError
from device_farm.fleet.begun import Begun
from device_farm.fleet.cluster import on_cluster
from device_farm.fleet.driver import DISPATCHER, NAMESPACE
from device_farm.fleet.hold import Slot
from device_farm.fleet.links import Links
from device_farm.fleet.membership import Membership
from device_farm.fleet.messages import Glimpse, News, PhoneStatus, Roster
from device_farm.fleet.patience import Patience
from device_farm.fleet.rules import Rules
from device_farm.fleet.shift import Post, Shift
from device_farm.fleet.work import Work
from device_farm.tasks.task import Task

_STRAGGLERS_S = 15
"""How long the first episode waits for the last phone to connect."""

log = logging.getLogger(__name__)


@contextmanager
def open_farm(
    phones: Sequence[Slot] | Roster,
    watcher: Watcher | None = None,
    *,
    screenshots: bool = False,
    rules: Rules | None = None,
    cluster: str | None = None,
    title: str = "",
    tags: Sequence[str] = (),
    lends: bool = False,
    alarm: Callable[[News], None] | None = None,
    notes: Path | None = None,
) -> Iterator["Farm"]:
    """Join the farm for the block, bringing these phones. Private phones make a farm of their own.

    `notes` is a folder for what a killed command must tell the next.
    """
    roster = phones if isinstance(phones, Roster) else Roster(tuple(phones))
    private = any(slot.private for slot in roster.slots)
    with on_cluster(cluster, shared=not private):
        membership = Membership(
            roster, rules or Rules(), private=private, title=title, tags=tuple(tags), lends=lends, alarm=alarm
        )
        with closing(Farm(membership, watcher, screenshots, Begun(None if private else notes))) as farm:
            yield farm


def farm_statuses() -> list[PhoneStatus]:
    """Of every phone on the cluster that this process is connected to."""
    return list(_ask_the_dispatcher("statuses") or ())


def farm_glimpses(known: Mapping[str, float]) -> dict[str, Glimpse]:
    """Of those of these phones that have a host, where there is one of another time."""
    return dict(_ask_the_dispatcher("glimpses", known) or {})


def _ask_the_dispatcher(method: str, *arguments: object) -> Any:
    import ray

    try:
        return ray.get(getattr(ray.get_actor(DISPATCHER, NAMESPACE), method).remote(*arguments))
    except (ValueError, ray.exceptions.RayActorError):  # No command and no host is there.
        return None


class Farm:
    def __init__(
        self, membership: Membership, watcher: Watcher | None, screenshots: bool, begun: Begun
    ) -> None:
        self._membership, self._tickets = membership, itertools.count(1)
        patience = Patience(membership.member.rules)
        self._post = Post(membership, Links(membership), begun, watcher, screenshots, self.require, patience)
        self._takeable: set[Needs] = set()
        self._met = False
        self._shift: Generator[Episode | None, None, None] | None = None

    def run(self, jobs: Iterable[Job], policy: Policy | None) -> Iterator[Episode]:
        """Yield every attempt as it ends. With no policy, each task's solution acts."""
        with closing(self.serve(Work(job, policy) for job in jobs)) as episodes:
            yield from filter(None, episodes)

    def serve(self, work: Iterable[Work | None]) -> Generator[Episode | None, None, None]:
        """Yield every attempt as it ends, and None now and then. Store each before asking for the next.

        Work is drawn shortly before a phone is free for it; a None there means that nothing may start yet.
        Closing the iterator ends the episodes under way. One runs at a time.
        """
        self._meet()
        self._shift = Shift(self._post, iter(work), self._tickets).run()
        yield from self._shift

    def close(self) -> None:
        """Nothing may call Ray afterwards, since that would start an instance with Ray's own defaults."""
        try:
            if self._shift:
                self._shift.close()
        finally:
            self._post.links.begin_again("")
            self._membership.leave()

    def require(self, task: Task) -> Needs:
        """Raises InputError if no phone of the farm could ever take the task."""
        if (needs := Needs.of(task)) not in self._takeable:
            self._meet()
            reasons = dict.fromkeys(needs.misfit(s.info, s.labels) for s in self._usable() if s.info)
            if reasons and "" not in reasons:
                raise InputError(
                    f"No phone can take {task.template}: it needs {', or '.join(list(reasons)[:3])}. "
                    "Add such a phone or install the app, name task files for these phones "
                    "(tasks.files=[FILE]), or use virtual phones (preset=demo)"
                )
            self._takeable.add(needs)
        return needs

    @property
    def phones(self) -> dict[str, DeviceInfo]:
        self._meet()
        return {status.name: status.info for status in self._usable() if status.info}

    @property
    def size(self) -> int:
        """How many `phones` there are, without fetching their apps."""
        self._meet()
        return sum(status.info is not None for status in self._usable(brief=True))

    def statuses(self, *, brief: bool = False) -> list[PhoneStatus]:
        """Of the phones that the command brought, and those that hosts lend. `brief` leaves out apps."""
        if self._membership.failure:
            raise self._membership.failure
        return self._membership.call("statuses", self._membership.member.id, brief) or []

    def enrol(self, roster: Roster) -> None:
        """Say which phones have come, gone, or been paused or resumed."""
        self._membership.enrol(roster)

    def _usable(self, *, brief: bool = False) -> list[PhoneStatus]:
        return [s for s in self.statuses(brief=brief) if self._membership.member.takes(s.labels)]

    def _meet(self) -> None:
        """Wait for the phones to connect. If none can, say so now and not after `patience_s`."""
        began = time.monotonic()
        while not self._met:
            statuses, waited = self._usable(brief=True), time.monotonic() - began
            states = Counter(status.state for status in statuses)
            at_work = states["idle"] + states["busy"]
            # A host that has died is being started again.
            coming = any(s.state == "connecting" or (s.state == "offline" and not at_work) for s in statuses)
            if not coming or waited > (_STRAGGLERS_S if at_work else self._hung_s):
                _require_any(statuses, self._membership.member.tags)
                _warn_of_shared_accounts(statuses)
                self._met = True
            time.sleep(0.1)

    @property
    def _hung_s(self) -> float:
        return max(self._membership.member.rules.hung_s, 60)


def _require_any(statuses: list[PhoneStatus], tags: tuple[str, ...]) -> None:
    if not statuses:
        raise InputError(
            f"No phone has the tag {' or '.join(tags)}; see `flywheel devices list`"
            if tags
            else "The farm has no phone; use `flywheel devices add --all` or `flywheel cluster join`"
        )
    if not (unpaused := [status for status in statuses if status.state != "paused"]):
        raise InputError("Every phone that could do this is paused; see `flywheel devices resume`")
    if all(s.state in ("connecting", "offline", "quarantined") and not s.episodes for s in unpaused):
        raise DeviceError(f"No phone can be used. {unpaused[0].reason or 'None has answered.'}")


def _warn_of_shared_accounts(statuses: list[PhoneStatus]) -> None:
    signed_in = ({*map(account_key, accounts_of(s.info, s.labels))} for s in statuses if s.info)
    shared = Counter(itertools.chain.from_iterable(signed_in))
    for account, phones in shared.most_common(3):
        if phones > 1:
            log.info(
                "%d phones share the account %s, and take turns with it. A task that does not touch it can "
                "say `accounts: []`.",
                *(phones, account),
            )
