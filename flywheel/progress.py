"""How long work says where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Told the name of a piece of work, how much of it is done, and of how much."""


def silent(work: str, done: int, total: int) -> None:
    """The progress of a program that asked for none."""
