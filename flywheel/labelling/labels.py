"""Stores labels, and takes them back. A person's outrank all others."""

import getpass
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from pydantic import TypeAdapter

from anomaly_taxonomy.assess import Assessment, Assessors
from anomaly_taxonomy.derive.splits import Reserved
from anomaly_taxonomy.ledger import Entry
from anomaly_taxonomy.records import PERSON
from device_farm.episodes.records import Episode
from device_farm.errors import InputError
from device_farm.store.episodes import without_screenshots
from flywheel.browsing.browse import passes_in_group, stored_episode
from flywheel.collecting.detection import ScreenLabels, detector_of
from flywheel.collecting.suites import Suites
from flywheel.config import Config, TaskSettings
from flywheel.labelling.rulings import Author, Label, Ruled, as_label, rule, screen_lessons
from flywheel.maps.tasks.apps import with_known_tasks
from flywheel.maps.tasks.corrector import Guide
from flywheel.workspace import Workspace

_LABEL = TypeAdapter(Label)
_TEMPLATES_KEPT_S = 60


class Stale(InputError):
    """The episode has changed since the reviewer looked at it."""

    def __init__(self, key: str, last: Entry, seen: int) -> None:
        who = last.reviewer or "A judge"
        super().__init__(f"{who} has changed {key} since entry {seen}; look at entry {last.number} first")
        self.key = key


@dataclass(frozen=True)
class Standing(Ruled):
    entries: list[Entry]
    """The oldest first, up to the one that this is."""

    @property
    def entry(self) -> Entry:
        return self.entries[-1]

    @property
    def made(self) -> Entry:
        """The entry in which it was first said, if an undo has brought it back."""
        return next(e for e in self.entries if e.number == (self.entry.restores or self.entry.number))


class Decision(NamedTuple):
    """A label that holds, ready to be stored. It has no screenshots, as a sheet may give thousands."""

    ruled: Ruled
    seen: int
    lessons: dict[int, str | None]
    reviewer: str


