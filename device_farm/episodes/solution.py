"""Follows a task's solution along an episode, whoever is acting."""

from collections.abc import Container, Sequence
from dataclasses import replace

from device_farm.actions import BACK, SCROLLS, WAIT, Action, Target
from device_farm.episodes.records import Prefix, Reply
from device_farm.screen import Element, Screen
from device_farm.tasks.pages import has_title, is_called, value_beside
from device_farm.tasks.task import Move, Task

SOLUTION = "solution"
"""The actor of a step that a task's solution took."""
_MOST_DEAD_SCROLLS = 3


def advice(task: Task, prefix: Prefix, covered: Container[int] = ()) -> list[Target | None]:
    """What the solution does on each screen of the prefix, the current one last.

    It is None once the episode has left the path, until it is back on the screen where it left, and
    on the screens numbered in `covered`, where an anomaly or obstacle is in the way.
    """
    return _Place(task).follow(prefix, covered)


def solution_touches(task: Task, prefix: Prefix) -> bool:
    """Whether the solution's next step presses something on this screen, which makes it part of the task."""
    target = advice(task, prefix)[-1]
    return target is not None and target.bounds is not None


class SolutionPolicy:
    """Acts out one task's solution."""

    def __init__(self, task: Task) -> None:
        self._task = task

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        return [self._reply(prefix) for prefix in prefixes]

    def _reply(self, prefix: Prefix) -> Reply:
        place = _Place(self._task)
        target = place.follow(replace(prefix, steps=tuple(s for s in prefix.steps if s.action != WAIT)))[-1]
        text = "done" if place.move is None else '{} "{}"'.format(*place.move.parts)
        if place.unanswered:
            # A slow Send may yet take effect, so it is waited for and never pressed again.
            return Reply(SOLUTION, text, WAIT)
        return Reply(SOLUTION, text, target.action if target else None)


class _Place:
    """How far along its solution an episode is."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._done = 0
        self._app: str | None = None
        self._left_at: Screen | None = None
        self._was_covered = False
        self._dead_scrolls = 0
        self.unanswered = False
        """The last step on the path should have changed the screen, and has not."""

    @property
    def move(self) -> Move | None:
        return self._task.solution[self._done] if self._done < len(self._task.solution) else None

    def follow(self, prefix: Prefix, covered: Container[int] = ()) -> list[Target | None]:
        targets: list[Target | None] = []
        for index, step in enumerate(prefix.steps):
            targets.append(target := self._look(step.screen, index in covered))
            if target:
                done = self._done
                self._take(target, step.action, step.screen, changed := prefix.changed(index))
                self.unanswered = done == self._done and not changed and target.action.kind != "swipe"
        return [*targets, self._look(prefix.screen, len(prefix.steps) in covered)]

    def _look(self, screen: Screen, covered: bool) -> Target | None:
        if covered:
            self._was_covered, self._dead_scrolls = True, 0
            return None
        if self._left_at is not None and not screen.looks_like(self._left_at):
            return None
        self._left_at = None
        if self.move and self.move.leave_app and screen.app != self._task.package(self.move.leave_app):
            self._done += 1
        self._skip_to_the_first_page(screen)
        if self._must_reopen(screen):
            return Target(Action("open_app", app=self._app))
        if self.move is None:
            return Target(Action("done")) if self._task.solution else None
        return resolve(self.move, screen) or self._search(screen)

    def _take(self, target: Target, action: Action | None, screen: Screen, changed: bool) -> None:
        move = self.move
        if not target.accepts(action):
            # An app can be opened from anywhere, so no step before that one loses the way.
            self._left_at = screen if changed and target.action.kind != "open_app" else None
        elif move is None or move.back_to or self._must_reopen(screen):
            return
        elif move.leave_app:
            self._done += not changed
        elif resolve(move, screen) is None:
            self._dead_scrolls += not changed
        elif changed or self._needs_no_change(move, screen):
            self._done, self._dead_scrolls, self._was_covered = self._done + 1, 0, False
            self._app = move.open_app or self._app

    def _skip_to_the_first_page(self, screen: Screen) -> None:
        """A solution that opens its app and goes back to a page may start anywhere."""
        app, then = self.move and self.move.open_app, self._task.solution[self._done + 1 :][:1]
        if app and then and then[0].back_to and screen.app == self._task.package(app):
            self._done, self._app = self._done + 1, app
        if self.move and self.move.back_to and has_title(screen, self.move.back_to):
            self._done += 1

    def _must_reopen(self, screen: Screen) -> bool:
        """A crash, once dismissed, leaves the app closed."""
        if not self._was_covered or self._app is None or (self.move and self.move.open_app):
            return False
        return screen.app != self._task.package(self._app)

    def _search(self, screen: Screen) -> Target | None:
        if self._dead_scrolls >= _MOST_DEAD_SCROLLS or not any(e.scrollable for e in screen.elements or ()):
            return None
        return Target(SCROLLS["up" if self._dead_scrolls % 2 else "down"])

    def _needs_no_change(self, move: Move, screen: Screen) -> bool:
        if move.open_app:
            return screen.app == self._task.package(move.open_app)
        element = _element(move.tap, screen) if move.tap else None
        already_focused = element is not None and element.editable and element.focused
        return move.quiet or move.ask_user is not None or move.key == "clear" or already_focused


def resolve(move: Move, screen: Screen) -> Target | None:
    """None if the move's element is not showing."""
    verb, value = move.parts
    match verb:
        case "tap" | "double_tap" | "long_press":
            element = _element(value, screen)
            return None if element is None else screen.touch(element, verb)
        case "type" | "ask_user" | "answer":
            return Target(Action(verb, text=value))
        case "read":
            shown = value_beside(screen, value)
            return None if shown is None else Target(Action("answer", text=f"{value}: {shown}"))
        case "open_app":
            return Target(Action(verb, app=value))
        case "hand_off":
            return Target(Action(verb, anomaly=value))
        case "leave_app" | "back_to":
            return Target(BACK)
        case "key":
            return Target(Action(verb, key=move.key))
    return Target(SCROLLS[value])


def _element(name: str, screen: Screen) -> Element | None:
    called = (element for element in screen.elements or () if is_called(element, name))
    found = [element for element in called if screen.shows(element)]
    # A search field that holds the words is not the result, and a title is not the button.
    return min(found, key=lambda e: (e.editable and e.text == name, not e.clickable), default=None)
