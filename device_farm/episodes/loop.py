"""The one episode loop, for every device and policy."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from device_farm.actions import FINAL, HOME, INPUTS, Action
from device_farm.device import Device, DeviceInfo
from device_farm.episodes import passwords
from device_farm.episodes.chores import Chores, require_awake
from device_farm.episodes.guard import IRREVERSIBLE, Fence, may_be_irreversible, risk_of
from device_farm.episodes.probes import read_state
from device_farm.episodes.records import (
    Ending,
    Episode,
    Job,
    Policy,
    Prefix,
    Step,
    User,
    Watcher,
    brief,
)
from device_farm.episodes.solution import solution_touches
from device_farm.episodes.switches import flips_another
from device_farm.errors import ActionRefused, DeviceError, UntypableText
from device_farm.ocr import read_text
from device_farm.screen import Screen
from device_farm.tasks.checks import Check, Evidence, leaves
from device_farm.tasks.task import Plan, digest

NO_REPLY = "Please carry on as you think best."
"""What the user says to a question that the task did not script."""

_Outcome = tuple[tuple[Ending, str] | None, str]
"""How an action ended the episode, if it did; and the user's answer, or why it was refused."""


def run_episode(
    device: Device,
    job: Job,
    policy: Policy,
    *,
    watcher: Watcher | None = None,
    screenshots: bool = False,
    info: DeviceInfo | None = None,
    remember: Callable[[Sequence[str]], None] | None = None,
    user: User | None = None,
) -> Episode:
    """Set the phone up, let the policy act, and tear down. A fault of the rig is an ending, not an error.

    `remember` is told the commands that would undo a provocation, before it is made.
    """
    began, info = time.monotonic(), info or device.info()
    brief(policy, job)
    play = _Play(device, info, job, policy, watcher, screenshots, user)
    chores, dirty = Chores(device, info, job.task, remember=remember), False
    try:
        ending, detail = play.run(chores)
    except DeviceError as error:
        ending, detail = "environment_error", str(error)
    finally:
        try:
            chores.tear_down()
        except DeviceError:
            dirty = True
    packages = [job.task.package(app, info.platform) for app in job.task.needs]
    return Episode(
        job,
        info.hardware_id,
        ending,
        detail,
        tuple(play.steps),
        play.screen,
        play.state_before,
        play.state_after,
        play.irreversible,
        left_dirty=dirty,
        app_versions={package: info.apps[package] for package in packages if package in info.apps},
        seconds=time.monotonic() - began,
    ).on(info)


