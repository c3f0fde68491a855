"""One batch of work on the farm: asks for phones, starts episodes, and sees that each ends exactly once."""

import queue
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace

from device_farm.episodes.fit import Needs
from device_farm.episodes.guard import may_be_irreversible
from device_farm.episodes.records import Episode, Reply, Step, Watcher, brief
from device_farm.errors import DeviceError
from device_farm.fleet.asker import Ask, Asker
from device_farm.fleet.begun import Begun
from device_farm.fleet.links import Delivery, Links
from device_farm.fleet.membership import Membership, Rejoined
from device_farm.fleet.messages import (
    TICK_S,
    Answer,
    Ended,
    Grant,
    HostLost,
    HostMet,
    Question,
    Request,
    Start,
)
from device_farm.fleet.patience import Patience
from device_farm.fleet.work import Work, retry_of
from device_farm.tasks.shipping import Shipper
from device_farm.tasks.task import Task

_MOST_WAITING = 4096
"""How far down the list idle phones look for work that they can take."""
_POLL_S = 0.05


@dataclass
class Post:
    """What every shift of a command works with."""

    membership: Membership
    links: Links
    begun: Begun
    watcher: Watcher | None
    screenshots: bool
    needs_of: Callable[[Task], Needs]
    patience: Patience
    answered_at: float | None = None
    """When the model last gave a reply."""


@dataclass(frozen=True)
class _Waiting:
    work: Work
    needs: Needs
    place: int
    tried: frozenset[str] = frozenset()


@dataclass
class _Playing:
    waiting: _Waiting
    grant: Grant
    began: float = field(default_factory=time.monotonic)
    steps: tuple[Step, ...] = ()
    asks: list[float] = field(default_factory=list)
    """How long each question was queued for the model."""


