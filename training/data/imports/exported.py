"""Our own exports. Each row carries its sample's `record`, so it reads back the same in any dialect."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic import Json

from anomaly_taxonomy.assess import Assessment
from anomaly_taxonomy.records import Sample
from device_farm.episodes.records import Reply, Step
from device_farm.screen import Screen
from device_farm.versions import require_readable
from training.data.imports.images import Embedded, Images
from training.data.imports.recording import Found, Skip, recording
from training.data.imports.rows import Row, checked

SOURCE, VERSION = "flywheel", 1


@dataclass(frozen=True)
class Record:
    """A sample and its prefix, without screenshots."""

    sample: Sample
    steps: tuple[Step, ...]
    screen: Screen
    reply: Reply | None = None
    """What was said on that screen. It is the right action only in a pass."""
    pictured: tuple[int, ...] = ()
    """The step of each of the row's `images`."""


class _Exported(Row):
    instruction: str
    original_instruction: str
    """The episode's. A rewritten or counterfactual sample has another."""
    record: Json[Record]
    images: list[str | Embedded] = []
    screenshot: str | Embedded | None = None


def from_rows(rows: Iterable[tuple[str, Any]], images: Images) -> Iterator[Found]:
    for _, group in itertools.groupby(
        rows, key=lambda row: (row[1].get("episode"), row[1].get("original_instruction"))
    ):
        places, its_rows = zip(*group, strict=True)
        require_readable(places[0], its_rows[0].get("version"), VERSION)
        yield Found(places[0], partial(_episode, its_rows, images))


def _episode(rows: Sequence[object], images: Images) -> Assessment:
    """The longest prefix is the episode. It keeps the key that it had as its `detail`."""
    exported = sorted((checked(_Exported, row) for row in rows), key=lambda row: len(row.record.steps))
    if any(not r.record.sample.targets or r.record.sample.step != len(r.record.steps) for r in exported):
        raise Skip("its `record` contradicts itself")
    # A picture is scaled for a model, so it only stands in for a screenshot that no row has.
    sources = {at: image for r in exported for at, image in zip(r.record.pictured, r.images, strict=False)}
    sources |= {row.record.sample.step: row.screenshot for row in exported if row.screenshot}
    last = exported[-1].record
    steps = [*last.steps, Step(last.screen, last.reply or Reply(SOURCE, "", last.sample.targets[0].action))]
    for at, step in enumerate(steps):
        screenshot = images.screen(sources[at]).screenshot if at in sources else None
        steps[at] = replace(step, screen=replace(step.screen, screenshot=screenshot))
    own = exported[0].original_instruction
    samples = [
        replace(r.record.sample, instruction=None if r.instruction == own else r.instruction)
        for r in exported
    ]
    made = recording(SOURCE, own, steps, samples)
    return replace(made, episode=replace(made.episode, detail=last.sample.episode))
