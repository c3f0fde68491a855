"""Proves corrections by replaying them on the farm."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

from anomaly_taxonomy.assess import Assessment
from anomaly_taxonomy.correctors import TaxonomyCorrector
from anomaly_taxonomy.diagnose import investigate
from anomaly_taxonomy.ledger import Replayed
from anomaly_taxonomy.records import PERSON, Sample
from anomaly_taxonomy.replay import Replayer, can_replay, proof_of
from anomaly_taxonomy.siblings import SIBLING
from anomaly_taxonomy.teacher import TEACHER
from device_farm.episodes.records import Episode, Policy
from device_farm.episodes.solution import SOLUTION
from device_farm.tasks.task import Task
from flywheel.browsing.browse import passes_in_group, stored_episode
from flywheel.collecting.collect import Collector, Group
from flywheel.workspace import Workspace

_SUREST_LAST = (TEACHER, SIBLING, TaxonomyCorrector.name, SOLUTION)


def unproven(workspace: Workspace, scope: str | None) -> list[Sample]:
    """The corrections that no replay has tried: those of the least sure source first, then of rare causes."""
    where = f"kind = 'correction' AND source != '{PERSON}' AND name NOT IN (SELECT sample FROM proofs)"
    samples = workspace.ledger.samples(scope, where)
    counts = workspace.ledger.cause_counts(scope)
    rank = {source: at for at, source in enumerate(_SUREST_LAST)}
    return sorted(samples, key=lambda sample: (rank.get(sample.source, 0), counts[sample.cause or ""]))


def prove(
    collector: Collector,
    scope: str,
    samples: list[Sample],
    policy: Policy,
    steps: int | None = None,
    plays_on: Callable[[Task], bool] = lambda task: True,
) -> Counter[str]:
    """Replay these in order, until `scope` has so many phone steps.

    `policy` plays on after each. A correction has one try, so it is left for later unless `plays_on`.
    """
    workspace, replayer, proofs = collector.workspace, Replayer(policy), Counter[str]()
    under_way: dict[str, tuple[Episode, Sample]] = {}
    spent = workspace.episodes.steps(scope)

    def groups() -> Iterator[Group]:
        for sample in samples:
            expected = sum(max(episode.task.length, one.step) + 1 for episode, one in under_way.values())
            if steps is not None and spent + expected >= steps:
                return
            episode = stored_episode(workspace, sample.episode, screenshots=True)
            if can_replay(episode, sample) and plays_on(episode.task) and not collector.misfit(episode.task):
                # Numbered by the sample, so that a killed command finds the replays that it had finished.
                name = collector.group_name(scope, number := int(sample.id, 16))
                under_way[name] = episode, sample
                replayer.plan(name, episode, sample)
                yield number, episode.task, replayer

    judging = replace(collector, assessors=replace(collector.assessors, teaches=False))
    for tried in judging.singly(scope, groups()):
        episode, sample = under_way.pop(tried.episode.job.group)
        replayer.forget(tried.episode.job.group)
        spent += len(tried.episode.steps)
        if not tried.pending and tried.episode.ending != "environment_error":
            workspace.ledger.add_proof(sample, replayed := _proof(collector, episode, sample, tried))
            proofs[replayed.proof] += 1
        collector.progress(scope, *((min(spent, steps), steps) if steps else (proofs.total(), len(samples))))
    return proofs


def _proof(collector: Collector, episode: Episode, sample: Sample, tried: Assessment) -> Replayed:
    workspace, detector, diagnosis = collector.workspace, collector.assessors.detector.offline(), None
    again = stored_episode(workspace, tried.episode.key, screenshots=True)
    if tried.verdict.outcome == "fail":
        diagnosis, _ = investigate(again, tried.verdict, detector, passes_in_group(workspace, episode))
    return Replayed(*proof_of(episode, sample, again, tried.verdict, diagnosis, detector), again.key)
