"""A task: one instance of a template, with everything needed to run and judge it."""

import copy
import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from device_farm.actions import KEYS, Key
from device_farm.device import Platform
from device_farm.tasks.checks import Check, Pattern, leaves
from device_farm.tasks.foreign.phoneshell_terms import Step
from device_farm.tasks.hooks import Hook
from device_farm.yaml_files import Many, Schema, Word

Split = Literal["train", "validation", "held_out", "benchmark"]
Risk = Literal["pay", "delete", "send", "sign_out", "uninstall", "disconnect"]
RiskLevel = Literal["low", "medium", "high"]

_SPLITS: list[Split] = ["train"] * 7 + ["validation", "held_out", "benchmark"]  # type: ignore[assignment]


Apps = dict[str, str | dict[Platform, str]]
"""The package behind each name: one, or one for each platform."""
_MODIFIERS = ("quiet", "optional", "to", "under", "app")


class _Input(Schema):
    """It names an element, where an action has a point."""

    open_app: str | None = None
    tap: str | None = None
    double_tap: str | None = None
    long_press: str | None = None
    type: str | None = None
    key: Key | None = None
    scroll: Literal["up", "down", "left", "right"] | None = None

    @model_validator(mode="after")
    def _one_verb(self) -> Self:
        verbs = [name for name in type(self).model_fields if name not in _MODIFIERS]
        given = {verb for verb in verbs if getattr(self, verb) is not None}
        if len(given) != 1 and given != {"android", "ios"}:
            raise ValueError(f"a step needs exactly one of {', '.join(verbs)}")
        return self

    @property
    def parts(self) -> tuple[str, str]:
        """The verb, and what it is done to."""
        return next((verb, value) for verb, value in self.__dict__.items() if isinstance(value, str))


class Move(_Input):
    """One step of a solution."""

    leave_app: str | None = None
    """Back, until this app is no longer in front or the screen stays as it is."""
    back_to: str | None = None
    """Back, until the page with this title shows."""
    ask_user: str | None = None
    answer: str | None = None
    read: str | None = None
    """Answers with the value beside this label."""
    hand_off: str | None = None
    quiet: bool = False
    """The step is expected to leave the screen as it was."""

    @model_validator(mode="before")
    @classmethod
    def _not_a_word(cls, given: Any) -> Any:
        if given == "done":
            raise ValueError("leave out `done`; every solution ends with it")
        if isinstance(given, str):
            example = f"key: {given}" if given in KEYS else "tap: Save"
            raise ValueError(f"{given[:60]!r} is not a step; write `{example}`, with a colon and a space")
        return given


class Chore(_Input):
    """An entry of a setup or teardown that is not a shell command."""

    switch: str | None = None
    to: Annotated[str, Field(pattern=r"^(on|off|before|\{[\w.]+\})$")] | None = None
    """In a teardown, `before` is as the setup found it."""
    under: str | None = None
    """The title of the switch's page."""
    stop_app: str | None = None
    call: Hook | None = None
    phoneshell: Step | None = None
    revoke: str | None = None
    """A permission of `app`."""
    app: str | None = None
    clear_app: str | None = None
    network: Literal["off"] | None = None
    android: "Entries | None" = None
    ios: "Entries | None" = None
    optional: bool = False
    """It is skipped if its element is not there."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.switch is None) != (self.to is None):
            raise ValueError("`switch` and `to` go together, as in {switch: Bluetooth, to: off}")
        if self.under is not None and self.switch is None:
            raise ValueError("`under` belongs to a `switch`")
        if (self.revoke is None) != (self.app is None):
            raise ValueError("`revoke` and `app` go together, as in {revoke: CAMERA, app: Notes}")
        return self

    @property
    def needs_shell(self) -> bool:
        return bool(self.revoke or self.clear_app or self.network)

    @property
    def move(self) -> Move:
        return Move.model_validate(dict([self.parts]))

    def __str__(self) -> str:
        return str(self.phoneshell) if self.phoneshell else '{} "{}"'.format(*self.parts)


Entries = Many[str | Chore]
Chore.model_rebuild()


def chores_on(platform: Platform, entries: Iterable[str | Chore]) -> Iterator[str | Chore]:
    """The entries that hold for one platform, in order."""
    for entry in entries:
        if isinstance(entry, str) or (entry.android is None and entry.ios is None):
            yield entry
        else:
            yield from chores_on(platform, getattr(entry, platform) or ())


class Call(Schema):
    """A probe that is a function of the user's."""

    call: Hook


