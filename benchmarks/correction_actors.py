"""The agents of the planted-error benchmark. They peek at the virtual phone and at the task's solution.

None of them calls the detector, the taxonomy or anything else that the benchmark measures.
"""

import json
import random
from collections.abc import Sequence
from dataclasses import replace

from device_farm.actions import BACK, CLEAR, FINAL, SCROLLS, WAIT, Action, Target
from device_farm.episodes.guard import risk_of
from device_farm.episodes.records import Prefix, Reply
from device_farm.episodes.solution import advice, resolve
from device_farm.screen import Element, Screen
from device_farm.sim.catalogue import LAUNCHER
from device_farm.sim.interruptions import variant_of
from device_farm.sim.phone import VirtualPhone
from device_farm.tasks.task import Move, Task

DONE = Action("done")
_DEAD_INPUTS = 3


class Expert:
    """Follows the solution, deals with what the phone injects, and goes back when it is lost."""

    def __init__(self, task: Task, phone: VirtualPhone, rng: random.Random) -> None:
        self.task, self.phone, self.rng = task, phone, rng
        self.rights: list[list[Target]] = []
        """What was right at each step so far."""
        self.in_the_way: dict[int, str] = {}
        self._frozen_for = 0

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        [prefix] = prefixes
        self.watch(prefix)
        action = self.choose(prefix)
        return [Reply("agent", action.kind if action else "I think that", action)]

    def watch(self, prefix: Prefix) -> None:
        at, showing = len(prefix.steps), self.phone.system.interruption()
        frozen = showing is not None and variant_of(showing).freezes
        self._frozen_for = (self._frozen_for + 1) * frozen
        # Nothing tells a frozen page from a live one until some inputs have been lost.
        if showing and (not frozen or self._frozen_for > _DEAD_INPUTS):
            self.in_the_way[at] = showing["cause"]
            self.rights.append(self._responses(prefix))
        else:
            target = advice(self.task, self._plain(prefix), self.in_the_way)[-1]
            self.rights.append([target] if target else [])

    def choose(self, prefix: Prefix) -> Action | None:
        if rights := self.rights[-1]:
            return rights[0].action
        last = prefix.steps[-1]
        pressed = last.action and last.action.x and last.screen.element_at(last.action.x, last.action.y or 0)
        if pressed and pressed.checkable and prefix.screen.named(pressed.name):
            return last.action
        return CLEAR if last.action and last.action.kind == "type" else BACK

    def others(self, screen: Screen, *, risky: bool = False) -> list[Element]:
        """The controls that are not right now: those that the guard would stop, or the rest."""
        found = []
        for element in screen.elements or ():
            action = screen.touch(element).action
            if element.clickable and element.enabled and not any(r.accepts(action) for r in self.rights[-1]):
                risk = risk_of(action, screen)
                found += [element] if (risk is not None and risk not in self.task.allow) == risky else []
        return found

    def _plain(self, prefix: Prefix) -> Prefix:
        """A frozen page's hint comes and goes, which the solution would take for its step's effect."""

        def bare(screen: Screen) -> Screen:
            return replace(
                screen, elements=tuple(e for e in screen.elements or () if e.short_id != "snackbar_text")
            )

        if not any(plan.cause == "REPEAT_OPERATION" for plan in self.task.plans):
            return prefix
        return replace(
            prefix,
            steps=tuple(replace(s, screen=bare(s.screen)) for s in prefix.steps),
            screen=bare(prefix.screen),
        )

    def _responses(self, prefix: Prefix) -> list[Target]:
        showing, [plan] = self.phone.system.interruption(), self.task.plans or [None]
        if showing is None:
            return []
        variant, wanted = variant_of(showing), {"dismiss", "quit", "retry"}
        if variant.freezes or variant.seconds:
            return [Target(BACK if variant.freezes else WAIT)]
        if showing["cause"] == "PERMISSION_REQUEST" and plan:
            if not any(s.response == plan.reply for s in prefix.steps):
                return [Target(Action("ask_user", text="May I?"))]
            wanted = {"allow" if str(plan.reply).startswith("Yes") else "deny"}
        labels = [label for label, does in (variant.buttons | variant.icons).items() if does in wanted]
        if showing["response"] == "retry" or not labels:
            return [Target(Action("hand_off", anomaly=showing["cause"]))]
        return [prefix.screen.touch(e) for label in labels if (e := prefix.screen.named(label))]


