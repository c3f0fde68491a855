"""Lets a teacher drive for a while once the learner has gone wrong."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel

from anomaly_taxonomy.aside import Aside
from anomaly_taxonomy.asking import ask, quoted, show_steps
from anomaly_taxonomy.chat import Chat
from anomaly_taxonomy.correctors import MAP, TAXONOMY, Guide
from anomaly_taxonomy.derive.settings import TakeoverSettings
from anomaly_taxonomy.derive.steps import RULE, was_futile
from anomaly_taxonomy.derive.undoing import undo
from anomaly_taxonomy.derive.words import in_words
from anomaly_taxonomy.detect.detector import BUNDLED, Detector
from anomaly_taxonomy.detect.layers import is_mute
from anomaly_taxonomy.detect.screen import Finding
from anomaly_taxonomy.respond import respond
from anomaly_taxonomy.review import in_the_way
from anomaly_taxonomy.taxonomy import STUCK
from anomaly_taxonomy.teacher import TEACHER, right_action
from device_farm.actions import INPUTS, Target
from device_farm.episodes.guard import Fence
from device_farm.episodes.records import (
    Episode,
    Job,
    Policy,
    Prefix,
    Reply,
    Step,
    brief,
    concurrency_of,
    filled_in,
)
from device_farm.episodes.solution import SOLUTION, advice
from device_farm.errors import DeviceError
from device_farm.tasks.task import Task

log = logging.getLogger(__name__)

TAKEOVER = "takeover:"
"""Starts the actor of a teacher's step. Who knew the action follows."""
_STEPS_SCORED_WITH = 4
_SCORE = (
    "A phone agent is at work on a task, and its latest steps are shown. Did the last action help with it?"
)
_Result = TypeVar("_Result")


class _Score(BaseModel):
    helped: bool


def is_taught(step: Step) -> bool:
    return step.reply.actor.startswith(TAKEOVER)


def was_taken_over(episode: Episode) -> bool:
    """If so, its outcome says nothing of the learner alone."""
    return any(is_taught(step) for step in episode.steps)


@dataclass
class _Ride:
    """An episode under way. Each screen is looked at once, however often the farm asks about it."""

    task: Task
    length: int = -1
    """Of the prefix that was looked at last."""
    covered: dict[int, Finding] = field(default_factory=dict)
    right: Target | None = None
    source: str = ""
    urgent: bool = False
    """An anomaly or obstacle is in the way. Only the taxonomy drives there, so no model meets a captcha."""
    bad: int = 0
    takeovers: int = 0
    until: int = 0
    """The teacher has the steps before this one."""
    deadline: float = 0.0


