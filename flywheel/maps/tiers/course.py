"""One request's way through the tiers. It is a generator, which stops whenever it needs a step or a reply."""

import logging
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar, cast

from anomaly_taxonomy.asking import quoted, show_action
from anomaly_taxonomy.chat import Chat, Usage
from anomaly_taxonomy.detect.detector import BUNDLED, Detector
from anomaly_taxonomy.detect.history import stuck
from anomaly_taxonomy.respond import respond
from anomaly_taxonomy.taxonomy import causes
from device_farm.actions import FINAL, Action
from device_farm.episodes.passwords import asks_for_one
from device_farm.episodes.records import Prefix, Reply
from device_farm.errors import PolicyError
from flywheel.maps.screens.recognise import locate
from flywheel.maps.tiers.by_map import ByMap, Reached
from flywheel.maps.tiers.models import Metered, Model, Spent, Tier, Work
from flywheel.maps.tiers.parts import Part
from flywheel.maps.tiers.passwords import mentions_a_password
from flywheel.maps.tiers.questions import ask_check, ask_route
from flywheel.maps.tiers.routing import Router
from flywheel.maps.tiers.settings import TierSettings

log = logging.getLogger(__name__)

MAP: Tier = "map"
"""The actor of a step that took no model. A model's is its tier, a colon and its name."""
GIVING_UP = ("REPEAT_OPERATION", "TASK_CANT_FULFILLED")
_MOST_DISMISSALS = 4
_NO_MODEL = "There is no model to carry on: give --model, set `server`, or set `tiers.cloud` and give --cloud"


@dataclass(frozen=True)
class Means:
    models: Sequence[Model] = ()
    """Cheapest first."""
    settings: TierSettings = TierSettings()  # noqa: RUF009  It is frozen.
    detector: Detector = BUNDLED
    earlier: Sequence[str] = ()
    """Notes on the requests before this one."""


class Question(NamedTuple):
    model: Model
    prefix: Prefix


_Result = TypeVar("_Result")
Script = Generator[Reply | Question, Reply | None, _Result]