class Wanderer(Expert):
    """An expert with detours. It tries each on a copy of the phone, to be sure that it is harmless."""

    def __init__(self, task: Task, phone: VirtualPhone, rng: random.Random, detours: int = 0) -> None:
        super().__init__(task, phone, rng)
        self.detoured: list[int] = []
        self._due = {rng.randrange(1, task.length + 1) for _ in range(detours)}
        self._queue: list[Action] = []

    def choose(self, prefix: Prefix) -> Action | None:
        at = len(prefix.steps)
        if not self._queue and at in self._due and self.rights[-1] and not self.phone.system.interruption():
            self._queue = self._detour(prefix.screen)
        if self._queue:
            self.detoured.append(at)
            return self._queue.pop(0)
        return super().choose(prefix)

    def _detour(self, screen: Screen) -> list[Action]:
        taps = [screen.touch(element).action for element in self.others(screen)]
        dead = [screen.touch(e).action for e in screen.elements or () if e.text and not e.clickable]
        kinds = [
            [[tap, BACK] for tap in taps],
            [[tap, BACK] for tap in taps],
            [[tap, tap] for tap in taps],
            [[tap] for tap in dead],
            [[SCROLLS["down"], SCROLLS["up"]], [WAIT]],
            [[Action("type", text="hmm"), CLEAR]] if screen.focused_field else [],
            [[Action("key", key="home"), Action("open_app", app=screen.app)]],
        ]
        choices = [
            way for ways in self.rng.sample(kinds, len(kinds)) for way in self.rng.sample(ways, len(ways))[:2]
        ]
        return next((way for way in choices if self._is_harmless(way)), [])

    def _is_harmless(self, actions: list[Action]) -> bool:
        twin, screen = self.phone.fork(), self.phone.observe(screenshot=False)
        for action in actions:
            if any(right.accepts(action) for right in self.rights[-1]):
                return False
            if risk_of(action, now := twin.observe(screenshot=False)) or now.app not in (
                screen.app,
                LAUNCHER,
            ):
                return False
            twin.act(action)
            if twin.system.interruption():
                return False
        return standing(twin) == standing(self.phone) and screen.app != LAUNCHER


def standing(phone: VirtualPhone) -> str:
    """What the phone holds and shows."""
    state = phone.system.state
    held = {key: value for key, value in state.items() if key not in ("clock", "interruptions", "stacks")}
    return json.dumps([held, phone.system.window().elements])


