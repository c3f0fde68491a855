"""A map as a corrector: it knows the way to a task's page from any other, also off the solution's path."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from anomaly_taxonomy.correctors import MAP
from anomaly_taxonomy.detect.detector import Detector
from anomaly_taxonomy.detect.screen import Finding
from device_farm.actions import TOUCHES, Action, Target
from device_farm.episodes.guard import is_launcher
from device_farm.episodes.records import Prefix, Step
from device_farm.episodes.solution import advice
from device_farm.errors import InputError
from device_farm.tasks.checks import Evidence
from device_farm.tasks.task import Move, Task
from flywheel.maps.files import list_maps
from flywheel.maps.records import AppMap
from flywheel.maps.replay.navigator import Arrived, Navigator
from flywheel.maps.screens.reading import view_of
from flywheel.maps.screens.recognise import locate
from flywheel.maps.ways import Goal, links
from flywheel.workspace import Workspace

log = logging.getLogger(__name__)


class Guide:
    """Gives the corrector for a task, from the workspace's maps as they are when it is first asked."""

    def __init__(self, workspace: Workspace, detector: Detector) -> None:
        self._workspace, self._detector = workspace, detector

    def __call__(self, task: Task) -> "MapCorrector":
        return MapCorrector(task, self._maps, self._detector)

    @cached_property
    def _maps(self) -> list[AppMap]:
        found = list_maps(self._workspace).values()
        for error in (one for one in found if isinstance(one, InputError)):
            log.warning("A map corrects nothing, as it cannot be read: %s", error)
        return [one for one in found if isinstance(one, AppMap)]


class MapCorrector:
    """For a solution that opens an app, and taps its way along the map to the page where its work begins."""

    name = MAP

    def __init__(self, task: Task, maps: Sequence[AppMap], detector: Detector) -> None:
        self._task, self._maps, self._detector = task, maps, detector

    def correct(self, prefix: Prefix, findings: Sequence[Finding | None]) -> list[list[Target]]:
        rights: list[list[Target]] = [[] for _ in findings]
        if (app_map := self._map_for(prefix)) is None:
            return rights
        goal, rest = _goal_of(self._task.solution, app_map)
        # Else the map cannot tell what a step has done, and so what is left to do.
        is_in_sight = len(rest) <= 1 and self._task.may_flip is not None and not self._task.probes
        way = Navigator(app_map, self._detector, self._task.solution[0].open_app).advice(goal, prefix)
        for at, step in enumerate(way):
            head = prefix.first(at)
            if at and not (is_in_sight or findings[at - 1] or _only_moves(prefix.steps[at - 1], app_map)):
                break
            if findings[at]:
                continue
            if is_in_sight and self._is_met(head):
                rights[at] = [Target(Action("done"))]
            elif isinstance(step, Target):
                rights[at] = [step]
            elif isinstance(step, Arrived) and (rest or not is_in_sight):
                rights[at] = self._on_arrival(head, way, rest)
        return rights

    def _map_for(self, prefix: Prefix) -> AppMap | None:
        task, elements = self._task, prefix.first(0).screen.elements
        if not (task.solution and task.solution[0].open_app and elements) or task.parts or task.hand_off:
            return None
        on_ios = elements[0].role.startswith("XCUIElementType")
        package = task.package(task.solution[0].open_app, "ios" if on_ios else "android")
        return next((m for m in self._maps if m.package == package and (m.platform == "ios") == on_ios), None)

    def _is_met(self, prefix: Prefix) -> bool:
        seen = Evidence(prefix.screen, earlier=[step.screen for step in prefix.steps])
        return bool(self._task.checks) and all(check.holds(seen) for check in self._task.checks)

    def _on_arrival(self, prefix: Prefix, way: Sequence[object], rest: tuple[Move, ...]) -> list[Target]:
        """The solution's next step. It is shown the scrolls made here, so that it turns at a list's end."""
        since = len(prefix.steps)
        while since and isinstance(way[since - 1], Arrived) and _scrolls(prefix.steps[since - 1]):
            since -= 1
        if not rest:
            return [Target(Action("done"))]
        task = self._task.model_copy(update={"solution": rest})
        return list(filter(None, advice(task, replace(prefix, steps=prefix.steps[since:]))[-1:]))


def _goal_of(solution: tuple[Move, ...], app_map: AppMap) -> tuple[Goal, tuple[Move, ...]]:
    """Where its first taps lead, and the steps after them."""
    here, rest, via = app_map.screens[0], solution[1:], list[str]()
    rest = rest[1:] if rest and rest[0].back_to == here.title else rest
    while rest and (label := rest[0].tap):
        ways = list(links(app_map, here))
        if (edge := next((edge for edge, _ in ways if edge.label == label), None)) is None:
            break
        if any(other.to == edge.to and (other != edge or not element.fixed) for other, element in ways):
            via.append(label)
        here, rest = app_map.by_id[edge.to], rest[1:]
    return Goal(here.id, tuple(via)), rest


def _scrolls(step: Step) -> bool:
    return step.action is not None and step.action.direction in ("up", "down")


def _only_moves(step: Step, app_map: AppMap) -> bool:
    """Whether it is known to have left the app's data alone."""
    action, screen = step.action, step.screen
    if (
        action is None
        or action.kind in ("open_app", "wait")
        or action.key in ("back", "home")
        or _scrolls(step)
    ):
        return True
    if action.kind not in TOUCHES or is_launcher(screen.app) or not (here := locate(app_map, screen)):
        return action.kind == "tap" and is_launcher(screen.app)
    labels = {edge.label for edge, _ in links(app_map, here)}
    ways = (item for item in view_of(screen).items if item.up or item.mapped.label in labels)
    return any(screen.touch(item.element).accepts(action) for item in ways)
