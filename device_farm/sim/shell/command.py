"""What a command gets, and how it fails."""

from collections.abc import Callable, Mapping

from device_farm.sim.system import System

Command = Callable[[System, list[str], str], str]
"""From arguments and standard input to standard output. Bytes that are not text are surrogate escapes."""


class Exit(Exception):
    """Ends a command with a status, and a line for standard error."""

    def __init__(self, status: int, error: str = "", output: str = "") -> None:
        self.status, self.error, self.output = status, error and f"{error}\n", output


def thrown(verb: str, exception: str) -> Exit:
    return Exit(255, f"\nException occurred while executing '{verb}':\njava.lang.{exception}")


def options(args: list[str], arity: Mapping[str, int]) -> tuple[dict[str, list[str]], list[str]]:
    """The values that follow each known option, and the other arguments."""
    found: dict[str, list[str]] = {}
    rest, at = [], 0
    while at < len(args):
        word, count = args[at], arity.get(args[at], 0)
        if at + count >= len(args):
            raise Exit(255, f'java.lang.IllegalArgumentException: Argument expected after "{word}"')
        if word in arity:
            found.setdefault(word, []).extend(args[at + 1 : at + 1 + count])
        else:
            rest.append(word)
        at += 1 + count
    return found, rest


def lines(*texts: str) -> str:
    return "\n".join(texts) + "\n" if texts else ""
