"""How long a command takes to answer, beside a Python that does nothing."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer.main

from flywheel.cli.main import app

_COMMANDS = ("--version", "init", "episodes list", "devices list", "tasks list")


def measure(folder: Path, short: bool) -> dict[str, Any]:
    """Median seconds by the clock, once the bytecode is cached, as it is after an install."""
    environment = os.environ | {
        "FLYWHEEL_WORKSPACE": str(folder / "workspace"),
        "XDG_STATE_HOME": str(folder / "state"),
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
    }

    def seconds(*arguments: str) -> float:
        times = []
        for _ in range(2 if short else 6):
            started = time.perf_counter()
            subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, check=True)
            times.append(time.perf_counter() - started)
        return round(statistics.median(times[1:]), 3)

    helps = {
        " ".join(words): seconds("-m", "flywheel", *words, "--help")
        for words in _names(typer.main.get_command(app))
    }
    slowest = max(helps, key=helps.__getitem__)
    return {
        "python_s": seconds("-c", "pass"),
        "help": {
            "commands": len(helps),
            "median_s": statistics.median(helps.values()),
            "slowest": slowest,
            "slowest_s": helps[slowest],
        },
        "commands_s": {command: seconds("-m", "flywheel", *command.split()) for command in _COMMANDS},
    }


def _names(command: Any, words: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    yield words
    for name, inner in getattr(command, "commands", {}).items():
        yield from _names(inner, (*words, name))
