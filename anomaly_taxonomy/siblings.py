"""Learns the right actions from a passed episode of the same task, which may have run on another phone."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from anomaly_taxonomy.detect.detector import Detector
from anomaly_taxonomy.detect.screen import Finding
from anomaly_taxonomy.detours import broke_free, edited, is_search, only_looks, undone
from anomaly_taxonomy.matching import find_again, is_named, lacks_named, same_page
from anomaly_taxonomy.page import Control, page_of, touched
from anomaly_taxonomy.taxonomy import causes
from device_farm.actions import CLEAR, INPUTS, SCROLLS, Action, Target
from device_farm.episodes.records import Episode, Prefix, Step
from device_farm.screen import Screen

SIBLING = "sibling"
_CLEAR = Target(CLEAR)

_Values = dict[Control, str | bool]


@dataclass
class _Visit:
    """A stay on one page. Its fields and switches may be dealt with in any order."""

    screen: Screen
    wanted: _Values = field(default_factory=dict)
    scroll: Action | None = None
    question: Action | None = None
    exit: Step | None = None
    """The press that ended it. None if an anomaly did."""


class SiblingCorrector:
    """Knows a sibling's route: the pages it went through, in order, without its detours and dead taps."""

    name = SIBLING

    def __init__(self, sibling: Episode, detector: Detector) -> None:
        self._task, self._instruction = sibling.task, sibling.task.instruction
        self._whole = whole = sibling.prefix()
        self._passed: list[tuple[str, Screen]] = []
        self._responses: list[tuple[str, Step]] = []
        self._visits: list[_Visit] = []
        covered = self._sort_findings(detector)
        skipped = covered | (undone(whole, covered) - self._look_ups())
        for at, step in enumerate(whole.steps):
            reopens = at - 1 in covered and self._visits and step.action == self._opening(len(self._visits))
            if step.action and at not in skipped and not reopens and step.action.kind != "wait":
                self._add(step, step.action, whole.first(at + 1).screen)

    def goes_through(self, finding: Finding, screen: Screen) -> bool:
        """Whether the sibling carried on at this state and passed, which makes it part of the task."""
        return any(cause == finding.cause and self._same(screen, seen) for cause, seen in self._passed)

    def correct(self, prefix: Prefix, findings: Sequence[Finding | None]) -> list[list[Target]]:
        """Nothing once the episode has left the route, until it is back or has come out further along."""
        screens = prefix.screens
        covered = {at for at, finding in enumerate(findings) if finding}
        actions = {at: s.action for at, s in enumerate(prefix.steps) if s.action and at not in covered}
        asked_at = next((at for at, action in actions.items() if action.kind == "ask_user"), None)
        rights: list[list[Target]] = []
        place, left_at = 0, None
        values: _Values = {}
        for at, screen in enumerate(screens):
            if finding := findings[at]:
                rights.append(self._responses_to(finding, screen))
                continue
            if left_at is not None and (
                ahead := self._further_along(place, prefix.steps[left_at], screens[at - 1], screen, values)
            ):
                # Another way led to a page of the route, so a single step that took it was right too.
                if covered.issuperset(range(left_at + 1, at)):
                    rights[left_at].append(Target(actions[left_at]))
                place, left_at, values = ahead, None, {}
            if place == len(self._visits) or not self._is_at(place, screen):
                opening = self._opening(place)
                crashed = at - 1 in covered and opening and screen.app != self._visits[place - 1].screen.app
                rights.append([Target(opening)] if opening and crashed and left_at is None else [])
                continue
            visit, left_at = self._visits[place], None
            values |= page_of(screen).values
            # The question may be asked at any time, so it is due here only if it never is, or is right now.
            asking = visit.question and asked_at in (None, at)
            rights.append(
                [Target(visit.question)] if visit.question and asking else _to_do(visit, screen, values)
            )
            if at not in actions or not prefix.changed(at):
                continue
            action, leaving = actions[at], _leaving(visit, screen)
            if leaving and self._open_the_same(leaving.action, action):
                rights[at] += [Target(action)] if leaving in rights[at] else []
                action = leaving.action
            if _is_wrong_field(prefix.steps[at : at + 2], visit.wanted):
                rights[at] = [right for right in rights[at] if not right.accepts(action)]
            elif leaving and leaving in rights[at] and leaving.accepts(action):
                place, values = place + 1, {}
            elif _fills_in(prefix.steps[at], screens[at + 1], visit.wanted):
                rights[at].append(Target(action))
            elif not any(right.accepts(action) for right in rights[at]):
                left_at = at
        return rights

    def _sort_findings(self, detector: Detector) -> set[int]:
        """Keeps what it did about each, and gives the steps at which one was in the way."""
        covered, whole = set(), self._whole
        for at, step in enumerate(whole.steps):
            finding = detector.now(whole.first(at))
            if finding is None or broke_free(finding, whole, at):
                continue
            worked = step.action is not None and step.action.kind in INPUTS and whole.changed(at)
            if worked and (finding.doubtful or causes()[finding.cause].tactic == "hand_off"):
                self._passed.append((finding.cause, step.screen))
                continue
            covered.add(at)
            # What a permission or a stuck page calls for depends on what came before.
            if worked and causes()[finding.cause].tactic in ("dismiss", "skip"):
                self._responses.append((finding.cause, step))
        return covered

    def _responses_to(self, finding: Finding, screen: Screen) -> list[Target]:
        steps = (s for cause, s in self._responses if cause == finding.cause and self._same(screen, s.screen))
        return [found for s in steps if s.action and (found := find_again(s.action, s.screen, screen))]

    def _look_ups(self) -> set[int]:
        """The steps to and from the page that last showed something which it then typed or answered."""
        steps, found = self._whole.steps, set()
        for at, step in enumerate(steps):
            text = step.action.text if step.action and step.action.kind in ("type", "answer") else None
            if text and not is_named(text, self._instruction):
                shown = next((n for n in range(at, 0, -1) if text in page_of(steps[n].screen).words), at)
                found |= {shown - 1, shown} if shown < at else set()
        return found

    def _add(self, step: Step, action: Action, after: Screen) -> None:
        if not self._visits or self._visits[-1].exit or not self._same(step.screen, self._visits[-1].screen):
            self._visits.append(_Visit(step.screen))
        visit, control = self._visits[-1], edited(step)
        before, now = page_of(step.screen).values, page_of(after).values
        stays = self._same(after, step.screen) and bool(page_of(after).controls)
        if action.kind == "ask_user":
            visit.question = action
        elif control and not action.submit and (stays or action.kind == "type"):
            typed = f"{'' if action.clear else before[control]}{action.text}"
            # The field's own text is not always what was typed: it may be formatted, or be covered by now.
            visit.wanted[control] = typed if action.kind == "type" else now.get(control, not before[control])
        elif stays and action.kind == "swipe":
            visit.scroll = action
        elif not (only_looks(step) and stays and not action.submit):
            visit.exit = step

    def _opening(self, place: int) -> Action | None:
        """What opened the app that the sibling was in at this place."""
        actions = (visit.exit.action for visit in reversed(self._visits[:place]) if visit.exit)
        return next((action for action in actions if action and action.kind == "open_app"), None)

    def _open_the_same(self, one: Action, other: Action) -> bool:
        """An app goes by its name or by its package."""
        return bool(one.app and other.app and self._task.package(one.app) == self._task.package(other.app))

    def _same(self, one: Screen, other: Screen) -> bool:
        return same_page(one, other, self._instruction)

    def _is_at(self, place: int, screen: Screen) -> bool:
        visit = self._visits[place]
        opens = visit.exit is not None and visit.exit.action is not None and visit.exit.action.app
        # Home screens differ, and an app can be opened from anywhere.
        return bool(place == 0 and opens) or self._same(screen, visit.screen)

    def _further_along(
        self, place: int, left: Step, last: Screen, screen: Screen, values: _Values
    ) -> int | None:
        """The first visit to this page, if that is still ahead and no work lies before it."""
        visits = self._visits
        ahead = next((at for at, visit in enumerate(visits) if self._same(screen, visit.screen)), 0)
        # A dialog does not say what it is about.
        if ahead <= place or (page_of(screen).floats and not self._same(left.screen, last)):
            return None
        if lacks_named(screen, visits[ahead].screen, self._instruction):
            return None
        # The wrong row of a list leads to pages and dialogs that look just like the right row's.
        leaving = _leaving(visits[place], left.screen)
        if leaving and _is_on_a_row(leaving.action, left.screen) and _is_on_a_row(left.action, left.screen):
            return None
        for at in range(place, ahead):
            for control, value in visits[at].wanted.items():
                done = at == place and _agree(values.get(control), value)
                if not done and not is_search(control, visits[at].screen):
                    return None
        return ahead


