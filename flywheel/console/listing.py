"""What the gallery and the list of episodes share: filters, and pages that hold still while a run writes."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple, get_args

from fastapi import Depends, Query

from anomaly_taxonomy.records import Outcome
from anomaly_taxonomy.taxonomy import causes
from device_farm.tasks.task import Split
from flywheel.browsing.filters import REVIEWS, SOURCES, Filters
from flywheel.workspace import Workspace

NEWEST = 2**62

Wanted = Annotated[Filters, Depends()]
Start = Annotated[int, Query(ge=0, le=NEWEST)]
"""The store's number of a page's first episode."""


class Row(NamedTuple):
    key: str
    instruction: str
    outcome: str
    cause: str | None
    app: str
    actor: str
    device: str
    steps: int
    stored_at: float
    judge: str
    doubtful: bool


class Page(NamedTuple):
    rows: list[Row]
    newer: int | None
    older: int | None
    """Where the pages beside it start."""


def page_of(workspace: Workspace, numbers: Sequence[int], start: int, size: int) -> Page:
    """From episodes' numbers, the newest first. They must reach past both pages beside this one."""
    at = next((at for at, number in enumerate(numbers) if number <= start), len(numbers))
    shown = numbers[at : at + size]
    rows = workspace.database.run(
        f"SELECT {', '.join(Row._fields)} FROM episodes JOIN standings USING (id) "
        f"WHERE id IN ({', '.join('?' * len(shown))}) ORDER BY id DESC",
        *shown,
    )
    older = numbers[at + size] if at + size < len(numbers) else None
    return Page([Row(*row) for row in rows], numbers[max(0, at - size)] if at else None, older)


def choices(workspace: Workspace) -> dict[str, Sequence[str]]:
    """For each filter."""
    stored = {
        name: workspace.episodes.facet(name) for name in ("scope", "template", "device", "policy", "app")
    }
    known = {"cause": list(causes()), "outcome": get_args(Outcome), "split": get_args(Split)}
    return {**stored, **known, "source": SOURCES, "review": list(REVIEWS)}
