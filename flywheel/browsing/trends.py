"""How often each cause comes up, and whether that is changing."""

import json
from dataclasses import dataclass, replace

import numpy as np

from flywheel.browsing.filters import Filters
from flywheel.workspace import Workspace

_MOST_SPANS, _FEWEST_IN_A_SPAN = 16, 50


@dataclass(frozen=True)
class Trends:
    """The episodes, the oldest first, are cut into spans of as many each. Replays are left out."""

    spans: list[int]
    """How many episodes each has."""
    failures: dict[str, list[int]]
    """By cause, how many in each span."""
    numbers: list[int]
    """The store's, of the failures with the filters' cause, or with any; the newest first."""

    def of(self, cause: str | None) -> list[int]:
        """The failures in each span with this cause, or with any."""
        counts = (counts for name, counts in self.failures.items() if (cause or name) == name)
        return [sum(span) for span in zip(*counts, strict=True)]


def cause_trends(workspace: Workspace, filters: Filters) -> Trends:
    """Of every cause. Filters on verdicts and text narrow the failures, but not what they are a share of."""
    run = workspace.database.run
    where, values = replace(filters, cause=None).sql(workspace, proofs=False)
    # One JSON text is read many times faster than as many rows.
    rows = run(
        "SELECT +cause, json_group_array(id) FROM standings CROSS JOIN episodes USING (id) "
        f"WHERE +cause NOT NULL AND {where} GROUP BY 1",
        *values,
    )
    failed: dict[str, list[int]] = {cause: json.loads(numbers) for cause, numbers in rows}
    whole = replace(filters, cause=None, outcome=None, source=None, review=None, search=None)
    where, values = whole.sql(workspace, proofs=False)
    played = json.loads(
        workspace.database.value(f"SELECT json_group_array(id) FROM episodes WHERE {where}", *values)
    )
    if not played:
        return Trends([], {}, [])
    spans = np.array_split(np.sort(played), max(1, min(_MOST_SPANS, len(played) // _FEWEST_IN_A_SPAN)))
    edges = [*(span[0] for span in spans), spans[-1][-1] + 1]
    wanted = (numbers for cause, numbers in failed.items() if (filters.cause or cause) == cause)
    return Trends(
        [len(span) for span in spans],
        {cause: np.histogram(numbers, edges)[0].tolist() for cause, numbers in failed.items()},
        sorted((number for numbers in wanted for number in numbers), reverse=True),
    )