def _to_do(visit: _Visit, screen: Screen, values: _Values) -> list[Target]:
    """What is left of a visit, in the sibling's order, and last of all its way out."""
    page, leaving = page_of(screen), _leaving(visit, screen)
    left = [control for control, value in visit.wanted.items() if not _agree(values.get(control), value)]
    targets = []
    for control in sorted(left, key=lambda control: control != page.focus):
        wanted, held = visit.wanted[control], values.get(control)
        if control not in page.controls:
            targets += [Target(visit.scroll)] if visit.scroll else _scrolls(screen)
        elif control != page.focus:
            targets.append(screen.touch(page.controls[control]))
        elif str(wanted).startswith(str(held)):
            targets.append(Target(Action("type", text=str(wanted).removeprefix(str(held)))))
        else:
            targets.append(_CLEAR)
    # A search is only a way to a row, which may be showing without it.
    if leaving and all(is_search(control, screen) and leaving.bounds for control in left):
        targets.append(leaving)
    if targets or visit.exit is None:
        return targets
    query = next((c for c in page.values if is_search(c, screen) and page.values[c]), None)
    if query and query not in visit.wanted:
        return [_CLEAR] if query == page.focus else [screen.touch(page.controls[query])]
    return _scrolls(screen, visit.scroll)


def _leaving(visit: _Visit, screen: Screen) -> Target | None:
    step = visit.exit
    return find_again(step.action, step.screen, screen) if step and step.action else None


