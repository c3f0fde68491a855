"""The one episode loop, for every device and policy."""

import time
from collections.abc import Iterable
from dataclasses import replace

from device_farm.actions import FINAL, INPUTS, Action
from device_farm.device import Device, DeviceInfo
from device_farm.episodes.guard import IRREVERSIBLE, risk_of, types_a_password
from device_farm.episodes.records import Ending, Episode, Job, Policy, Prefix, Reply, Step, Watcher
from device_farm.episodes.solution import solution_touches
from device_farm.errors import ActionRefused, DeviceError, UntypableText
from device_farm.screen import Screen
from device_farm.tasks.checks import Evidence
from device_farm.tasks.task import Task, digest

NO_REPLY = "Please carry on as you think best."
"""What the user says to a question that the task did not script."""
_WITHHELD = "[password withheld]"


def run_episode(
    device: Device,
    job: Job,
    policy: Policy,
    *,
    watcher: Watcher | None = None,
    screenshots: bool = False,
    info: DeviceInfo | None = None,
) -> Episode:
    """Set the phone up, let the policy act, and tear down. A fault of the rig is an ending, not an error."""
    info = info or device.info()
    play = _Play(device, job, policy, watcher, screenshots)
    dirty = False
    try:
        ending, detail = play.run()
    except DeviceError as error:
        ending, detail = "environment_error", str(error)
    finally:
        try:
            run_commands(device, teardown_of(job.task))
        except DeviceError:
            dirty = True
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
        app_versions={app: info.apps[app] for app in job.task.needs if app in info.apps},
        locale=info.locale,
    )


def teardown_of(task: Task) -> list[str]:
    return [*(command for plan in task.plans for command in plan.teardown), *task.teardown]


def run_commands(device: Device, commands: Iterable[str]) -> None:
    for command in commands:
        status, output = device.shell(command)
        if status:
            raise DeviceError(f"`{command}` ended with status {status}: {output.strip()[:300]}")


class _Play:
    """An episode under way. What it has recorded outlives a fault."""

    def __init__(
        self, device: Device, job: Job, policy: Policy, watcher: Watcher | None, screenshots: bool
    ) -> None:
        self._device, self._job, self._task = device, job, job.task
        self._policy, self._watcher, self._screenshots = policy, watcher, screenshots
        self.steps: list[Step] = []
        self.screen: Screen | None = None
        self.state_before: dict[str, str] = {}
        self.state_after: dict[str, str] = {}
        self.irreversible = False

    def run(self) -> tuple[Ending, str]:
        run_commands(self._device, [*self._task.setup, *(c for plan in self._task.plans for c in plan.setup)])
        self.state_before = self._read_state()
        ending = self._play()
        self.state_after = self._read_state()
        return ending

    def _play(self) -> tuple[Ending, str]:
        while True:
            screen = self.screen = self._device.observe(screenshot=self._screenshots)
            if cause := self._unplanned(screen):
                return "interrupted", cause
            if len(self.steps) >= self._task.budget:
                return "out_of_steps", ""
            if ending := self._step(screen):
                return ending

    def _step(self, screen: Screen) -> tuple[Ending, str] | None:
        started = time.perf_counter()
        seed = digest(self._job.key, len(self.steps))
        [reply] = self._policy.act([Prefix(self._task.instruction, tuple(self.steps), screen, seed)])
        step, action = Step(screen, reply, think_s=time.perf_counter() - started), reply.action
        if types_a_password(action, screen):
            self.steps.append(
                replace(step, reply=Reply(reply.actor, _WITHHELD, Action("type", text=_WITHHELD)))
            )
            return "vetoed", "typed into a password field"
        self.steps.append(step)
        if action is None:
            return "malformed_reply", ""
        if action.kind in FINAL:
            return "handed_off" if action.kind == "hand_off" else "finished", ""
        risk = risk_of(action, screen)
        if risk and risk not in self._task.allow:
            return "vetoed", f"the guard stopped a touch that would {risk.replace('_', ' ')}"
        # The guard can miss a control, so in a task that may do such a thing, any touch could be the one.
        self.irreversible |= action.kind in INPUTS - {"open_app"} and bool(
            IRREVERSIBLE.intersection(self._task.allow)
        )
        started, self.screen = time.perf_counter(), None
        response = self._user_reply(screen) if action.kind == "ask_user" else self._send(action)
        self.steps[-1] = replace(step, response=response, act_s=time.perf_counter() - started)
        return None

    def _send(self, action: Action) -> str:
        try:
            self._device.act(replace(action, app=self._task.package(action.app)) if action.app else action)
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
        if plans := [plan for plan in self._task.plans if plan.reply]:
            now = Evidence(screen, self._read_state(), asked=True)
            for plan in plans:
                if plan.met.holds(now) and not (
                    plan.checks and all(check.holds(now) for check in plan.checks)
                ):
                    return str(plan.reply)
        return self._task.reply or NO_REPLY

    def _unplanned(self, screen: Screen) -> str | None:
        alert = self._watcher.watch(screen) if self._watcher else None
        if alert is None or alert.cause in (self._task.hand_off, *(plan.cause for plan in self._task.plans)):
            return None
        if solution_touches(self._task, Prefix(self._task.instruction, tuple(self.steps), screen)):
            return None
        # The watcher may have misnamed a planned wall; the plan's own check knows better.
        if walls := [plan for plan in self._task.plans if plan.hand_off]:
            now = Evidence(screen, self._read_state())
            if any(plan.met.holds(now) for plan in walls):
                return None
        return alert.cause

    def _read_state(self) -> dict[str, str]:
        state = {}
        for name, command in self._task.probes.items():
            status, state[name] = self._device.shell(command)
            # grep ends with 1 when nothing matches, which is an answer; a complaint is not.
            if status and (status != 1 or state[name].strip() not in ("", "0")):
                raise DeviceError(f"The probe {name} ended with status {status}: {state[name].strip()[:300]}")
        return state
