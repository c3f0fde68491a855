"""Assesses episodes as they are stored. Whatever waits for a model is done aside, so that phones go on."""

import logging
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from typing import Self

from anomaly_taxonomy.aside import Aside
from anomaly_taxonomy.assess import Assessment, Assessors, at_once, complete
from anomaly_taxonomy.chat import Chat
from anomaly_taxonomy.derive.splits import Reserved
from anomaly_taxonomy.judges.panel import Panel
from device_farm.episodes.records import Episode
from device_farm.errors import PolicyError
from device_farm.store.episodes import without_screenshots
from flywheel.collecting.detection import detector_of
from flywheel.collecting.suites import Suites
from flywheel.config import Config
from flywheel.maps.tasks.apps import with_known_tasks
from flywheel.maps.tasks.corrector import Guide
from flywheel.workspace import Workspace

log = logging.getLogger(__name__)

_AT_ONCE = 32
"""Groups that are open on the desk with their screenshots, and episodes that are before a model."""
_MOST_WAITING = 256
_PATIENCE_S, _PATIENCE_EPISODES = 600, 20
"""A judge that has answered for none in so long, and for none of so many, ends the command."""


def assessors_of(workspace: Workspace, config: Config) -> Assessors:
    judge, teacher = (Chat(one, rests=True) if one else None for one in (config.judge, config.teacher))
    detector, panel = detector_of(workspace, judge), Panel(judge, config.judges)
    suites = Suites(with_known_tasks(workspace, config))
    reserved = Reserved(suites.templates, workspace.benches.reserved(), suites.held_back)
    guide = Guide(workspace, detector) if config.corrections.maps else None
    return Assessors(detector, panel, teacher, config.corrections.derived, reserved=reserved, guide=guide)


class Desk:
    """Used from the store's thread. What it hands back is stored, and has no screenshots."""

    def __init__(self, workspace: Workspace, assessors: Assessors) -> None:
        self._workspace, self._assessors = workspace, assessors
        self._groups, self._episodes = Aside(_AT_ONCE), Aside(_AT_ONCE)
        self._waiting: deque[Sequence[Assessment]] = deque()
        self._open: dict[Future[list[Assessment]], Sequence[Assessment]] = {}
        self._done: deque[list[Assessment]] = deque()
        self._unanswered, self._why = 0, ""
        self._unjudged_at: list[float] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pool in (self._groups, self._episodes):
            pool.close()
        if self._unanswered:
            log.warning(
                "The judge or the teacher gave no answer for %d episodes (%s). Once that is mended, "
                "`flywheel anomalies assess` finishes them.",
                self._unanswered,
                self._why,
            )

    @property
    def swamped(self) -> bool:
        return len(self._waiting) >= _MOST_WAITING

    def store(self, episode: Episode, *, alone: bool) -> Assessment:
        assessment = at_once(episode, self._assessors, alone=alone)
        self._workspace.record(assessment)
        return replace(assessment, episode=without_screenshots(episode))

    def take(self, group: Sequence[Assessment]) -> None:
        """A group whose members have all ended. It comes back from `finished`."""
        if any(member.pending for member in group):
            self._waiting.append(group)
        else:
            self._done.append(list(group))

    def finished(self, *, wait_for_all: bool = False) -> Iterator[list[Assessment]]:
        while True:
            for future in [future for future in self._open if future.done()]:
                self._keep(self._open.pop(future), future.result())
            while self._waiting and len(self._open) < _AT_ONCE:
                group = self._waiting.popleft()
                future = self._groups.submit(
                    complete, self._loaded(group), self._assessors, self._episodes.map, self._no_answer
                )
                self._open[future] = group
            while self._done:
                yield self._done.popleft()
            if not (wait_for_all and self._open):
                return
            wait(self._open, return_when="FIRST_COMPLETED")

    def _no_answer(self, error: PolicyError) -> None:
        """From any thread."""
        earlier, self._why = self._why, str(error)
        if not earlier:
            log.warning("%s. What the judge or the teacher cannot answer is kept for later.", error)

    def _loaded(self, group: Sequence[Assessment]) -> list[Assessment]:
        episodes = self._workspace.episodes
        return [
            replace(member, episode=episodes.get(key, screenshots=True) or member.episode)
            if any(episodes.screenshot_names(key := member.episode.key))
            else member
            for member in group
        ]

    def _keep(self, before: Sequence[Assessment], after: Sequence[Assessment]) -> None:
        ledger, kept = self._workspace.ledger, []
        for old, new in zip(before, after, strict=True):
            self._unanswered += new.pending
            if old.unjudged:
                self._unjudged_at = [*self._unjudged_at, time.monotonic()] if new.unjudged else []
            if old.pending and not new.unjudged:
                with self._workspace.database.transaction():
                    if ledger.of(new.episode) != new:
                        ledger.add(new)
            # A person may have had the last word meanwhile.
            kept.append(ledger.of(old.episode) if old.pending else old)
        self._done.append(kept)
        since = self._unjudged_at
        if len(since) >= _PATIENCE_EPISODES and since[-1] - since[0] >= _PATIENCE_S:
            raise PolicyError(
                f"The judge is down: {self._why}\nMend that, then run the same command to carry on."
            )
