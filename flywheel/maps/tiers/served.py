"""The tiers before a person, who may not be there to answer, and may stop them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from anomaly_taxonomy.asking import show_action
from device_farm.actions import Action
from device_farm.episodes.records import Prefix, Reply
from device_farm.errors import InputError, PolicyError
from device_farm.screen import Screen
from device_farm.tasks.task import Risk
from flywheel.labelling.demonstrations import LONGEST_INSTRUCTION
from flywheel.maps.tiers.course import MAP
from flywheel.maps.tiers.passwords import gives_a_password
from flywheel.maps.tiers.policy import Tiers

_NO_PASSWORD = "I give no passwords or codes. Hand off if one is needed."


class Served:
    """An episode's policy and its user. Whatever stops it ends the episode, so that its steps are stored."""

    def __init__(self, tiers: Tiers, ask: Callable[[str], str] | None, report: Callable[[int], None]) -> None:
        self._tiers, self._ask, self._report = tiers, ask, report
        self.stop: KeyboardInterrupt | EOFError | None = None

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        self._report(len(prefixes[0].steps))
        try:
            if not self.stop:
                return list(map(self._answerable, self._tiers.act(prefixes)))
        except InputError as error:
            raise PolicyError(str(error)) from error
        except KeyboardInterrupt as stop:
            self.stop = stop
        return [Reply(MAP, "", _giving_up("It was stopped before it was done"))]

    def answer(self, question: str) -> str:
        said = self._hear(question or "What should I do?")[:LONGEST_INSTRUCTION]
        return _NO_PASSWORD if gives_a_password(said) else said

    def allows(self, risk: Risk, action: Action, screen: Screen) -> bool:
        question = (
            f"The next step would {risk.replace('_', ' ')}: {show_action(action, screen)}. Allow it? [y/N]"
        )
        return self._hear(question).casefold() in ("y", "yes", "是", "好")

    def _answerable(self, reply: Reply) -> Reply:
        if self._ask or not reply.action or reply.action.kind != "ask_user":
            return reply
        why = f"The agent asks: {reply.action.text} Say so in the request, or give --interactive"
        return replace(reply, action=_giving_up(why))

    def _hear(self, question: str) -> str:
        assert self._ask
        try:
            return self._ask(question).strip()
        except (KeyboardInterrupt, EOFError) as stop:
            self.stop = stop
            return ""


def _giving_up(why: str) -> Action:
    return Action("hand_off", anomaly="TASK_CANT_FULFILLED", text=why)
