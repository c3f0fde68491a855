"""What a trainer or a policy needs of a dialect."""

from typing import Protocol

from device_farm.actions import Action
from device_farm.episodes.records import Prefix
from device_farm.screen import Screen

Messages = list[dict[str, str]]


class MalformedReply(ValueError):
    """The reply names no action that can be taken on this screen."""


class Dialect(Protocol):
    def prompt(self, prefix: Prefix) -> Messages:
        """The chat that asks for the next action."""

    def write(self, action: Action, screen: Screen) -> str:
        """The reply that means this action."""

    def parse(self, reply: str, screen: Screen) -> Action:
        """Raises MalformedReply."""