class Course:
    def __init__(self, means: Means, router: Router, request: str) -> None:
        self._means, self._router, self.request, self._script = means, router, request, self._serve()
        self._prefix: Prefix | None = None
        self._unbilled = Usage()
        self._acting: Tier = MAP
        self._checked, self._reflexes = False, set[int]()
        self.pending: Reply | Question | None = None
        """The reply for step number `at`, or what a model must be asked to get nearer to it."""
        self.at = -1
        self.spent: dict[tuple[Tier, Work], Spent] = {}
        self.parts: list[Part] = []
        self.seen: list[str] = []
        """What the map has set or read, and where."""
        self.doubt = ""
        """Why the check did not bear out a result that no tier was left to mend."""

    def see(self, prefix: Prefix) -> None:
        """Asked about the same step again, as after an outage, it stands by what it had."""
        if self.at != len(prefix.steps):
            self._prefix, self.at = prefix, len(prefix.steps)
            self._stop_at(self._reflex() or next(self._script))

    def hear(self, reply: Reply, seconds: float) -> None:
        assert isinstance(self.pending, Question)
        usage = Usage(reply.prompt_tokens, reply.reply_tokens, reply.cost)
        self._bill(tier := self.pending.model.tier, "acting", usage, seconds)
        self._stop_at(self._script.send(replace(reply, actor=f"{tier}:{reply.actor}")))

    def _stop_at(self, pending: Reply | Question) -> None:
        """A step bears the tokens of every call since the last, so that the episode's are complete."""
        if isinstance(pending, Reply):
            owed, self._unbilled, self._prefix = self._unbilled, Usage(), None
            tokens = {"prompt_tokens": owed.prompt_tokens, "reply_tokens": owed.reply_tokens}
            pending = replace(pending, cost=owed.cost, **tokens)  # type: ignore[arg-type]
        self.pending = pending

    def _now(self) -> Prefix:
        assert self._prefix
        return self._prefix

    def _serve(self) -> Script[None]:
        request, notes, answers = self.request, list(self._means.earlier), []
        self.parts = self._route(request)
        for number, part in enumerate(self.parts, 1):
            last = number == len(self.parts)
            told = "\n".join([part.text, *(f"Earlier: {note}" for note in notes)])
            end = yield from self._serve_part(part, told, request if last else None)
            if end.action is None or end.action.kind == "hand_off":
                if end.action and number > 1:
                    done = f"{'; '.join(notes[1 - number :])}. Not done: {quoted(part.text)}."
                    end = replace(end, action=replace(end.action, text=f"{done} {end.action.text or ''}"))
                break
            answers += [answer] if (answer := answer_of(end)) else []
            notes.append(note_of(part.text, answer))
        else:
            end = replace(end, action=Action("answer", text="\n".join(answers))) if answers else end
        yield end

    def _route(self, request: str) -> list[Part]:
        router, earlier = self._router, self._means.earlier
        parts = router.route(request)
        if all(part.whole for part in parts) or not router.places:
            return parts
        return self._ask("routing", lambda chat, _: ask_route(chat, request, earlier, router)) or parts

    def _serve_part(self, part: Part, told: str, to_check: str | None) -> Script[Reply]:
        """Gives the reply that ends it, which has not been acted on."""
        start, reached, self._acting = self.at, Reached("No map has a screen for this request"), MAP
        if part.places:
            moves = ByMap(part, self._means.detector, self._now, self.seen).moves()
            try:
                while True:
                    yield self._by_map(next(moves))
            except StopIteration as stop:
                reached = stop.value
            if not any(locate(place.app_map, self._now().screen) for place in part.places):
                start = self.at  # Steps that led nowhere would only mislead a model.
        if reached.shortfall:
            end = self._hand_off("TASK_CANT_FULFILLED", f"{reached.shortfall}. {_NO_MODEL}")
        else:
            several = sum(deed.verb == "read" for one in self.parts for deed in one.deeds) > 1
            answer = "\n".join(f"{label}: {value}" if several else value for label, value in reached.values)
            end = self._by_map(Action("answer", text=answer) if answer else Action("done"))
            unproven = any(one.unproven for one in self.parts)
            if not (to_check and unproven and self._is_doubted(to_check, end)):
                return end
        for model in self._means.models:
            most = None if model is self._means.models[-1] else self._means.settings.local_steps
            doubted = self.at, answer_of(end)
            end = yield from self._by_model(model, told, start, most)
            if (self.at, answer_of(end)) != doubted:  # Saying the same again mends nothing.
                self.doubt = ""
            if end.action and end.action.kind == "hand_off":
                if end.action.anomaly not in GIVING_UP:
                    break
            elif end.action and not (self.doubt or (to_check and self._is_doubted(to_check, end))):
                break
        return end

    def _by_model(self, model: Model, told: str, start: int, most: int | None) -> Script[Reply]:
        """It is shown the part's steps so far, whoever took them."""
        began, self._acting = self.at, model.tier
        while True:
            if finding := stuck(self._now().steps[began:], self._now().screen):
                return self._hand_off(finding.cause, f"The {model.tier} model is stuck: {finding.evidence}")
            if most is not None and self.at - began >= most:
                return self._hand_off("REPEAT_OPERATION", f"The {model.tier} model has used up its steps")
            if model.tier == "cloud" and self.at == began and (kept_back := self._reflex()):
                yield kept_back
                continue
            reply = yield Question(model, self._shown(told, start))
            assert reply
            if reply.action is None or reply.action.kind in FINAL:
                return reply
            if reply.action.kind == "ask_user" and mentions_a_password(reply.action.text or ""):
                return self._hand_off("PASSWORD_REQUIRED", "The model wants a password or a code")
            yield reply

    def _shown(self, told: str, start: int) -> Prefix:
        """Without the anomalies that were dealt with. The map opens apps by package, and a model by name."""
        names = {place.app_map.package: place.app_map.app for part in self.parts for place in part.places}
        steps = (
            replace(step, reply=replace(step.reply, action=Action("open_app", app=names[step.action.app])))
            if step.action and step.action.app in names
            else step
            for at, step in enumerate(self._now().steps)
            if at >= start and at not in self._reflexes
        )
        return replace(self._now(), instruction=told, steps=tuple(steps))

    def _reflex(self) -> Reply | None:
        """The taxonomy's response to an anomaly or an obstacle, which no model need be paid for."""
        detector, screen, in_cloud = self._means.detector, self._now().screen, self._acting == "cloud"
        if not (finding := detector.find(screen)):
            if in_cloud and asks_for_one(screen):
                return self._hand_off("PASSWORD_REQUIRED", causes()["PASSWORD_REQUIRED"].state)
            return None
        cause, latest = causes()[finding.cause], self._now().steps[-_MOST_DISMISSALS:]
        if cause.family == "obstacle":
            in_vain = sum(step.screen.looks_like(screen) for step in latest) == _MOST_DISMISSALS
            if finding.doubtful or (in_vain and cause.tactic != "wait"):
                return None
        elif not in_cloud and (finding.doubtful or (not finding.advice and self._may_be_its_own())):
            return None
        if not (right := respond(self._now(), finding, detector)):
            return None
        if right.action.kind == "hand_off":
            return self._hand_off(cause.name, cause.state)
        self._reflexes.add(self.at)
        return self._by_map(right.action)

    def _may_be_its_own(self) -> bool:
        """An ordinary screen of a map, such as an empty list, or one that a mistyped search has emptied."""
        here = (locate(place.app_map, self._now().screen) for part in self.parts for place in part.places)
        typed = any(step.action and step.action.kind == "type" for step in self._now().steps[-1:])
        searching = typed and self._now().screen.focused_field is not None
        return searching or any(screen and not screen.anomaly for screen in here)

    def _is_doubted(self, request: str, end: Reply) -> bool:
        if self._checked or not self._means.settings.check or self._means.detector.find(self._now().screen):
            return False
        self._checked, screen = True, self._now().screen
        check = self._ask(
            "checking", lambda chat, sees: ask_check(chat, request, answer_of(end), screen, sees=sees)
        )
        self.doubt = (
            (check.reason or "the last screen does not show it") if check and check.done == "no" else ""
        )
        return bool(self.doubt)

    def _ask(self, work: Work, question: Callable[[Chat, bool], _Result | None]) -> _Result | None:
        """Of the cheapest chat model. The request goes on without an answer."""
        model = next((model for model in self._means.models if model.chat), None)
        if not (model and model.chat):
            return None
        metered, began = Metered(model.chat), time.perf_counter()
        try:
            return question(cast(Chat, metered), model.sees)
        except PolicyError as error:
            log.warning("%s; going on without %s.", error, work)
            return None
        finally:
            self._bill(model.tier, work, metered.usage, time.perf_counter() - began)

    def _bill(self, tier: Tier, work: Work, usage: Usage, seconds: float) -> None:
        spent = self.spent.setdefault((tier, work), Spent(tier, work))
        spent.calls += 1
        spent.prompt_tokens += usage.prompt_tokens
        spent.reply_tokens += usage.reply_tokens
        spent.cost += usage.cost
        spent.seconds += seconds
        self._unbilled += usage

    def _by_map(self, action: Action) -> Reply:
        return Reply(MAP, show_action(action, self._now().screen), action)

    def _hand_off(self, cause: str, why: str) -> Reply:
        return self._by_map(Action("hand_off", anomaly=cause, text=why))


def note_of(request: str, outcome: str) -> str:
    """What a later part, or a later request, is told."""
    return (
        f"{quoted(request, 300)} gave {quoted(outcome, 500)}"
        if outcome
        else f"{quoted(request, 300)} was done"
    )


def answer_of(end: Reply) -> str:
    return (end.action.text or "") if end.action and end.action.kind == "answer" else ""