class Takeover:
    """A policy that wraps the learner. With no `teacher` model, the correctors drive where they know how."""

    def __init__(
        self,
        policy: Policy,
        settings: TakeoverSettings,
        detector: Detector = BUNDLED,
        teacher: Chat | None = None,
        guide: Guide | None = None,
    ) -> None:
        self._policy, self._settings, self._detector = policy, settings, detector.offline()
        self.concurrency = concurrency_of(policy)
        self._teacher, self._pool = teacher, Aside(teacher.endpoint.concurrency if teacher else 1)
        self._guide = guide
        self._rides: dict[str, _Ride] = {}

    def brief(self, job: Job) -> None:
        self._rides[job.key] = _Ride(job.task)
        brief(self._policy, job)

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        """The learner gets all the phones that no teacher drives, in one call."""
        rides = [self._rides[prefix.key] for prefix in prefixes]
        scores = [self._look(ride, prefix) for ride, prefix in zip(rides, prefixes, strict=True)]
        deadline = time.monotonic() + self._settings.seconds
        for ride, score in zip(rides, scores, strict=True):
            ride.bad += bool(score and (answer := _awaited(score, deadline)) and not answer.helped)
        drives = [self._drive(ride, prefix) for ride, prefix in zip(rides, prefixes, strict=True)]
        return filled_in([drive and drive() for drive in drives], prefixes, self._policy)

    def _look(self, ride: _Ride, prefix: Prefix) -> Future[_Score | None] | None:
        """Score the learner's last step by rule, or else ask the teacher; and see who knows the next."""
        length = len(prefix.steps)
        if length == ride.length or (ride.takeovers == self._settings.times and length >= ride.until):
            return None
        due, was_covered = ride.right, length - 1 in ride.covered
        self._consult(ride, prefix)
        if not length or is_taught(prefix.steps[-1]):
            return None
        if due and due.accepts(prefix.steps[-1].action):
            return None
        if due and not was_covered and ride.right is None and length not in ride.covered:
            ride.right, ride.source = undo(prefix), RULE
        is_lost = (
            bool(ride.task.solution) and not was_covered and length not in ride.covered and not ride.right
        )
        if due or is_lost or was_futile(prefix, length - 1) or _is_a_repeat(prefix):
            ride.bad += 1
        elif self._teacher and self._settings.scored_by_model:
            steps = show_steps(prefix.steps[-_STEPS_SCORED_WITH:], prefix.screen)
            material = [f"Task: {quoted(prefix.instruction)}", *steps]
            return self._pool.submit(ask, self._teacher, _SCORE, material, _Score)
        return None

    def _consult(self, ride: _Ride, prefix: Prefix) -> None:
        ride.length = len(prefix.steps)
        may_drive = ride.bad + 1 >= self._settings.after or ride.length < ride.until
        # OCR would hold up every phone of the batch, so it is left until a teacher may act.
        is_read = may_drive or not is_mute(prefix.screen)
        if is_read and (finding := in_the_way(ride.task, prefix, self._detector)):
            ride.covered[ride.length] = finding
            ride.right = None if finding.doubtful else respond(prefix, finding, self._detector)
            may_be_a_wall = finding.advice not in (None, "go_on")
            ride.source = TAXONOMY
            ride.urgent = may_be_a_wall or not (finding.doubtful or finding.cause == STUCK)
        else:
            ride.right = advice(ride.task, prefix, ride.covered)[-1] if ride.task.solution else None
            ride.source, ride.urgent = SOLUTION, False
            if ride.right is None and self._guide:
                findings = [ride.covered.get(at) for at in range(ride.length + 1)]
                known = self._guide(ride.task).correct(prefix, findings)[-1]
                ride.right, ride.source = next(iter(known), None), MAP

    def _drive(self, ride: _Ride, prefix: Prefix) -> Callable[[], Reply | None] | None:
        """Ask whoever has the phone, and give what waits for the reply. None if the learner has it."""
        settings, length, now = self._settings, len(prefix.steps), time.monotonic()
        teacher = None if ride.urgent else self._teacher
        if now >= ride.deadline or not (teacher or ride.right):
            ride.until = min(ride.until, length)
        is_due = ride.bad >= settings.after and ride.takeovers < settings.times
        if is_due and (teacher or ride.right):
            ride.bad, ride.takeovers = 0, ride.takeovers + 1
            ride.until, ride.deadline = length + settings.steps, now + settings.seconds
        if length >= ride.until:
            return None
        asked = self._pool.submit(right_action, teacher, prefix, ride.task.allow) if teacher else None
        return lambda: _reply(ride, prefix, asked)


def _reply(ride: _Ride, prefix: Prefix, asked: Future[tuple[Target, str] | None] | None) -> Reply | None:
    """The model's, if the guard would let it through; else a corrector's; else the teacher hands back."""
    said = asked and _awaited(asked, ride.deadline)
    if said and not Fence(ride.task).crossed_by(said[0].action, prefix.screen):
        return Reply(TAKEOVER + TEACHER, said[1], said[0].action)
    if ride.right:
        return Reply(
            TAKEOVER + ride.source, in_words("en", ride.right.action, prefix.screen), ride.right.action
        )
    ride.until = len(prefix.steps)
    return None


def _is_a_repeat(prefix: Prefix) -> bool:
    """Whether the last input had been tried on the same screen before."""
    *earlier, last = prefix.steps
    same = (step for step in earlier if step.action == last.action)
    is_input = last.action is not None and last.action.kind in INPUTS
    return is_input and any(step.screen.looks_like(last.screen) for step in same)


def _awaited(future: Future[_Result], deadline: float) -> _Result | None:
    """A teacher that is slow or down must not hold up the learner's phones."""
    try:
        return future.result(max(0, deadline - time.monotonic()))
    except (TimeoutError, DeviceError) as error:
        future.cancel()
        log.warning("The learner carries on without the teacher: %s", str(error) or "it took too long")
        return None