class Shift:
    """An episode is open while its lease is in `_playing`; word of any other lease is ignored."""

    def __init__(self, post: Post, work: Iterator[Work | None], tickets: Iterator[int]) -> None:
        self._post, self._membership, self._tickets = post, post.membership, tickets
        self._work: Iterator[Work | None] | None = work
        self._rules, self._patience = post.membership.member.rules, post.patience
        self._waiting: dict[int, _Waiting] = {}
        self._playing: dict[int, _Playing] = {}
        self._requests: list[Request] = []
        self._shipper = Shipper()
        self._asker = Asker(
            self._answer, self._membership.inbox.put, self._rules.model_wait_s, post.answered_at
        )
        self._outlook, self._idle = self._membership.outlook, self._membership.outlook.idle
        self._patience.renew()

    def run(self) -> Generator[Episode | None, None, None]:
        try:
            while True:
                yield from self._draw()
                if not (self._work or self._waiting or self._playing):
                    return
                yield from self._heed(self._events())
                self._take_stock()
                yield None
        finally:
            self._membership.call("withdraw", self._post.links.member)
            self._asker.close()
            self._post.answered_at = self._asker.answered_at

    def _draw(self) -> Iterator[Episode]:
        """A few requests always wait, or a freed phone would go to a command of lower priority."""
        spare = max(2, self._outlook.phones // 8)
        while True:
            room = min(max(spare - len(self._waiting), 0) + self._idle, _MOST_WAITING - len(self._waiting))
            self._idle = 0
            for _ in range(room if self._work else 0):
                try:
                    work = next(self._work)  # type: ignore[arg-type]
                except StopIteration:
                    work = self._work = None
                if work is None:
                    break
                yield from self._admit(
                    _Waiting(work, self._post.needs_of(work.job.task), next(self._tickets))
                )
            if not self._requests:
                return
            requests, self._requests = self._requests, []
            self._idle = self._membership.call("request", self._post.links.member, requests) or 0
            if not self._idle or not self._membership.inbox.empty():
                return

    def _admit(self, waiting: _Waiting) -> Iterator[Episode]:
        job = waiting.work.job
        if phone := self._post.begun.phone_of(job):
            detail = "an earlier command was stopped in this episode, perhaps after an irreversible action"
            yield Episode(job, phone, "environment_error", detail, irreversible=True)
            self._post.begun.remove(job)
        else:
            self._enqueue(waiting)

    def _enqueue(self, waiting: _Waiting) -> None:
        self._waiting[ticket := next(self._tickets)] = waiting
        self._requests.append(Request(ticket, waiting.needs, waiting.place, waiting.tried))

    def _events(self) -> list[object]:
        inbox = self._membership.inbox
        try:
            events = [inbox.get(timeout=_POLL_S)]
        except queue.Empty:
            return []
        return events + [inbox.get() for _ in range(inbox.qsize())]

    def _heed(self, events: list[object]) -> Iterator[Episode]:
        """Phones are set going before anything is stored, so that they do not wait for the disk."""
        if not any(isinstance(event, Rejoined) for event in events):
            for met in (event for event in events if isinstance(event, HostMet)):
                self._post.links.open(met)
            self._start([event for event in events if isinstance(event, Grant)])
        deliveries = [e for e in events if isinstance(e, Delivery) and self._post.links.is_current(e)]
        from_hosts = [event for delivery in deliveries for event in delivery.events]
        if asks := [ask for event in from_hosts if isinstance(event, Question) and (ask := self._ask(event))]:
            self._asker.ask(asks)
        try:
            for event in sorted((*from_hosts, *events), key=lambda event: isinstance(event, Exception)):
                match event:
                    case Exception():
                        raise event
                    case Ended(report, episode) if report.lease in self._playing:
                        yield from self._end(report.lease, episode, report.detail, report.played)
                        self._patience.faults += report.trouble == "teardown"
                    case HostLost(host, detail):
                        self._post.links.drop(host)
                        for lease in [n for n, one in self._playing.items() if one.grant.host == host]:
                            yield from self._end(lease, None, detail)
                    case Rejoined(member):
                        yield from self._begin_again(member)
        finally:
            for delivery in deliveries:
                self._post.links.acknowledge(delivery)

    def _start(self, grants: list[Grant]) -> None:
        starts, unwanted, post = defaultdict(list), [], self._post
        for grant in grants:
            if (waiting := self._waiting.pop(grant.ticket, None)) is None or waiting.work.is_dropped():
                unwanted.append(grant.lease)
                continue
            job = waiting.work.job
            waiting.work.starting()
            brief(waiting.work.policy, job)
            code = {} if grant.node == self._membership.member.node else self._shipper.files_of(job.task)
            by_solution = waiting.work.policy is None
            post.begun.add(job, grant.info.hardware_id)
            self._playing[grant.lease] = _Playing(waiting, grant)
            starts[grant.host].append(
                Start(
                    grant.lease,
                    grant.phone,
                    job,
                    by_solution,
                    post.watcher,
                    post.screenshots,
                    self._rules,
                    code,
                )
            )
        for host, orders in starts.items():
            post.links.send(host, orders)
        if unwanted:
            self._membership.call("give_back", post.links.member, unwanted)

    def _ask(self, question: Question) -> Ask | None:
        if (playing := self._playing.get(question.lease)) is None or not (
            policy := playing.waiting.work.policy
        ):
            return None
        playing.steps += question.prefix.steps
        return Ask(policy, replace(question.prefix, steps=playing.steps), question.lease, playing.grant.host)

    def _answer(self, asks: Sequence[Ask], replies: Sequence[Reply | str]) -> None:
        """On the model's thread."""
        answers = defaultdict(list)
        for ask, reply in zip(asks, replies, strict=True):
            if playing := self._playing.get(ask.lease):
                playing.asks.append(ask.queued_s)
                answers[ask.host].append(Answer(ask.lease, len(ask.prefix.steps), reply))
        for host, orders in answers.items():
            self._post.links.send(host, orders)

    def _end(
        self, lease: int, episode: Episode | None, detail: str, played: bool = True
    ) -> Iterator[Episode]:
        playing = self._playing.pop(lease)
        waiting, info, job = playing.waiting, playing.grant.info, playing.waiting.work.job
        if not played:
            self._patience.last_fault = f"{playing.grant.phone}: {detail}"
            self._post.begun.remove(job)
            self._enqueue(waiting)
            return
        episode = episode or Episode(
            *(job, info.hardware_id, "environment_error", detail, playing.steps),
            irreversible=may_be_irreversible(job.task),
            left_dirty=True,
            seconds=time.monotonic() - playing.began,
        ).on(info)
        queued = [replace(step, queued_s=s) for step, s in zip(episode.steps, playing.asks, strict=False)]
        yield replace(episode, steps=(*queued, *episode.steps[len(queued) :]))
        self._post.begun.remove(job)
        self._patience.count(episode, playing.grant.phone)
        if again := retry_of(episode):
            tried = waiting.tried | {playing.grant.phone}
            self._enqueue(replace(waiting, work=replace(waiting.work, job=again), tried=tried))

    def _begin_again(self, member: str) -> Iterator[Episode]:
        self._post.links.begin_again(member)
        void, self._waiting, self._requests = self._waiting, {}, []
        for waiting in void.values():
            self._enqueue(waiting)
        for lease in list(self._playing):
            yield from self._end(lease, None, "its lease expired")

    def _take_stock(self) -> None:
        if self._membership.failure:
            raise self._membership.failure
        if (outlook := self._membership.outlook).at == self._outlook.at:
            return
        self._outlook, self._idle = outlook, outlook.idle
        if machine := self._post.links.silent(int(max(60, 3 * self._rules.lease_s) / TICK_S)):
            raise DeviceError(
                f"{machine} reaches the cluster's head, but this machine cannot reach it. Allow TCP "
                "between the two, then run the same command to carry on."
            )
        if outlook.stuck:
            self._waiting = {ticket: w for ticket, w in self._waiting.items() if not w.work.is_dropped()}
        self._patience.weigh(outlook, playing=bool(self._playing), waiting=bool(self._waiting))
