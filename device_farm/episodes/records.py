"""An episode, and the policy that makes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol, runtime_checkable

from device_farm.actions import Action
from device_farm.device import DeviceInfo, Platform, device_kind
from device_farm.screen import Screen
from device_farm.tasks.task import Risk, Task

Ending = Literal[
    "finished", "handed_off", "out_of_steps", "malformed_reply", "vetoed", "interrupted", "environment_error"
]
SPOILED: tuple[Ending, ...] = ("environment_error", "interrupted")
Advice = Literal["go_on", "cool_down", "wait_for_person"]
"""What a phone should do before its next episode."""


@dataclass(frozen=True)
class Reply:
    """What a policy said, and what that means."""

    actor: str
    """Who acted: a policy's version, or `solution`."""
    text: str
    action: Action | None
    """None if the text names no action."""
    token_ids: tuple[int, ...] = ()
    logprobs: tuple[float, ...] = ()
    cost: float = 0.0
    """In the currency of the endpoint's prices."""
    prompt_tokens: int = 0
    reply_tokens: int = 0


@dataclass(frozen=True)
class Step:
    screen: Screen
    """What the agent saw before it acted."""
    reply: Reply
    response: str = ""
    """The user's answer to a question, or why the phone or the guard refused the action."""
    think_s: float = 0.0
    act_s: float = 0.0
    queued_s: float = 0.0
    """The part of `think_s` that it waited for the model to be free."""

    @property
    def action(self) -> Action | None:
        return self.reply.action


@dataclass(frozen=True)
class Prefix:
    """An episode so far. It is all that a learner or a detector gets."""

    instruction: str
    steps: tuple[Step, ...]
    screen: Screen
    seed: int = 0
    """For a policy that samples."""
    key: str = ""
    """Its episode's, while that is being played."""

    @property
    def screens(self) -> list[Screen]:
        """One for each step, and the current one."""
        return [*(step.screen for step in self.steps), self.screen]

    def first(self, length: int) -> "Prefix":
        """This prefix as it stood after `length` steps."""
        if length == len(self.steps):
            return self
        return Prefix(self.instruction, self.steps[:length], self.steps[length].screen)

    def changed(self, index: int) -> bool:
        """Whether the step at `index`, counted from 0, changed the screen."""
        after = self.steps[index + 1].screen if index + 1 < len(self.steps) else self.screen
        return not after.looks_like(self.steps[index].screen)


class Policy(Protocol):
    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        """One reply for each of the phones that are waiting. Raises PolicyError if there is none to give.

        The farm makes one call at a time, from a thread of its own. A policy whose server batches by itself
        has a `concurrency` above 1, and then gets up to that many calls at once, each for one phone.
        """


def concurrency_of(policy: Policy) -> int:
    return int(getattr(policy, "concurrency", 1))


def filled_in(replies: Sequence[Reply | None], prefixes: Sequence[Prefix], policy: Policy) -> list[Reply]:
    """For a policy that wraps another, which gets all the prefixes that have no reply, in one call."""
    rest = [prefix for prefix, reply in zip(prefixes, replies, strict=True) if reply is None]
    asked = iter(policy.act(rest) if rest else ())
    return [reply or next(asked) for reply in replies]


@dataclass(frozen=True)
class Alert:
    """A state that ends an episode that did not plan it."""

    cause: str
    advice: Advice


class Watcher(Protocol):
    def watch(self, screen: Screen) -> Alert | None: ...


class User(Protocol):
    """A person at the keyboard, in place of a task's scripted replies."""

    def answer(self, question: str) -> str: ...

    def allows(self, risk: Risk, action: Action, screen: Screen) -> bool:
        """Whether the guard may let this one action through."""


@dataclass(frozen=True)
class Job:
    """A request for one episode."""

    group: str
    member: int
    task: Task
    attempt: int = 0

    @property
    def key(self) -> str:
        return f"{self.group}/{self.member}/{self.attempt}"


@runtime_checkable
class Briefed(Protocol):
    """A policy that, unlike a learner, may know the task: a teacher or a replay."""

    def brief(self, job: Job) -> None:
        """Called before each attempt starts. Its prefixes will carry `job.key`."""


def brief(policy: Policy | None, job: Job) -> None:
    """Tell the policy of the job, if it is one that may know."""
    if isinstance(policy, Briefed):
        policy.brief(job)


@dataclass(frozen=True)
class Episode:
    job: Job
    device: str
    """The phone's hardware id."""
    ending: Ending
    detail: str = ""
    """The error, the veto or the interruption's cause."""
    steps: tuple[Step, ...] = ()
    last_screen: Screen | None = None
    state_before: dict[str, str] = field(default_factory=dict)
    state_after: dict[str, str] = field(default_factory=dict)
    irreversible: bool = False
    """Something may have been paid, sent or deleted."""
    left_dirty: bool = False
    """Its teardown did not succeed."""
    app_versions: dict[str, str] = field(default_factory=dict)
    locale: str = ""
    platform: Platform = "android"
    seconds: float = 0.0
    """The phone's time, from setup to teardown."""
    phone_model: str = ""
    simulated: bool = False

    @property
    def device_kind(self) -> str:
        return device_kind(self.platform, self.simulated)

    @property
    def key(self) -> str:
        return self.job.key

    @property
    def task(self) -> Task:
        return self.job.task

    @property
    def screens(self) -> list[Screen]:
        """One for each step, and the last if there is one."""
        return [step.screen for step in self.steps] + ([self.last_screen] if self.last_screen else [])

    @property
    def handed_off_as(self) -> str | None:
        """The class that its last step named, if that was a hand-off."""
        action = self.steps[-1].action if self.steps else None
        return action.anomaly if action and action.kind == "hand_off" else None

    @property
    def spoiled(self) -> bool:
        """Whether the rig, or something from outside, ended it. It then says nothing of the policy."""
        return self.ending in SPOILED

    def prefix(self, length: int | None = None) -> Prefix:
        """The episode as it stood after `length` steps, or after them all."""
        steps, screens = self.steps[:length], self.screens
        if len(screens) == len(steps):
            raise IndexError(f"{self.key} has no screen after {len(steps)} steps")
        return Prefix(self.task.instruction, steps, screens[len(steps)])

    def on(self, phone: DeviceInfo) -> "Episode":
        """With what reports need to know of its phone."""
        return replace(
            self,
            locale=phone.locale,
            platform=phone.platform,
            phone_model=phone.model,
            simulated=phone.simulated,
        )