class Labels:
    def __init__(self, workspace: Workspace, reviewer: str | None = None) -> None:
        self.workspace, self._screens = workspace, ScreenLabels(workspace.database)
        self.reviewer = (reviewer or "").strip() or getpass.getuser()

    @cached_property
    def previewers(self) -> Assessors:
        """They derive no samples, and so need no task file. No model is asked for a label."""
        detector = detector_of(self.workspace)
        return Assessors(detector, teaches=False, guide=Guide(self.workspace, detector))

    @cached_property
    def _assessors(self) -> Assessors:
        config = with_known_tasks(self.workspace, self.workspace.config())
        benchmarked, minute = self.workspace.benches.reserved(), int(time.time() / _TEMPLATES_KEPT_S)
        reserved = _reserved(config.tasks, benchmarked, minute)
        return replace(self.previewers, teaches=True, kinds=config.corrections.derived, reserved=reserved)

    def standing(self, key: str, number: int | None = None, *, screenshots: bool = True) -> Standing:
        """What stands, or what stood at the entry of that number."""
        episode, ledger = stored_episode(self.workspace, key, screenshots=screenshots), self.workspace.ledger
        entries = [entry for entry in ledger.entries(key) if number is None or entry.number <= number]
        if number is not None and number not in (entry.number for entry in entries):
            raise InputError(f"{key} has no entry {number}; `flywheel anomalies show` lists its entries")
        assessment, made = ledger.of(episode, entries[-1].number), entries[-1].restores or entries[-1].number
        said = self.workspace.database.value("SELECT record FROM labels WHERE entry = ?", made)
        label = _LABEL.validate_json(said) if said else as_label(assessment)
        return Standing(assessment, label, entries, siblings=partial(self._siblings, episode))

    def _siblings(self, episode: Episode) -> list[Episode]:
        return [other for other in passes_in_group(self.workspace, episode) if other.key != episode.key]

    def decide(
        self, standing: Standing, label: Label, author: Author = "person", *, glanced: bool = False
    ) -> Decision:
        """`glanced` says that the reviewer saw one screen of it, and not the whole episode."""
        ruled = rule(standing, label, self._assessors, author)
        new, lessons = ruled.assessment, {}
        if author == PERSON:
            lessons = screen_lessons(standing, ruled, self._assessors)
            # The audit sets a person's verdict against the opinions that it keeps.
            judged = not glanced and (label.verdict or label.corrects or not label.reject)
            heard = next((e for e in reversed(standing.entries) if e.verdict.opinions), None)
            opinions = heard.verdict.opinions if heard and judged else ()
            new = replace(new, verdict=replace(new.verdict, opinions=opinions))
        elif standing.entry.verdict.judge == PERSON:
            raise InputError(f"A person's label stands on {new.episode.key}, and a model's cannot replace it")
        new = replace(new, episode=without_screenshots(new.episode))
        return Decision(Ruled(new, ruled.label), standing.entry.number, lessons, self.reviewer)

    def store(self, decisions: Sequence[Decision], *, as_one: bool = False) -> list[int]:
        """All or none, and their entries. If they are `as_one`, undoing the first undoes the others."""
        database, ledger = self.workspace.database, self.workspace.ledger
        numbers: list[int] = []
        with database.transaction(flushed=True):
            # All are checked first, since overruling a pass gives its siblings new entries.
            for ruled, seen, _, _ in decisions:
                key = ruled.assessment.episode.key
                require_seen(key, ledger.entries(key)[-1], seen)
            for ruled, _, lessons, reviewer in decisions:
                episode = stored_episode(self.workspace, ruled.assessment.episode.key, screenshots=True)
                ledger.add(replace(ruled.assessment, episode=episode), reviewer)
                numbers.append(number := ledger.entries(episode.key)[-1].number)
                record = _LABEL.dump_json(ruled.label, exclude_defaults=True).decode()
                database.run(
                    "INSERT INTO labels VALUES (?, ?, ?)", number, numbers[0 if as_one else -1], record
                )
                for step, cause in lessons.items():
                    self._screens.add(episode.screens[step], cause, reviewer, _origin(number))
        return numbers

    def undo(self, key: str, seen: int | None = None) -> None:
        """With the look-alikes that the label covered, unless they have been labelled since."""
        database = self.workspace.database
        with database.transaction(flushed=True):
            standing = self.standing(key)
            require_seen(key, standing.entry, seen)
            if not standing.made.reviewer or standing.made == standing.entries[0]:
                raise InputError(f"No label stands on {key}, so there is none to undo")
            covered = database.run(
                "SELECT episode, id FROM labels JOIN verdicts ON id = entry WHERE lead = ?1 AND id != ?1",
                standing.made.number,
            ).fetchall()
            self._take_back(standing)
            for other, number in covered:
                if (member := self.standing(other)).made.number == number:
                    self._take_back(member)

    def _take_back(self, standing: Standing) -> None:
        ledger, before = self.workspace.ledger, standing.entries[standing.entries.index(standing.made) - 1]
        restored = ledger.of(standing.assessment.episode, before.number)
        ledger.add(restored, self.reviewer, before.restores or before.number)
        self._screens.withdraw(_origin(standing.made.number))


def label_episode(
    workspace: Workspace, key: str, label: Label, *, reviewer: str | None = None, seen: int | None = None
) -> Assessment:
    """Overrule or accept what stands, and derive the episode's samples again.

    `seen` is the number of the entry that the person looked at. If a later one stands, nothing is changed.
    """
    labels = Labels(workspace, reviewer)
    standing = labels.standing(key)
    require_seen(key, standing.entry, seen)
    labels.store([decision := labels.decide(standing, label)])
    return decision.ruled.assessment


def undo_label(
    workspace: Workspace, key: str, *, reviewer: str | None = None, seen: int | None = None
) -> Assessment:
    """Bring back what the standing label replaced, on the look-alikes that it covered too."""
    labels = Labels(workspace, reviewer)
    labels.undo(key, seen)
    return labels.standing(key, screenshots=False).assessment


def require_seen(key: str, last: Entry, seen: int | None) -> None:
    if seen is not None and seen not in (last.number, last.restores):
        raise Stale(key, last, seen)


def _origin(entry: int) -> str:
    return f"entry {entry}"


@lru_cache(maxsize=1)
def _reserved(tasks: TaskSettings, benchmarked: frozenset[str], minute: int) -> Reserved:
    """Reading the task files takes far longer than a label does."""
    suites = Suites(Config(tasks=tasks))
    return Reserved(suites.templates, benchmarked, suites.held_back)
