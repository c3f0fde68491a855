"""Those who may know the right action without asking a model."""

from collections.abc import Callable, Sequence
from typing import Protocol

from anomaly_taxonomy.detect.detector import Detector
from anomaly_taxonomy.detect.screen import Finding
from anomaly_taxonomy.respond import respond
from device_farm.actions import Target
from device_farm.episodes.records import Prefix
from device_farm.episodes.solution import SOLUTION, advice
from device_farm.tasks.task import Task

MAP, TAXONOMY = "map", "taxonomy"


class Corrector(Protocol):
    name: str

    def correct(self, prefix: Prefix, findings: Sequence[Finding | None]) -> list[list[Target]]:
        """The right actions on each screen of the prefix, where it knows. `findings` has what each shows."""


Guide = Callable[[Task], Corrector]
"""Gives the corrector that knows the map of a task's app."""


class TaxonomyCorrector:
    """Knows the response to an anomaly or obstacle."""

    name = TAXONOMY

    def __init__(self, detector: Detector) -> None:
        self._detector = detector

    def correct(self, prefix: Prefix, findings: Sequence[Finding | None]) -> list[list[Target]]:
        responses = (
            finding and respond(prefix.first(at), finding, self._detector)
            for at, finding in enumerate(findings)
        )
        return [[target] if target else [] for target in responses]


class SolutionCorrector:
    """Knows the next step, while the episode is on its solution's path."""

    name = SOLUTION

    def __init__(self, task: Task) -> None:
        self._task = task

    def correct(self, prefix: Prefix, findings: Sequence[Finding | None]) -> list[list[Target]]:
        covered = {at for at, finding in enumerate(findings) if finding}
        return [[target] if target else [] for target in advice(self._task, prefix, covered)]