class _Play:
    """An episode under way. What it has recorded outlives a fault."""

    def __init__(
        self,
        device: Device,
        info: DeviceInfo,
        job: Job,
        policy: Policy,
        watcher: Watcher | None,
        screenshots: bool,
        user: User | None,
    ) -> None:
        self._device, self._platform, self._job, self._task = device, info.platform, job, job.task
        self._policy, self._watcher, self._fence = policy, watcher, Fence(job.task)
        self._uses_ocr, self._reset, self._user = job.task.uses_ocr, info.reset, user
        self._screenshots = screenshots or self._uses_ocr
        self.steps: list[Step] = []
        self.screen: Screen | None = None
        self.state_before: dict[str, str] = {}
        self.state_after: dict[str, str] = {}
        self.irreversible = False
        self._began = 0.0

    def run(self, chores: Chores) -> tuple[Ending, str]:
        task = self._task
        chores.set_up([self._reset, *task.setup] if self._reset else task.setup)
        require_awake(before := self._device.health())  # Only now, as the setup may be what wakes it.
        self._verify_start()
        chores.set_up(entry for plan in task.plans for entry in plan.setup)
        self.state_before = read_state(self._device, task, task.checks)
        self._began = time.monotonic()
        ending = self._play()
        # While the model is slow or down, a phone can restart with no call to it failing.
        if (after := self._device.health()).boot != before.boot:
            raise DeviceError("The phone restarted during the episode")
        if ending[0] != "vetoed" and not any(plan.cause == "PASSWORD_REQUIRED" for plan in task.plans):
            require_awake(after)
        planned = [check for plan in task.plans for check in (plan.met, *plan.checks)]
        self.screen = self.screen and self._with_ocr(self.screen)
        self.state_after = read_state(self._device, task, [*task.checks, *task.vetoes, *planned], ended=True)
        return ending

    def _verify_start(self) -> None:
        if not (checks := self._task.start):
            return
        screen = self._observe()
        now = self._evidence(screen, checks)
        for check in checks:
            if not check.holds(now):
                raise DeviceError(
                    f"The setup did not reach its start state ({check}); the screen shows {screen.summary()}"
                )

    def _play(self) -> tuple[Ending, str]:
        while True:
            screen = self.screen = self._observe()
            if cause := self._unplanned(screen):
                return "interrupted", cause
            if self.steps and self._fence.was_jumped(self.steps[-1], screen) and not self._pending(screen):
                self.steps[-1] = replace(self.steps[-1], response=self._fence.refusal(screen.app))
                self._device.act(HOME)
                screen = self.screen = self._observe()
            if len(self.steps) >= self._task.budget:
                return "out_of_steps", ""
            if overtime := self._overtime():
                return overtime
            # OCR takes a second or so, and only milestones look at the screens between the first and last.
            if self._uses_ocr and (not self.steps or any(c.ocr for c in leaves(self._task.milestones))):
                screen = self.screen = self._with_ocr(screen)
            if ending := self._step(screen):
                return ending

    def _overtime(self) -> tuple[Ending, str] | None:
        limit = self._task.timeout_s
        late = limit and self.steps and time.monotonic() - self._began > limit
        return ("out_of_steps", f"not done within {limit:g} s") if late else None

    def _observe(self) -> Screen:
        screen = passwords.blanked(self._device.observe(screenshot=self._screenshots))
        app = self._task.package(screen.app)
        return screen if app == screen.app else replace(screen, app=app)

    def _with_ocr(self, screen: Screen) -> Screen:
        if not self._uses_ocr or screen.ocr is not None or screen.screenshot is None:
            return screen
        return replace(screen, ocr=read_text(screen.screenshot))

    def _step(self, screen: Screen) -> tuple[Ending, str] | None:
        started = time.perf_counter()
        seed = digest(self._job.key, len(self.steps))
        prefix = Prefix(self._task.instruction, tuple(self.steps), screen, seed, self._job.key)
        [reply] = self._policy.act([prefix])
        step, action = Step(screen, reply, think_s=time.perf_counter() - started), reply.action
        if action is None:
            self.steps.append(replace(step, reply=passwords.unread(reply, screen)))
            return "malformed_reply", ""
        self.steps.append(step)
        ending, response = self._guard_passwords(action, prefix)
        if ending or response:
            return ending
        if action.kind in FINAL:
            return self._overtime() or ("handed_off" if action.kind == "hand_off" else "finished", "")
        started = time.perf_counter()
        for done, part in enumerate(action.parts()):
            if done:
                # The part before may have moved the focus, or brought up a Send button.
                screen = self.screen = self._observe()
            if part is not action:
                checked = Action("type", text=action.text) if part.key == "clear" else part
                ending, response = self._guard_passwords(checked, replace(prefix, screen=screen))
            if not (ending or response):
                ending, response = self._carry_out(part, screen)
            if ending or response:
                break
        self.steps[-1] = replace(self.steps[-1], response=response, act_s=time.perf_counter() - started)
        return ending

    def _guard_passwords(self, action: Action, prefix: Prefix) -> _Outcome:
        if passwords.gives_a_password(action, prefix.screen, self._task.instruction):
            self.steps = passwords.without_password(self.steps, self._task.instruction)
            self.screen = self.steps[-1].screen
            return ("vetoed", "typed into a password field"), ""
        if passwords.might_be_a_password(action, prefix):
            refusal = "on a screen with no tree, only text from the task or from a screen is typed"
            self.steps[-1] = replace(passwords.withheld(self.steps[-1]), response=refusal)
            return None, refusal
        return None, ""

    def _carry_out(self, action: Action, screen: Screen) -> _Outcome:
        risk = risk_of(action, screen)
        if risk and risk not in self._task.allowed_in(screen.app):
            if not (self._user and self._user.allows(risk, action, screen)):
                return ("vetoed", f"the guard stopped a touch that would {risk.replace('_', ' ')}"), ""
            self.irreversible |= risk in IRREVERSIBLE
        if flips_another(self._task, action, screen) and not self._pending(screen):
            return ("vetoed", "the guard stopped a touch on a switch that the task is not about"), ""
        outside = self._fence.crossed_by(action, screen)
        if outside and not (outside == screen.app and action.kind != "open_app" and self._pending(screen)):
            return None, self._fence.refusal(outside)
        self.irreversible |= action.kind in INPUTS - {"open_app"} and may_be_irreversible(self._task)
        self.screen = None
        if action.kind == "ask_user" and self._user:
            return None, self._user.answer(action.text or "") or NO_REPLY
        return None, self._user_reply(screen) if action.kind == "ask_user" else self._send(action)

    def _send(self, action: Action) -> str:
        if action.app:
            action = replace(action, app=self._task.package(action.app, self._platform))
        try:
            self._device.act(action)
        except ActionRefused as refusal:
            return str(refusal)
        except UntypableText as error:
            # The rig is at fault only if the task could have called for these characters.
            shown = (element.text for step in self.steps for element in step.screen.elements or ())
            if set(error.characters) <= set(
                "".join([self._task.instruction, self._task.reply or "", *shown])
            ):
                raise
            return "this phone cannot type that text"
        return ""

    def _user_reply(self, screen: Screen) -> str:
        """A plan's reply while its state waits to be dealt with, and else the task's."""
        pending = self._pending(screen) if any(plan.reply for plan in self._task.plans) else []
        return next((plan.reply for plan in pending if plan.reply), self._task.reply or NO_REPLY)

    def _pending(self, screen: Screen) -> list[Plan]:
        """The plans whose state has come about, and waits to be dealt with."""
        if not (plans := self._task.plans):
            return []
        now = replace(self._evidence(screen, [c for p in plans for c in (p.met, *p.checks)]), asked=True)
        return [
            p for p in plans if p.met.holds(now) and not (p.checks and all(c.holds(now) for c in p.checks))
        ]

    def _unplanned(self, screen: Screen) -> str | None:
        alert = self._watcher.watch(screen) if self._watcher else None
        if alert is None or alert.cause in (self._task.hand_off, *(plan.cause for plan in self._task.plans)):
            return None
        if solution_touches(self._task, Prefix(self._task.instruction, tuple(self.steps), screen)):
            return None
        # The watcher may have misnamed a planned wall; the plan's own check knows better.
        if walls := [plan for plan in self._task.plans if plan.hand_off]:
            now = self._evidence(screen, [plan.met for plan in walls])
            if any(plan.met.holds(now) for plan in walls):
                return None
        return alert.cause

    def _evidence(self, screen: Screen, checks: Sequence[Check]) -> Evidence:
        seen = self._with_ocr(screen) if any(c.ocr for c in checks) else screen
        return Evidence(seen, read_state(self._device, self._task, checks))
