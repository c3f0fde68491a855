"""Watches the farm, and puts its phones in people's hands."""

import secrets
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from device_farm.actions import Action
from device_farm.episodes.fit import misfit
from device_farm.errors import DeviceError, InputError
from device_farm.fleet.cluster import on_cluster, running_cluster
from device_farm.fleet.driver import is_connected
from device_farm.fleet.errands import Begin, End, Errand, Input, Sight
from device_farm.fleet.farm import farm_glimpses, farm_statuses
from device_farm.fleet.glimpses import Glimpses
from device_farm.fleet.hand import Hand
from device_farm.fleet.messages import Glimpse, PhoneStatus, Roster
from device_farm.store.sightings import Sightings
from flywheel.devices.phone_states import known_states, pause_devices, resume_devices
from flywheel.devices.roster import roster_of, slot_of
from flywheel.labelling import demonstrations
from flywheel.labelling.demonstrations import Choice, Kept
from flywheel.workspace import Workspace

UNSEEN_S = 120
"""A browser lets a tab in the background speak once a minute."""
UNTOUCHED_S = 900
_GONE = "The phone has been given back."


@dataclass(frozen=True)
class Held:
    """How things stand with a phone that a person has asked for."""

    number: int
    """That of their last input."""
    waits_for: str = ""
    sight: Sight | None = None
    instruction: str = ""
    """Of the recording that is going."""
    kept: Kept | None = None


@dataclass
class _Taken:
    phone: str
    hand: Hand
    number: int = 0
    begun: Begin | None = None
    seen: float = field(default_factory=time.monotonic)
    touched: float = field(default_factory=time.monotonic)
    turn: threading.Lock = field(default_factory=threading.Lock)


