"""Assesses stored episodes again, with today's cues, labels, judges and teacher."""

import logging
from collections import Counter
from dataclasses import replace
from itertools import groupby

from anomaly_taxonomy.assess import Assessment, reopened
from anomaly_taxonomy.records import PERSON, REPLAY
from anomaly_taxonomy.teacher import TEACHER
from device_farm.store.episodes import pruned_screens
from flywheel.browsing.browse import get_episode
from flywheel.collecting.desk import Desk, assessors_of
from flywheel.config import Config
from flywheel.progress import Progress, silent
from flywheel.workspace import Workspace

log = logging.getLogger(__name__)

_OURS = f"actor != '{REPLAY}' AND key NOT LIKE 'import/%'"


def assess_again(
    workspace: Workspace,
    config: Config,
    scope: str | None = None,
    *,
    everything: bool = False,
    progress: Progress = silent,
) -> Counter[str]:
    """Those that are pending, undetermined or doubtful; or `everything`. Returns how they now stand.

    It uses no phone. What a person has labelled stays, as does an episode whose screenshots were pruned,
    or that owes something to a judge or a teacher which `config` lacks.
    """
    due = "true" if everything else "(pending OR doubtful OR outcome = 'undetermined')"
    rows = workspace.ledger.select(
        f"key, {due} AND judge != '{PERSON}', outcome", None, scope, _OURS, "ORDER BY key"
    )
    wanted = {key for key, is_due, _ in rows if is_due}
    outcomes, indebted = Counter[str](), set[str]()

    def count(wait: bool) -> None:
        for member in (member for group in desk.finished(wait_for_all=wait) for member in group):
            if member.episode.key in wanted:
                outcomes["pending" if member.pending else member.verdict.outcome] += 1
            progress("assessing", outcomes.total(), len(wanted))

    with Desk(workspace, assessors_of(workspace, config)) as desk:
        for _, members in groupby(rows, key=lambda row: row[0].rsplit("/", 2)[0]):
            keys = [key for key, is_due, outcome in members if is_due or outcome == "pass"]
            if wanted.isdisjoint(keys):
                continue
            group = [get_episode(workspace, key) for key in keys]
            wanted -= {member.episode.key for member in group if pruned_screens(member.episode)}
            indebted |= (kept := wanted & {m.episode.key for m in group if _would_lose(m, config)})
            wanted -= kept
            desk.take(
                [reopened(m.episode) if m.episode.key in wanted else replace(m, pending=False) for m in group]
            )
            count(wait=desk.swamped)
        count(wait=True)
    if indebted:
        log.warning(
            "%d episodes are left as they are, since a judge or a teacher had a say in them. "
            "Give its judge.url or teacher.url again.",
            len(indebted),
        )
    return outcomes


def _would_lose(standing: Assessment, config: Config) -> bool:
    diagnosis = standing.diagnosis
    judged = any(opinion.model for opinion in standing.verdict.opinions)
    taught = any(sample.source == TEACHER and sample.kind != "takeover" for sample in standing.samples)
    located = diagnosis is not None and diagnosis.source == "model"
    return (judged and not config.judge) or ((taught or located) and not config.teacher)
