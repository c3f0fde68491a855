"""Picks, of an episode's wrong steps, the first that was never put right."""

from collections.abc import Sequence

from anomaly_taxonomy.correctors import MAP
from anomaly_taxonomy.detours import backs_out, edited, is_search, only_looks, undone
from anomaly_taxonomy.matching import is_named, same_page
from anomaly_taxonomy.page import page_of
from anomaly_taxonomy.records import REPLAY, Verdict
from anomaly_taxonomy.review import Moment
from anomaly_taxonomy.taxonomy import STUCK
from device_farm.actions import FINAL, TOUCHES
from device_farm.episodes.records import Episode, Prefix, Step


def key_error(episode: Episode, verdict: Verdict, moments: Sequence[Moment]) -> tuple[int, bool]:
    """The step, and whether it is more than a guess."""
    course = _Course(episode, verdict, moments)
    last = len(episode.steps) - 1
    wrong = [at for at, moment in enumerate(moments) if moment.was_wrong and not course.by_another(at)]
    if (lasting := next((at for at in wrong if course.lasts(at)), None)) is not None:
        guess = course.odd_text(lasting)
        return (course.origin(lasting), True) if guess is None else (guess, False)
    if episode.ending == "out_of_steps" and last in wrong:
        return course.start_of_run(last), True
    if wrong and (moments[last].was_right or course.by_another(last)):
        # A detour did harm after all, or used up the budget.
        return next((at for at in wrong if at not in course.idle), wrong[0]), False
    guess = course.odd_text(last)
    return last if guess is None else guess, False


def is_given(text: str, prefix: Prefix) -> bool:
    """Whether the instruction, the user or a screen gave this text, so that it is nobody's own wording."""
    shown = (label for screen in prefix.screens for label in page_of(screen).words)
    given = "\n".join([prefix.instruction, *(step.response for step in prefix.steps), *shown])
    return is_named(text, given) if len(text) > 1 else text in given


def _agent(step: Step) -> str:
    """The tiers are one agent, whichever of them acts."""
    return MAP if step.reply.actor.startswith(("local:", "cloud:")) else step.reply.actor


class _Course:
    def __init__(self, episode: Episode, verdict: Verdict, moments: Sequence[Moment]) -> None:
        self._whole, self._moments = episode.prefix(), moments
        self._steps, self._verdict, self._ending = episode.steps, verdict, episode.ending
        self._learner = next((_agent(s) for s in episode.steps if s.reply.actor != REPLAY), REPLAY)
        covered = {at for at, moment in enumerate(moments) if moment.finding}
        # A way back that throws right steps away is no detour.
        self.idle = undone(
            self._whole, covered, {at for at, moment in enumerate(moments) if moment.was_right}
        )

    def by_another(self, at: int) -> bool:
        """Whether a teacher or a person took this step."""
        return _agent(self._steps[at]) not in (self._learner, REPLAY)

    def lasts(self, at: int) -> bool:
        moment, step = self._moments[at], self._steps[at]
        if moment.finding:
            if (
                at - 1 in self.idle
                and self._moments[at - 1].was_wrong
                and backs_out(step)
                and self._whole.changed(at)
            ):
                return False  # A detour led to it, and it went back.
            pressed = step.action is not None and step.action.kind in TOUCHES and self._whole.changed(at)
            # The wrong button of a prompt, such as Install or Allow, took effect, unless probes deny it.
            harmful = self._verdict.side_effects != () or moment.finding.cause == "PERMISSION_REQUEST"
            return (pressed and harmful) or not self._recovers(at)
        if self._ending == "vetoed" and at == len(self._steps) - 1:
            return True
        if self._ending == "out_of_steps" and moment.right and moment.right.action.kind in FINAL:
            return True
        if at in self.idle:
            return self._text_was_lost(at) or self._was_rescued(at)
        if self._mark_stays(at):
            return True
        ahead = next((later.right for later in self._moments[at + 1 :] if not later.finding), None)
        mistyped = step.action and moment.right and step.action.kind == moment.right.action.kind == "type"
        if only_looks(step) and ahead and ahead.action.key != "clear" and not mistyped:
            return False
        return not self._recovers(at)

    def origin(self, at: int) -> int:
        """The step that led straight to this one: a miss before typing, or the first of a loop."""
        moment = self._moments[at]
        if moment.finding:
            return self.start_of_run(at) if moment.finding.cause == STUCK else at
        before = self._moments[at - 1]
        typed = at > 0 and moment.action is not None and moment.action.kind == "type"
        if typed and before.was_wrong and before.action and before.action.kind in TOUCHES:
            due = moment.right is not None and moment.right.action.kind == "type"
            return at - 1 if at - 1 not in self.idle or not due else at
        return at

    def start_of_run(self, at: int) -> int:
        """The first wrong step since the last right one."""
        since = next((n for n in reversed(range(at)) if self._moments[n].was_right), -1)
        return next(n for n in range(since + 1, at + 1) if self._moments[n].was_wrong)

    def odd_text(self, until: int) -> int | None:
        """Where nobody knows what was right, text that came from nowhere is the likeliest error."""
        for at, moment in enumerate(self._moments[:until]):
            action = moment.action
            unjudged = moment.right is None and at not in self.idle
            if (
                unjudged
                and action
                and action.kind == "type"
                and not is_given(str(action.text), self._whole.first(at))
            ):
                return at
        return None

    def _recovers(self, at: int) -> bool:
        """Whether the learner, by itself, got back to where it stood and took a right step."""
        moment, page = self._moments[at], page_of(self._moments[at].screen)
        typed = {c: held for c, held in page.values.items() if held and isinstance(held, str)}
        for later in range(at + 1, len(self._steps)):
            then = self._moments[later]
            if self.by_another(later):
                return False
            if then.finding:
                back = moment.finding is not None and then.screen.looks_like(moment.screen)
            else:
                values = page_of(then.screen).values
                back = all(
                    values.get(c, held) == held or is_search(c, then.screen) for c, held in typed.items()
                )
            # The map knows a right step on every page, so one of those need not be back on the way.
            if back and then.was_right and (then.source != MAP or moment.source == MAP):
                return True
        return False

    def _was_rescued(self, at: int) -> bool:
        later = range(at + 1, len(self._steps))
        return any(map(self.by_another, later)) and not self._recovers(at)

    def _text_was_lost(self, at: int) -> bool:
        """It was typed with no field to take it, and never again."""
        action = self._steps[at].action
        if action is None or action.kind != "type" or self._whole.changed(at):
            return False
        return not any(m.was_right and m.action and m.action.text == action.text for m in self._moments[at:])

    def _mark_stays(self, at: int) -> bool:
        """Whether what it typed was saved, or what it typed or flipped was still so when last seen."""
        step, control = self._steps[at], edited(self._steps[at])
        if control is None or is_search(control, step.screen):
            return False
        made, stays = None, False
        for later in range(at + 1, len(self._steps) + 1):
            screen = self._whole.first(later).screen
            held = page_of(screen).values.get(control)
            if held is None or not same_page(screen, step.screen, self._whole.instruction):
                continue
            made = held if made is None else made
            stays = str(held).startswith(str(made)) and made not in ("", page_of(step.screen).values[control])
            if stays and isinstance(held, str) and self._may_save(later):
                return True
        return stays

    def _may_save(self, at: int) -> bool:
        if at == len(self._steps) or at in self.idle:
            return False
        step = self._steps[at]
        pressed = step.action is not None and step.action.kind in TOUCHES
        return pressed and not (only_looks(step) or edited(step) or backs_out(step))
