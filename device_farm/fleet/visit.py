"""A lease that a person holds, on the phone's host. No guard stops them, and nothing typed is repeated."""

import queue
import threading
from collections.abc import Sequence
from concurrent.futures import Future, wait
from dataclasses import replace

from device_farm.actions import INPUTS, TOUCHES, Action
from device_farm.episodes import passwords
from device_farm.episodes.guard import is_launcher, is_system
from device_farm.episodes.recording import PERSON, Recording
from device_farm.episodes.records import Prefix, Reply
from device_farm.errors import ActionRefused, DeviceError, UntypableText
from device_farm.fleet.berth import Tenancy
from device_farm.fleet.errands import Begin, End, Errand, Input, Sight
from device_farm.fleet.glimpses import shrunk
from device_farm.fleet.hold import Hold
from device_farm.fleet.messages import TICK_S
from device_farm.ocr import read_text
from device_farm.screen import Screen

_PICTURE_PX = 1200
_LONGEST_PASSWORD = 64
_UNTYPED = "The phone may not have taken that text. Tap the field, clear it, and type it again."


class Visit:
    """`ask` is for any thread. The lease's own thread carries the errands out, one at a time."""

    def __init__(self, tenancy: Tenancy) -> None:
        self._tenancy, self._lock = tenancy, threading.Lock()
        self._errands: queue.SimpleQueue[tuple[Errand, Future[Sight]] | None] = queue.SimpleQueue()
        self._number, self._asked, self._answer = 0, Future[Sight](), Future[Sight]()
        self._screen: Screen | None = None
        self._recording = Recording([])
        self._begun: Begin | None = None
        """Until then the recording keeps only what was withheld."""
        self._opened: set[str] = set()
        self._ended, self._why = False, ""

    def ask(self, number: int, errand: Errand) -> Sight | str:
        """Or why it is over. A number that comes again gets the same answer, and nothing more is done."""
        with self._lock:
            if number > self._number:
                self._number, self._asked = number, Future()
                self._errands.put((errand, self._asked))
            elif number < self._number:
                return ""
            asked = self._asked
        while not (asked.done() or (self._ended and self._tenancy.over)):
            wait([asked], TICK_S)
        return asked.result() if asked.done() else self._why

    def end(self, why: str = "") -> None:
        self._ended, self._why = True, why
        self._errands.put(None)

    def serve(self, hold: Hold) -> None:
        self._hold, self._device = hold, hold.device
        if hold.info.platform == "android" and not hold.device.health().awake:
            hold.device.shell("input keyevent KEYCODE_WAKEUP")
        while errand := self._next_turn():
            sight = self._record(errand) if isinstance(errand, Begin) else self._look()
            self._answer.set_result(sight)  # After a recording it answers the errand that ended it.

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        """As the policy of a recording, which the episode loop takes for one long step."""
        self._answer.set_result(self._look())
        while isinstance(errand := self._next_turn(), Begin):
            self._answer.set_result(self._look("A recording is already going."))
        if errand is None or errand.action is None:
            self._begun = None
            raise DeviceError("The recording was discarded.")
        self._screen = self._device.observe()
        return [Reply(PERSON, "", errand.action)]

    def _next_turn(self) -> Begin | End | None:
        """Carries out inputs and looks until something else comes. None says that the lease has ended."""
        while not self._ended:
            self._tenancy.stirred = None
            if (order := self._errands.get()) is None or self._ended:
                break
            errand, self._answer = order
            if isinstance(errand, Begin | End):
                return errand
            self._answer.set_result(self._look() if errand is None else self._carry_out(errand))
        self._answer = Future()
        return None

    def _record(self, begin: Begin) -> Sight:
        self._recording, self._begun, self._opened = Recording(self._recording.secrets), begin, set()
        episode = self._hold.run(begin.job, self, screenshots=True, code=begin.code)
        last, discarded = self._screen and self._named(self._screen), self._begun is None
        self._begun, recording = None, self._recording
        if last is None or episode.ending == "environment_error":
            return self._look("" if discarded else f"Nothing was recorded. {episode.detail}")
        if begin.job.task.uses_ocr and last.screenshot:
            last = replace(last, ocr=read_text(last.screenshot))
        episode = recording.into(episode, last)
        return replace(self._look(), episode=episode, left_out=recording.left_out)

    def _carry_out(self, given: Input) -> Sight:
        typing = given.action is None or given.action.kind == "type" or given.action.key == "clear"
        try:
            # The focus may have moved to a password field by itself.
            screen = self._device.observe() if typing or self._screen is None else self._screen
            self._send(given, screen)
        except (ActionRefused, UntypableText) as refusal:
            # The second quotes a character.
            odd = isinstance(refusal, UntypableText)
            return self._look(_UNTYPED if odd else f"The phone refused that: {refusal}.")
        except DeviceError as error:
            # A phone's complaint can quote the command, and so the text.
            problem = _UNTYPED if given.action and given.action.kind == "type" else str(error)
            if self._begun:  # No one knows whether the step happened.
                raise DeviceError(problem) from None
            return self._look(problem)
        return self._look()

    def _send(self, given: Input, screen: Screen) -> None:
        action, recording = given.action, self._recording
        recording.steps = recording.steps if self._begun else ()
        takes_one, blind = passwords.would_take_a_password(screen), screen.elements is None
        secret = takes_one or (blind if given.secret is None else given.secret)
        if action is None or (action.key == "clear" and (takes_one or blind)):
            self._erase(count := _LONGEST_PASSWORD if action else given.erase)
            recording.erase(self._named(screen), count)
        elif action.kind == "type" and secret:
            recording.withhold(screen, str(action.text))
            self._device.act(action)
        elif action.kind in INPUTS:
            self._device.act(action)
            recording.act(self._named(screen), action)
            if action.kind in TOUCHES and is_launcher(screen.app):
                self._restart_once()

    def _erase(self, count: int) -> None:
        android = self._hold.info.platform == "android"
        command = "input keyevent" + " KEYCODE_DEL" * count if android else f"wda erase {count}"
        if self._device.shell(command)[0]:
            raise ActionRefused("it has no Backspace")

    def _restart_once(self) -> None:
        """An app opens where it was left, but the task that is drafted will start on its first page."""
        if self._begun and self._begun.restarts_apps:
            app = self._device.observe(screenshot=False).app
            if app and app not in self._opened and not (is_launcher(app) or is_system(app)):
                self._opened.add(app)
                self._device.stop_app(app)
                self._device.act(Action("open_app", app=app))

    def _named(self, screen: Screen) -> Screen:
        """As an episode of the task calls its app."""
        return replace(screen, app=self._begun.job.task.package(screen.app)) if self._begun else screen

    def _look(self, problem: str = "") -> Sight:
        self._screen = None
        if self._ended:
            return Sight(None)
        try:
            self._screen = self._device.observe()
        except DeviceError as error:
            problem = problem or str(error)
        screen, steps = self._screen, None
        if self._begun:
            steps = tuple(_told(step.action, step.screen) for step in self._recording.steps if step.action)
        secret = screen is not None and passwords.would_take_a_password(screen)
        blind = screen is not None and screen.elements is None
        return Sight(screen and shrunk(screen, _PICTURE_PX), problem, secret, blind, steps)


def _told(action: Action, screen: Screen) -> str:
    element = screen.element_at(action.x or 0, action.y or 0) if action.kind in TOUCHES else None
    what = element.name if element else action.text or action.key or action.direction or ""
    return f"{'scroll' if action.kind == 'swipe' else action.kind.replace('_', ' ')} {what}".strip()