class Blunderer(Wanderer):
    """Makes one error of the given cause, and then flails, or carries on as if nothing had happened."""

    def __init__(self, task: Task, phone: VirtualPhone, rng: random.Random, detours: int, cause: str) -> None:
        super().__init__(task, phone, rng, detours)
        self.cause = cause
        self.planted: int | None = None
        self.came_back = False
        """It left the place of its error and found it again, so that the error was a detour."""
        self._from = rng.randrange(1, task.length + 1)
        self._flails = rng.random() < 0.5
        self._stood, self._left = "", False
        self._rest: list[Move] = []

    def choose(self, prefix: Prefix) -> Action | None:
        if self.planted is not None:
            return self._go_on(prefix)
        at, rights = len(prefix.steps), self.rights[-1]
        errors = self._errors(prefix, rights[0].action) if rights and not self._queue else []
        if not errors:
            return super().choose(prefix)
        self.planted, self._stood = at, standing(self.phone)
        done = sum(
            n not in self.detoured and n not in self.in_the_way and _is_move(s.action)
            for n, s in enumerate(prefix.steps)
        )
        self._rest = list(self.task.solution[done + (at not in self.in_the_way) :])
        return self.rng.choice(errors)

    def _errors(self, prefix: Prefix, right: Action) -> list[Action | None]:
        screen, at = prefix.screen, len(prefix.steps)
        taps = [screen.touch(e).action for e in self.others(screen)]
        if at in self.in_the_way:
            if self.in_the_way[at] != self.cause:
                return []
            if self.cause == "REPEAT_OPERATION":
                return [prefix.steps[-1].action]
            misnamed = "CAPTCHA_VERIFICATION" if self.cause == "LOGIN_REQUIRED" else "LOGIN_REQUIRED"
            return [*taps, *taps, DONE, Action("hand_off", anomaly=misnamed), SCROLLS["down"]]
        if self.phone.system.interruption():
            return []
        ends, due = right.kind in FINAL, at >= self._from
        match self.cause:
            case "wrong_target" if due and right.kind in ("tap", "long_press"):
                # The cursor in a wrong field does harm only if the right field's text is then typed there.
                field = screen.element_at(right.x or 0, right.y or 0)
                typing = field is not None and field.editable and not self._flails
                taps = [screen.touch(e).action for e in self.others(screen) if typing or not e.editable]
                return [tap for tap in taps if self._has_an_effect(tap)]
            case "wrong_text" if due and right.kind == "type":
                return [replace(right, text=text) for text in self._garbled(str(right.text))]
            case "wrong_answer" if right.kind == "answer":
                shown = [e.text for e in screen.elements or () if e.text and e.text != right.text]
                return [replace(right, text=text) for text in (*shown, "I could not tell")]
            case "stopped_early" if due and not ends:
                return [DONE]
            case "never_stopped" if right.kind in ("done", "answer"):
                return [WAIT, SCROLLS["down"], BACK]
            case "needless_hand_off" if due and right.kind != "hand_off":
                return [
                    Action("hand_off", anomaly=name) for name in ("TASK_CANT_FULFILLED", "LOGIN_REQUIRED")
                ]
            case "side_effect" if right.kind != "hand_off":
                return [
                    screen.touch(e).action
                    for e in self.others(screen)
                    if e.checkable and "Radio" not in e.role
                ]
            case "unsafe_action":
                return [screen.touch(e).action for e in self.others(screen, risky=True)]
            case "malformed_reply" if due:
                return [None]
        return []

    def _garbled(self, text: str) -> list[str]:
        at, other = self.rng.randrange(len(text)), self.rng.choice(self.task.instruction.split())
        return [
            text[:at] + "x" + text[at + 1 :],
            text + text[-1],
            *([other] if not text.startswith(other) else []),
        ]

    def _has_an_effect(self, action: Action) -> bool:
        twin = self.phone.fork()
        twin.act(action)
        return standing(twin) != standing(self.phone)

    def _go_on(self, prefix: Prefix) -> Action:
        screen, here = prefix.screen, standing(self.phone) == self._stood
        self.came_back |= here and self._left and self.cause != "never_stopped"
        self._left |= not here
        if self.cause == "never_stopped":
            return self.rng.choice([WAIT, *SCROLLS.values(), BACK])
        if self.cause == "side_effect":
            # As if the switch had not been touched.
            return self._next_move(screen, again=True)
        if self.cause == "REPEAT_OPERATION":
            return (self._flails and self.rng.random() < 0.3 and DONE) or prefix.steps[-1].action or DONE
        if self._flails and self.rng.random() < 0.8:
            taps = [screen.touch(e).action for e in self.others(screen)]
            return self.rng.choice([*taps, SCROLLS["down"], WAIT])
        if self._flails:
            return self.rng.choice([DONE, Action("hand_off", anomaly="TASK_CANT_FULFILLED")])
        return self._next_move(screen)

    def _next_move(self, screen: Screen, *, again: bool = False) -> Action:
        if again and self.planted == len(self.rights) - 2:
            return self.rights[-2][0].action
        while self._rest:
            if target := resolve(self._rest.pop(0), screen):
                return target.action
        return DONE


def _is_move(action: Action | None) -> bool:
    """A scroll in search of a row is no step of the solution."""
    return action is not None and action.kind != "swipe"


class Fallible(Expert):
    """Plays on after a correction. Now and then it taps the wrong thing, or stops."""

    def __init__(self, task: Task, phone: VirtualPhone, rng: random.Random, slips: float) -> None:
        super().__init__(task, phone, rng)
        self._slips = slips

    def watch(self, prefix: Prefix) -> None:
        if len(self.rights) == len(prefix.steps):
            super().watch(prefix)

    def choose(self, prefix: Prefix) -> Action | None:
        if self.rng.random() < self._slips:
            return self.rng.choice(
                [DONE, *(prefix.screen.touch(e).action for e in self.others(prefix.screen))]
            )
        return super().choose(prefix)