def _is_on_a_row(action: Action | None, screen: Screen) -> bool:
    control = touched(action, screen)
    return control is not None and control.row in page_of(screen).rows


def _scrolls(screen: Screen, first: Action | None = None) -> list[Target]:
    """The rows may be in another order here, so either way is right."""
    if not page_of(screen).scrolls:
        return []
    return [Target(scroll) for scroll in (first, SCROLLS["down"], SCROLLS["up"]) if scroll]


def _fills_in(step: Step, after: Screen, wanted: _Values) -> bool:
    """Whether it brought a field or a switch nearer to what is wanted, in a way of its own."""
    control = edited(step)
    if control is None or control not in wanted or not (now := page_of(after).values).keys() >= {control}:
        return False
    begun = (
        isinstance(now[control], str) and now[control] and str(wanted[control]).startswith(str(now[control]))
    )
    return _agree(now[control], wanted[control]) or bool(begun)


def _is_wrong_field(steps: Sequence[Step], wanted: _Values) -> bool:
    """Whether the first step put the cursor in a field, and the second typed there what another wants."""
    control, action = touched(steps[0].action, steps[0].screen), steps[-1].action
    if control is None or action is None or action.kind != "type" or edited(steps[-1]) != control:
        return False
    return action.text != wanted.get(control) and action.text in wanted.values()


def _agree(held: str | bool | None, wanted: str | bool) -> bool:
    """A field may put its own spaces, brackets and dashes into a number."""
    if isinstance(held, str) and isinstance(wanted, str) and any(map(str.isdigit, wanted)):
        spacing = str.maketrans("", "", " -()")
        return held.translate(spacing) == wanted.translate(spacing)
    return held == wanted