class Wall:
    """Safe to share between threads. A `grip` is the secret by which one person drives one phone.

    It connects to Ray only if a farm is up or a phone is taken, and stays connected until it is closed.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._glimpses = folder, Glimpses()
        self._taken: dict[str, _Taken] = {}
        self._cluster, self._connecting, self._connected = ExitStack(), threading.Lock(), False
        with self._workspace() as workspace:
            self._settings = workspace.config().farm

    def look(self, known: Mapping[str, float]) -> tuple[list[PhoneStatus], dict[str, Glimpse]]:
        """Every phone's state; and of the `known` phones, each picture that is not of the known time."""
        live = self._live()
        hosted = {status.id for status in live if status.state != "offline"}
        with self._workspace() as workspace:
            states = known_states(workspace, live)
            slots = [
                slot for slot in map(slot_of, workspace.devices.all()) if slot.id in known.keys() - hosted
            ]
        glimpses = farm_glimpses(known) if hosted & known.keys() else {}
        return states, glimpses | self._glimpses.newer(slots, known)

    def pause(self, phones: Sequence[str]) -> None:
        self._connect()
        with self._connecting, self._workspace() as workspace:
            pause_devices(workspace, phones)

    def resume(self, phones: Sequence[str]) -> None:
        self._connect()
        with self._connecting, self._workspace() as workspace:
            resume_devices(workspace, phones)

    def take(self, phone: str) -> str:
        """Gives the grip. The phone follows once it has finished its episode; see `drive`."""
        self._connect(start=True)
        hand = Hand(phone, self._roster(phone), self._settings.rules)
        try:
            hand.waits_for()
        except BaseException:
            hand.give_back()
            raise
        self._taken[grip := secrets.token_urlsafe()] = _Taken(phone, hand)
        return grip

    def drive(self, grip: str, number: int = 0, given: Input | None = None) -> Held:
        """Look, or give the input of that number. Only the one that is next is carried out."""
        taken = self._held(grip)
        with taken.turn:
            if given and number > taken.number + 1:
                raise InputError("An earlier input was lost on its way, so this one was not sent")
            if given is None or number <= taken.number:
                return self._do(grip, taken, None)
            taken.number = number
            return self._do(grip, taken, given)

    def record(self, grip: str, task: str | Choice) -> Held:
        """Begin a demonstration, of an instruction or of a task."""
        taken = self._held(grip)
        with taken.turn, self._workspace() as workspace:
            if taken.begun:
                raise InputError("A recording is already going; stop it first")
            if isinstance(task, str):
                begin = demonstrations.of_instruction(workspace, task)
            else:
                begin = demonstrations.of_choice(workspace, task)
            phone = self._status(taken.phone)
            if phone.info and (lacking := misfit(begin.job.task, phone.info, phone.labels)):
                raise InputError(f"{phone.name} cannot take this task: it needs {lacking}")
            return self._do(grip, taken, begin)

    def stop(self, grip: str, ending: Action | None) -> Held:
        """End the demonstration with this action and keep it; or with None, discard it."""
        taken = self._held(grip)
        with taken.turn:
            return self._do(grip, taken, End(ending))

    def give_back(self, grip: str, *, seen_to: bool = True) -> None:
        """If it was waiting for a person and has been `seen_to`, it goes back to work."""
        if (taken := self._taken.pop(grip, None)) is None:
            return
        roster = None
        try:
            phone = taken.phone
            if seen_to and (status := self._status(phone)).in_hand and status.memory.waits_for:
                with self._workspace() as workspace:
                    Sightings(workspace.database).resume(phone, unpause=False)
                roster = self._roster(phone)
        finally:
            taken.hand.give_back(roster)

    def sweep(self) -> bool:
        """Give back each phone whose person has gone. Says whether any is still held."""
        now = time.monotonic()
        for grip, taken in list(self._taken.items()):
            gone = now - taken.seen > UNSEEN_S or now - taken.touched > UNTOUCHED_S
            if gone and not taken.turn.locked():
                self.give_back(grip, seen_to=False)
        return bool(self._taken)

    def close(self) -> None:
        with self._cluster:
            for grip in list(self._taken):
                self.give_back(grip, seen_to=False)

    def _held(self, grip: str) -> _Taken:
        if (taken := self._taken.get(grip)) is None:
            raise DeviceError(_GONE)
        return taken

    def _do(self, grip: str, taken: _Taken, errand: Errand) -> Held:
        try:
            if why := taken.hand.waits_for():
                taken.touched = time.monotonic()
                return Held(taken.number, why)
            sight = taken.hand.do(errand)
        except (DeviceError, InputError) as error:
            self.give_back(grip, seen_to=False)
            raise DeviceError(str(error)) from error
        finally:
            taken.seen = time.monotonic()
        taken.touched = taken.seen if errand else taken.touched
        begun, kept = errand if isinstance(errand, Begin) else taken.begun, None
        taken.begun = None if sight.steps is None else begun
        if begun and sight.episode:
            with self._workspace() as workspace:
                kept = demonstrations.keep(workspace, begun, sight.episode, left_out=sight.left_out)
        instruction = taken.begun.job.task.instruction if taken.begun else ""
        return Held(taken.number, "", replace(sight, episode=None), instruction, kept)

    def _status(self, phone: str) -> PhoneStatus:
        live = self._live()
        with self._workspace() as workspace:
            if status := next((s for s in known_states(workspace, live) if s.id == phone), None):
                return status
        raise InputError("There is no such phone; it may have been removed")

    def _roster(self, phone: str) -> Roster:
        """Of this phone alone. It is not kept up, so another's pause in it would outlast a resume."""
        with self._workspace() as workspace:
            roster = roster_of(workspace)
        slots = tuple(slot for slot in roster.slots if slot.id == phone)
        return replace(roster, slots=slots, paused=roster.paused & {phone})

    def _live(self) -> list[PhoneStatus]:
        return farm_statuses() if self._connect() else []

    def _connect(self, *, start: bool = False) -> bool:
        with self._connecting:
            if not self._connected and (
                start or is_connected() or self._settings.cluster or running_cluster()
            ):
                self._cluster.enter_context(on_cluster(self._settings.cluster, shared=True))
                self._connected = True
            return self._connected

    def _workspace(self) -> Workspace:
        return Workspace(self._folder, create=False)
