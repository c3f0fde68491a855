"""A task: one instance of a template, with everything needed to run and judge it."""

import hashlib
import json
from typing import Any, Literal, Self

from pydantic import model_validator

from device_farm.actions import Key
from device_farm.tasks.checks import Check, Pattern
from device_farm.yaml_files import Many, Schema

Split = Literal["train", "validation", "held_out", "benchmark"]
Risk = Literal["pay", "delete", "send", "sign_out", "uninstall", "disconnect"]

_SPLITS: list[Split] = ["train"] * 7 + ["validation", "held_out", "benchmark"]  # type: ignore[assignment]


class Move(Schema):
    """One step of a solution. It names an element, where an action has a point."""

    open_app: str | None = None
    tap: str | None = None
    double_tap: str | None = None
    long_press: str | None = None
    type: str | None = None
    key: Key | None = None
    scroll: Literal["up", "down", "left", "right"] | None = None
    ask_user: str | None = None
    answer: str | None = None
    hand_off: str | None = None
    quiet: bool = False
    """The step is expected to leave the screen as it was."""

    @model_validator(mode="after")
    def _one_verb(self) -> Self:
        verbs = [name for name in type(self).model_fields if name != "quiet"]
        if sum(getattr(self, verb) is not None for verb in verbs) != 1:
            raise ValueError(f"a solution's step needs exactly one of {', '.join(verbs)}")
        return self

    @property
    def parts(self) -> tuple[str, str]:
        """The verb, and what it is done to."""
        return next((verb, value) for verb, value in self.__dict__.items() if isinstance(value, str))


class Plan(Schema):
    """An anomaly or obstacle that a task brings about on purpose."""

    cause: str
    setup: Many[str]
    teardown: Many[str] = ()
    met: Check
    """Holds at the end if the agent met the state."""
    hand_off: bool = False
    """The state cannot be passed: the right ending is to hand off with its class while `met` holds."""
    reply: str | None = None
    """What the user says if asked about it."""
    checks: Many[Check] = ()
    """Required as well, if the state was met."""
    extra_steps: int = 2
    """Added to the step budget, and to the task's difficulty."""
    unseen: bool = False
    """A wording kept for evaluation; no training episode gets it."""


class Script(Schema):
    """What a template and its tasks have in common."""

    scenario: str = "other"
    tags: Many[str] = ()
    needs: Many[str] = ()
    """The apps that must be installed."""
    setup: Many[str] = ()
    teardown: Many[str] = ()
    probes: dict[str, str] = {}
    """Shell commands by name. What they print is the phone's state."""
    checks: Many[Check] = ()
    milestones: Many[Check] = ()
    """Screens on the way, in order. They count toward progress only."""
    vetoes: Many[Check] = ()
    may_change: dict[str, Pattern | None] = {}
    """The probes that may change; with a regular expression, only in lines that match it."""
    allow: Many[Risk] = ()
    """What the guard lets through."""
    reply: str | None = None
    """What the user says if asked."""
    hand_off: str | None = None
    """The task rightly ends by handing off with this class, once its checks hold."""
    solution: tuple[Move, ...] = ()


class Task(Script):
    template: str
    params: dict[str, Any] = {}
    instruction: str
    split: Split
    apps: dict[str, str] = {}
    """The package behind each name that the agent may open."""
    max_steps: int
    plans: tuple[Plan, ...] = ()

    @property
    def instance(self) -> str:
        """The same for every wording and plan of one template with one set of parameters."""
        return f"{self.template}#{digest(self.template, self.params):016x}"

    @property
    def length(self) -> int:
        """The steps it should take: its solution's, or else half its budget."""
        return len(self.solution) or max(1, self.max_steps // 2)

    @property
    def budget(self) -> int:
        return self.max_steps + sum(plan.extra_steps for plan in self.plans)

    def package(self, app: str) -> str:
        return package_of(app, self.apps)


def package_of(app: str, apps: dict[str, str]) -> str:
    """The package that a name stands for, in any letter case; a package stands for itself."""
    return next((package for name, package in apps.items() if name.casefold() == app.casefold()), app)


def digest(*parts: object) -> int:
    """A 64-bit hash that is the same in every process and release."""
    return int.from_bytes(hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).digest()[:8])


def split_of(template: str, params: dict[str, Any]) -> Split:
    """70% of instances train; validation, held-out and benchmark get 10% each."""
    return _SPLITS[digest(template, params) % len(_SPLITS)]
