"""Lists failures, and the episodes that wait for a person."""

import time
from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from anomaly_taxonomy.ledger import REFUTED
from anomaly_taxonomy.records import PERSON
from anomaly_taxonomy.taxonomy import causes
from device_farm.store.database import under
from flywheel.browsing.filters import ATTEMPTS, require_known
from flywheel.labelling.audits import is_drawn
from flywheel.workspace import Workspace

_UNSEEN = f"judge != '{PERSON}'"
_DOUBTFUL = "doubtful AND split = 'train'"
_WAITING = {
    "undetermined": f"outcome = 'undetermined' AND {_UNSEEN}",
    "refuted": f"verdict IN ({REFUTED})",
    "doubtful": f"{_DOUBTFUL} AND verdict NOT IN ({REFUTED})",
    "audit": f"outcome = 'pass' AND {_UNSEEN}",
    "unreviewed": f"{_UNSEEN} AND NOT ({_DOUBTFUL}) AND verdict NOT IN ({REFUTED})",
}
REASONS = tuple(_WAITING)
"""Why an episode waits, the most urgent first."""
_BY_CAUSE = ("doubtful", "unreviewed")
_MOST_OF_A_CAUSE = 2000
_JUDGED_WITHIN_S = 3600
"""After this, a person gets an episode that the judge has not answered for."""


class ListedEpisode(NamedTuple):
    key: str
    state: str
    """Its outcome; or in the queue, why it is there."""
    cause: str | None
    instruction: str


def list_failures(
    workspace: Workspace, scope: str | None = None, *, cause: str | None = None, limit: int | None = None
) -> list[ListedEpisode]:
    """The episodes that have a cause, the newest first."""
    require_known("a cause", cause, causes())
    return list(islice(_listed(workspace, scope, cause, "outcome", "cause NOT NULL"), limit or None))


def review_queue(
    workspace: Workspace,
    scope: str | None = None,
    *,
    cause: str | None = None,
    why: str | None = None,
    limit: int | None = None,
) -> list[ListedEpisode]:
    """Undetermined verdicts, refuted corrections, doubtful causes, the audit's passes, the other failures.

    Failures that can give samples come before the others; then the rarest causes, and the newest episodes.
    `why` is one of `REASONS`.
    """
    return list(islice(waiting(workspace, scope, cause, why), limit or None))


def waiting(
    workspace: Workspace, scope: str | None = None, cause: str | None = None, why: str | None = None
) -> Iterator[ListedEpisode]:
    """The queue, read only as far as it is wanted."""
    require_known("a cause", cause, causes())
    require_known("a reason to wait", why, REASONS)
    rarest = [cause] if cause else _rarest_first(workspace)
    for reason in [why] if why else REASONS:
        settled = (
            f"(NOT pending OR outcome = 'undetermined' AND stored_at < {time.time() - _JUDGED_WITHIN_S})"
        )
        state, test = f"'{reason}'", f"{_WAITING[reason]} AND {settled}"
        if reason in _BY_CAUSE:
            for split, one in product(("split = 'train'", "split != 'train'"), rarest):
                yield from _listed(workspace, scope, one, state, f"{test} AND {split}")
        elif reason == "audit":
            settings = workspace.config().judges
            passes = _listed(workspace, scope, cause, state, test) if settings.audit_share else ()
            yield from (one for one in passes if is_drawn(one.key, settings))
        elif reason == "refuted":
            found = _listed(workspace, scope, cause, state, test)
            yield from sorted(found, key=lambda one: rarest.index(one.cause) if one.cause in rarest else -1)
        else:
            yield from _listed(workspace, scope, cause, state, test)


def of_the_same_cause(workspace: Workspace, key: str, scope: str | None = None) -> list[str]:
    """Recent unreviewed failures with this one's cause; first those with its instruction.

    None if it is reviewed itself. A refuted correction needs a look of its own, and is left out too.
    """
    test = f"{_UNSEEN} AND NOT pending AND verdict NOT IN ({REFUTED}) AND cause NOT NULL"
    if (lead := next(_listed(workspace, key, None, "outcome", f"key = ?1 AND {test}"), None)) is None:
        return []
    found = islice(_listed(workspace, scope, lead.cause, "outcome", test), _MOST_OF_A_CAUSE)
    return [o.key for o in sorted(found, key=lambda o: o.instruction != lead.instruction) if o.key != key]


def _rarest_first(workspace: Workspace) -> list[str]:
    rows = workspace.database.run(
        "SELECT cause FROM standings WHERE cause NOT NULL GROUP BY cause ORDER BY count(*), cause"
    )
    return [cause for (cause,) in rows]


def _listed(
    workspace: Workspace, scope: str | None, cause: str | None, state: str, test: str
) -> Iterator[ListedEpisode]:
    """The newest first. The cross join has SQLite pass over standings without reading their episodes."""
    scope = (scope or "").strip("/") or None
    within = under("key") if scope else "?1 IS NULL"
    rows = workspace.database.run(
        f"SELECT key, {state}, cause, instruction FROM standings CROSS JOIN episodes USING (id) "
        f"WHERE {test} AND {within} AND {'cause = ?2' if cause else '?2 IS NULL'} AND {ATTEMPTS} "
        "ORDER BY standings.id DESC",
        scope,
        cause,
    )
    return map(ListedEpisode._make, rows)
