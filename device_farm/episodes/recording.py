"""Turns what a person does on a phone into steps, and leaves every password out."""

from dataclasses import dataclass, replace

from device_farm.actions import CLEAR, Action
from device_farm.episodes import passwords
from device_farm.episodes.records import Episode, Reply, Step
from device_farm.screen import Screen

PERSON = "person"
"""The actor of their steps."""


@dataclass
class Recording:
    """Each method is given the screen that the person acted on."""

    secrets: list[str]
    """Withheld texts, which are kept only to find them on other screens."""
    steps: tuple[Step, ...] = ()
    left_out: bool = False
    """Some steps could have told a password."""
    _blind: bool = False
    """Text was withheld on a screen with no tree, so the pictures may show it until a tree is back."""
    _hiding: bool = False

    def act(self, screen: Screen, action: Action) -> None:
        self._hiding = False
        if not self._admits(screen):
            return
        if action.kind == "type" and (typed := self._typed(screen)):
            screen, action = self._undo(), replace(action, text=f"{typed}{action.text}")
        self._add(screen, action)

    def withhold(self, screen: Screen, text: str) -> None:
        self.secrets.append((self.secrets.pop() if self._hiding else "") + text)
        self.left_out = self._hiding = True
        self._blind = screen.elements is None

    def erase(self, screen: Screen, count: int) -> None:
        """An agent has no Backspace, so it is the last text cut short, or the field cleared and retyped."""
        field = screen.focused_field
        if self._hiding:
            self.secrets[-1] = self.secrets[-1][:-count]
        elif field and field.text and field.text in self.secrets:
            self.withhold(screen, field.text[:-count])
        if self._hiding or not self._admits(screen):
            return
        if typed := self._typed(screen):
            screen = self._undo()
            if count < len(typed):
                self._add(screen, Action("type", text=typed[:-count]))
            if count <= len(typed):
                return
        if not (field and (was := screen.focused_field) and was.text):
            return
        self._add(screen, CLEAR)
        if left := field.text[:-count]:
            emptied = tuple(e._replace(text="") if e is was else e for e in screen.elements or ())
            never_shown = Screen(screen.size, screen.app, emptied, missing="the phone never showed it so")
            self._add(never_shown, Action("type", text=left))

    def into(self, episode: Episode, last: Screen) -> Episode:
        """With these steps before the one that ended it, which is taken on the `last` screen."""
        if self._blind and last.elements is None:
            last = replace(last, screenshot=None, ocr=None, missing="the screenshot could show a password")
        steps = [*self.steps, replace(episode.steps[-1], screen=passwords.blanked(last), think_s=0)]
        state = episode.state_after
        # A code that is typed box by box comes in pieces.
        pieces = "".join(secret for secret in self.secrets if len(secret) == 1)
        for secret in passwords.findable([*self.secrets, pieces], episode.task.instruction):
            steps = [passwords.scrubbed(step, secret) for step in steps]
            state = {name: text.replace(secret, passwords.WITHHELD) for name, text in state.items()}
        kept = tuple(step for step in steps if step is steps[-1] or step.reply.text != passwords.WITHHELD)
        return replace(episode, steps=kept, last_screen=steps[-1].screen, state_after=state)

    def _admits(self, screen: Screen) -> bool:
        """Beside a password field even the taps can spell it, and an agent is to hand off there."""
        self._blind &= screen.elements is None
        barred = self._blind or passwords.asks_for_one(screen)
        self.left_out |= barred
        return not barred

    def _typed(self, screen: Screen) -> str:
        """By the last step, if that was in the field that still has the focus."""
        if not self.steps or (action := self.steps[-1].action) is None or action.kind != "type":
            return ""
        was, now = self.steps[-1].screen.focused_field, screen.focused_field
        moved = was and now and (was.resource_id, was.bounds[0]) != (now.resource_id, now.bounds[0])
        return "" if moved else str(action.text)

    def _undo(self) -> Screen:
        screen, self.steps = self.steps[-1].screen, self.steps[:-1]
        return screen

    def _add(self, screen: Screen, action: Action) -> None:
        self.steps += (Step(screen, Reply(PERSON, "", action)),)
