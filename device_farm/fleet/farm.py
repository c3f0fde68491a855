"""Hands jobs to idle phones, and answers their questions in batches."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from device_farm.episodes.fit import misfit
from device_farm.episodes.records import Episode, Job, Policy, Prefix, Step, Watcher
from device_farm.errors import DeviceError, InputError
from device_farm.fleet.hold import Slot
from device_farm.fleet.host import Event, Host, Order, Start
from device_farm.fleet.local_ray import local_ray
from device_farm.tasks.task import Task

MOST_RETRIES = 2
_MOST_FAULTS_IN_A_ROW = 4
"""One more than a job's attempts, so that one bad task cannot stop a lone phone."""
_LOOKAHEAD = 256
"""How many jobs may wait for a busy phone while idle phones look further down the list."""

log = logging.getLogger(__name__)


def retry_of(episode: Episode) -> Job | None:
    """The job that collects an episode again, if it said nothing of the policy and may be repeated."""
    spoiled = episode.ending in ("environment_error", "interrupted")
    if spoiled and not episode.irreversible and episode.job.attempt < MOST_RETRIES:
        return replace(episode.job, attempt=episode.job.attempt + 1)
    return None


@contextmanager
def open_farm(
    slots: Sequence[Slot], watcher: Watcher | None = None, *, screenshots: bool = False
) -> Iterator["Farm"]:
    """Hold some phones for the block."""
    with local_ray():
        import ray

        host: Any = ray.remote(num_cpus=0)(Host).remote(slots, watcher, screenshots, str(Path.home()))
        try:
            yield Farm(host, watcher)
        finally:
            _call(host.close)
            ray.kill(host)


def _call(method: Any, *arguments: object) -> Any:
    import ray

    try:
        return ray.get(method.remote(*arguments))
    except ray.exceptions.RayActorError as error:
        raise DeviceError(
            "The process that holds the phones died; run the same command to carry on"
        ) from error


class Farm:
    def __init__(self, host: Any, watcher: Watcher | None) -> None:
        self._host, self._watcher = host, watcher
        self.phones, faults = _call(host.open)
        if not self.phones:
            raise DeviceError(f"No phone can be used. {next(iter(faults.values()))}")
        for fault in faults.values():
            log.warning("Going on without a phone. %s", fault)

    def require(self, task: Task) -> None:
        """Raises InputError if no phone could ever take the task."""
        if all(misfit(task, info) for info in self.phones.values()):
            reasons = dict.fromkeys(misfit(task, info) for info in self.phones.values())
            raise InputError(
                f"No phone can take {task.template}: it needs {', or '.join(list(reasons)[:3])}. "
                "Add such a phone or install the app, name task files for these phones "
                "(tasks.files=[FILE]), or use virtual phones (preset=demo)"
            )

    def run(self, jobs: Iterable[Job], policy: Policy | None) -> Iterator[Episode]:
        """Yield every attempt as it ends. With no policy, each task's solution acts.

        A job is drawn only when a phone is free for it. Run the iterator to its end before the next call.
        """
        line = _Line(self, iter(jobs))
        busy: dict[str, tuple[Step, ...]] = {}
        orders: dict[str, Order] = {}
        while True:
            for phone in line.usable():
                if phone not in busy and (job := line.next_for(phone)):
                    busy[phone], orders[phone] = (), Start(job, by_solution=policy is None)
            # Even with nothing to do, this tells the host that its last episodes are stored.
            events: dict[str, Event] = _call(self._host.exchange, orders)
            if not busy:
                line.finish()
                return
            questions = {}
            for phone, event in events.items():
                if isinstance(event, Prefix):
                    busy[phone] += event.steps
                    questions[phone] = replace(event, steps=busy[phone])
                else:
                    del busy[phone]
                    yield event
                    line.ended(phone, event, self._is_at_fault(event))
            replies = policy.act(list(questions.values())) if policy and questions else []
            orders = dict(zip(questions, replies, strict=True))

    def _lacks(self, phone: str, task: Task) -> str:
        return misfit(task, self.phones[phone])

    def _is_at_fault(self, episode: Episode) -> bool:
        if episode.ending == "interrupted" and self._watcher and episode.last_screen:
            alert = self._watcher.watch(episode.last_screen)
            return alert is not None and alert.advice != "go_on"
        return episode.ending == "environment_error"


class _Line:
    """The jobs that wait, and the phones that may take them."""

    def __init__(self, farm: Farm, jobs: Iterator[Job]) -> None:
        self._farm, self._jobs = farm, jobs
        self._waiting: list[tuple[Job, frozenset[str]]] = []
        self._tried: dict[str, frozenset[str]] = {}
        self._faults: Counter[str] = Counter()
        self._last_fault = ""

    def usable(self) -> list[str]:
        return [phone for phone in self._farm.phones if self._faults[phone] < _MOST_FAULTS_IN_A_ROW]

    def next_for(self, phone: str) -> Job | None:
        for index, (job, tried) in enumerate(self._waiting):
            if self._suits(phone, job, tried):
                del self._waiting[index]
                self._tried[phone] = tried
                return job
        while len(self._waiting) < _LOOKAHEAD and (drawn := next(self._jobs, None)):
            self._farm.require(drawn.task)
            if self._suits(phone, drawn, frozenset()):
                self._tried[phone] = frozenset()
                return drawn
            self._waiting.append((drawn, frozenset()))
        return None

    def ended(self, phone: str, episode: Episode, at_fault: bool) -> None:
        self._faults[phone] = self._faults[phone] + 1 if at_fault else 0
        if at_fault:
            self._last_fault = f"{phone}: {episode.detail}"
        if self._faults[phone] == _MOST_FAULTS_IN_A_ROW:
            log.warning(
                "Resting a phone after %d faults in a row. %s", _MOST_FAULTS_IN_A_ROW, self._last_fault
            )
        if again := retry_of(episode):
            self._waiting.append((again, self._tried[phone] | {phone}))

    def finish(self) -> None:
        if self._waiting or next(self._jobs, None) is not None:
            raise DeviceError(
                f"Every phone that could do the work keeps failing. {self._last_fault}\n"
                "Mend that, then run the same command to carry on."
            )

    def _suits(self, phone: str, job: Job, tried: frozenset[str]) -> bool:
        """A retry goes to a phone that has not tried it, if there is one."""
        if self._farm._lacks(phone, job.task):
            return False
        return phone not in tried or all(
            other in tried or self._farm._lacks(other, job.task) for other in self.usable()
        )
