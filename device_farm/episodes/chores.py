"""Carries out a task's setup and teardown."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from device_farm.actions import SCROLLS, WAIT, Action, Target
from device_farm.device import Device, DeviceInfo, Health
from device_farm.episodes import phoneshell, provoke
from device_farm.episodes.passwords import would_take_a_password
from device_farm.episodes.solution import resolve
from device_farm.errors import ActionRefused, DeviceError
from device_farm.screen import Element, Screen
from device_farm.tasks import hooks
from device_farm.tasks.pages import has_title, switches_called
from device_farm.tasks.task import Chore, Move, Task, chores_on

_MOST_SCROLLS = 15
_MOST_WAITS = 3
_FOUND = "# found "
"""Starts a note among the commands to undo: how a switch stood before the setup."""


def require_awake(health: Health) -> None:
    if not health.awake or health.locked:
        raise DeviceError(
            f"The phone is {'locked' if health.awake else 'asleep'}. Wake and unlock it, and keep it so: "
            "Developer options > Stay awake on Android, Auto-Lock > Never on an iPhone"
        )


class Chores:
    """One task's chores on one phone.

    `undo` holds the commands that put back what the built-in provocations changed. `remember` gets them
    before each change is made, so that they can outlive this process.
    """

    def __init__(
        self,
        device: Device,
        info: DeviceInfo,
        task: Task,
        undo: Sequence[str] = (),
        remember: Callable[[Sequence[str]], None] | None = None,
    ) -> None:
        self._device, self._info, self._task = device, info, task
        self._undo, self._remember = list(undo), remember
        self._seen_awake = False

    def set_up(self, entries: Iterable[str | Chore]) -> None:
        """Stops at the first entry that fails."""
        for entry in chores_on(self._info.platform, entries):
            self._do(entry)

    def tear_down(self) -> None:
        """Tries every entry, whatever happens to another, and then raises what went wrong."""
        faults, interrupt = [], None
        self._seen_awake = False
        commands = [command for command in reversed(self._undo) if not command.startswith(_FOUND)]
        # The network comes back first, as the rest may need it.
        for entry in [*commands, *self._own_teardown()]:
            try:
                self._do(entry)
            except DeviceError as error:
                faults.append(str(error))
            except KeyboardInterrupt as error:
                if interrupt:
                    raise
                interrupt = error
        if interrupt:
            raise interrupt
        if faults:
            raise DeviceError("; ".join(dict.fromkeys(faults)))

    def _own_teardown(self) -> Iterator[str | Chore]:
        planned = (entry for plan in self._task.plans for entry in plan.teardown)
        return chores_on(self._info.platform, [*planned, *self._task.teardown])

    def _do(self, entry: str | Chore) -> None:
        if isinstance(entry, str):
            provoke.run(self._device, entry)
            return
        if "" in (entry.tap, entry.open_app):
            return
        try:
            self._carry_out(entry)
        except ActionRefused as refusal:
            if not entry.optional:
                raise DeviceError(f"Cannot {entry}: {refusal}") from refusal

    def _carry_out(self, chore: Chore) -> None:
        device, package = self._device, partial(self._task.package, platform=self._info.platform)
        if chore.call:
            hooks.call(chore.call, device, self._task.values)
        elif chore.stop_app:
            device.stop_app(package(chore.stop_app))
        elif chore.revoke:
            provoke.revoke(device, package(str(chore.app)), chore.revoke, self._owe)
        elif chore.clear_app:
            provoke.clear_app(device, package(chore.clear_app), self._owe)
        elif chore.network:
            provoke.cut_network(device, self._info, self._owe)
        else:
            # A locked iPhone takes every gesture without complaint.
            if not self._seen_awake:
                require_awake(device.health())
                self._seen_awake = True
            if chore.open_app:
                device.act(Action("open_app", app=package(chore.open_app)))
            elif chore.phoneshell:
                phoneshell.carry_out(chore.phoneshell, device)
            elif chore.switch:
                self._set_switch(chore)
            else:
                self._move(chore.move, patient=not chore.optional)

    def _owe(self, commands: Iterable[str]) -> None:
        self._undo += commands
        if self._remember:
            self._remember(self._undo)

    def _move(self, move: Move, *, patient: bool) -> None:
        screen, target = self._find(partial(resolve, move), patient)
        if move.type is not None and would_take_a_password(screen):
            raise DeviceError("A task is stored with its episodes, so type a password from a `call` instead")
        self._device.act(target.action)

    def _set_switch(self, chore: Chore) -> None:
        name = str(chore.switch)
        notes = {on: f"{_FOUND}{(chore.under, name, on)!r}" for on in (True, False)}
        found = [on for on, note in notes.items() if note in self._undo]
        if chore.to == "before" and not found:
            return  # The setup never came to it.
        on = found[0] if chore.to == "before" else chore.to == "on"

        def switches(screen: Screen) -> list[Element]:
            return switches_called(screen, name) if not chore.under or has_title(screen, chore.under) else []

        def is_set(screen: Screen) -> bool:
            return [switch.checked for switch in switches(screen)][:1] == [on]

        screen, target = self._find(lambda s: next(map(s.touch, switches(s)), None), not chore.optional)
        if not found and any(not isinstance(e, str) and e.to == "before" for e in self._own_teardown()):
            self._owe([notes[switches(screen)[0].checked]])
        if not is_set(screen):
            self._device.act(target.action)
            if not any(map(is_set, self._waiting())):
                raise DeviceError(f"The switch {name!r} was tapped and did not turn {'on' if on else 'off'}")

    def _find(self, aim: Callable[[Screen], Target | None], patient: bool) -> tuple[Screen, Target]:
        for screen in self._searching(patient):
            if target := aim(screen):
                return screen, target
        raise ActionRefused(f"the screen shows {screen.summary()}")

    def _searching(self, patient: bool) -> Iterator[Screen]:
        """The screen, then what scrolling brings up, then what time does."""
        yield (screen := self._device.observe(screenshot=False))
        for direction in ("down", "up"):
            for _ in range(_MOST_SCROLLS if any(e.scrollable for e in screen.elements or ()) else 0):
                self._device.act(SCROLLS[direction])
                before, screen = screen, self._device.observe(screenshot=False)
                yield screen
                if screen.looks_like(before):
                    break
        if patient:
            yield from self._waiting()

    def _waiting(self) -> Iterator[Screen]:
        """A settled screen can still be waiting for its server."""
        yield self._device.observe(screenshot=False)
        for _ in range(_MOST_WAITS):
            self._device.act(WAIT)
            yield self._device.observe(screenshot=False)
