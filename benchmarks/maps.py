"""App maps: crawling, replay beside blind coordinates, tiers beside the model alone, and learning."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.parts import measure_parts

PARTS = ("crawl", "replay", "tiers", "flywheel")


def measure(folder: Path, short: bool, seeds: Sequence[int], only: Sequence[str]) -> dict[str, Any]:
    parts = {name: partial(_part, name, folder / name, short, seeds) for name in PARTS}
    return measure_parts(parts, only, folder)


def _part(name: str, folder: Path, short: bool, seeds: Sequence[int]) -> dict[str, Any]:
    """Imported in its own process, so that the others do without torch."""
    figures: dict[str, Any] = import_module(f"benchmarks.maps_{name}").measure(folder, short, seeds)
    return figures