class Plan(Schema):
    """An anomaly or obstacle that a task brings about on purpose."""

    cause: str
    setup: Entries
    teardown: Entries = ()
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
    tags: Many[Word] = ()
    needs: Many[str] = ()
    """The apps that must be installed, and that the agent must stay in."""
    roams: bool = False
    """The agent may use other apps too."""
    models: Many[str] = ()
    """If given, only phones of these models take it."""
    platforms: Many[Platform] = ()
    """If given, only phones of these platforms take it."""
    phone_tags: Many[Word] = ()
    """Only phones with all of these tags take it."""
    accounts: Many[Word] | None = None
    """The accounts that it needs and holds, by name or by app. If not given, it holds all on its phone."""
    risk: RiskLevel | None = None
    """If not given: high if it may pay, medium if it has any other `allow`, else low."""
    setup: Entries = ()
    start: Many[Check] = ()
    """What must hold once the setup is done."""
    teardown: Entries = ()
    probes: dict[str, str | Call] = {}
    """Shell commands or functions, by name. What they give is the phone's state."""
    checks: Many[Check] = ()
    milestones: Many[Check] = ()
    """What must come about on the way, in order."""
    vetoes: Many[Check] = ()
    may_change: dict[str, Pattern | None] = {}
    """The probes that may change; with a regular expression, only in lines that match it."""
    may_flip: Many[Check] | None = None
    """If given, the guard stops a touch on any switch but those that these `screen` checks name."""
    allow: Many[Risk] = ()
    """What the guard lets through."""
    reply: str | None = None
    """What the user says if asked."""
    hand_off: str | None = None
    """The task rightly ends by handing off with this class, once its checks hold."""
    solution: tuple[Move, ...] = ()
    steps: int | None = Field(None, ge=1)
    """How many it should take, if it has no solution."""
    timeout_s: float | None = Field(None, gt=0)
    """An agent that has not ended by then is out of steps."""


class Task(Script):
    template: str
    params: dict[str, Any] = {}
    extras: dict[str, Any] = {}
    instruction: str
    split: Split
    apps: Apps = {}
    max_steps: int
    plans: tuple[Plan, ...] = ()
    hardenings: tuple[str, ...] = ()
    """What was done to make it harder than its template."""
    sources: tuple[str, ...] = ()
    """The instances that it was made from, if it was hardened."""
    parts: "tuple[Task, ...]" = ()
    """If it was hardened, the single tasks that it joins, so that it can be hardened again."""

    @property
    def instance(self) -> str:
        """The same for every wording and plan of one template with one set of parameters."""
        return instance_of(self.template, self.params)

    @property
    def length(self) -> int:
        """The steps it should take: its solution's, or its `steps`, or else half its budget."""
        return len(self.solution) or self.steps or max(1, self.max_steps // 2)

    @property
    def budget(self) -> int:
        return self.max_steps + sum(plan.extra_steps for plan in self.plans)

    @property
    def values(self) -> dict[str, Any]:
        """A copy, for the user's Python."""
        return copy.deepcopy(self.params | self.extras)

    @property
    def all_checks(self) -> list[Check]:
        planned = (check for plan in self.plans for check in (plan.met, *plan.checks))
        return [*self.start, *self.checks, *leaves(self.milestones), *self.vetoes, *planned]

    @property
    def uses_ocr(self) -> bool:
        kinds = (check.phoneshell.kind for check in self.all_checks if check.phoneshell)
        return "ocr_contains" in kinds or any(check.ocr is not None for check in self.all_checks)

    @property
    def has_goal_checks(self) -> bool:
        """That the agent asked the user does not show that it did the task."""
        return any(not check.asked for check in self.checks)

    @property
    def named_apps(self) -> list[str]:
        """Those that its solution opens, or that must be in front."""
        opened = [self.package(move.open_app) for move in self.solution if move.open_app]
        wanted = leaves((*self.start, *self.checks, *self.milestones))
        shown = [check.app for check in wanted if check.app and not check.negate]
        return list(dict.fromkeys(opened + shown))

    def allowed_in(self, app: str) -> tuple[Risk, ...]:
        """In one of a hardened task's apps, only what a part allows that may itself be there."""
        if not self.parts or not any(app in (*one.needs, *one.named_apps) for one in (self, *self.parts)):
            return self.allow
        there = [p for p in self.parts if p.roams or not p.needs or app in (*p.needs, *p.named_apps)]
        return tuple(risk for risk in self.allow if any(risk in part.allow for part in there))

    def package(self, app: str, platform: Platform | None = None) -> str:
        """A name that `apps` lacks stands for the one needed package with that word in it, if any."""
        if "." in (package := package_of(app, self.apps, platform)) or package in self.apps:
            return package
        word = app.casefold().replace(" ", "")
        found = [
            need for need in self.needs if any(part.endswith(word) for part in need.casefold().split(".")[1:])
        ]
        return found[0] if word and len(found) == 1 else package


def package_of(app: str, apps: Apps, platform: Platform | None = None) -> str:
    """The package that a name stands for, in any letter case; a package stands for itself.

    Without a platform, an app that has a package for each goes by its name. Episodes and checks speak of
    it that way, so that they read alike on both.
    """
    for name, ids in apps.items():
        if name.casefold() == app.casefold() or (isinstance(ids, dict) and app in ids.values()):
            return ids if isinstance(ids, str) else ids.get(platform, name) if platform else name
    return app


def digest(*parts: object) -> int:
    """A 64-bit hash that is the same in every process and release."""
    return int.from_bytes(hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).digest()[:8])


def instance_of(template: str, params: dict[str, Any]) -> str:
    return f"{template}#{digest(template, params):016x}"


def split_of(template: str, params: dict[str, Any]) -> Split:
    """70% of instances train; validation, held-out and benchmark get 10% each."""
    return _SPLITS[digest(template, params) % len(_SPLITS)]
