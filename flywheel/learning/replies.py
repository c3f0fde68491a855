"""Reads one reply of a model, to see what a dialect makes of it."""

from dataclasses import asdict

from device_farm.actions import Action
from device_farm.errors import InputError
from device_farm.screen import Screen
from training.dialects.dialect import MalformedReply
from training.dialects.known import load_dialect
from training.dialects.settings import DialectSettings


def parse_reply(dialect: DialectSettings | str, reply: str, screen: Screen | tuple[int, int]) -> Action:
    """On a screen, or on an empty one of this width and height. Raises InputError with the reason."""
    screen = screen if isinstance(screen, Screen) else Screen(screen)
    if min(screen.size) < 1:
        raise InputError("A screen is at least one pixel wide and high")
    try:
        return load_dialect(dialect).parse(reply, screen)
    except MalformedReply as error:
        raise InputError(f"malformed_reply: {error}") from error


def action_fields(action: Action) -> dict[str, object]:
    """The fields that are set."""
    return {name: value for name, value in asdict(action).items() if value is not None and value is not False}
