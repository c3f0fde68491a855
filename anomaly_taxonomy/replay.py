"""Proves a correction on a phone: the prefix again, then the correction, and then a policy plays on."""

from collections.abc import Sequence
from dataclasses import replace

from anomaly_taxonomy.detect.detector import BUNDLED, Detector
from anomaly_taxonomy.matching import find_again, same_screen
from anomaly_taxonomy.page import touched
from anomaly_taxonomy.records import PERSON, REPLAY, Diagnosis, Proof, Sample, Verdict
from anomaly_taxonomy.review import review
from device_farm.actions import FINAL, WAIT
from device_farm.episodes.guard import may_be_irreversible
from device_farm.episodes.passwords import WITHHELD
from device_farm.episodes.records import (
    Episode,
    Job,
    Policy,
    Prefix,
    Reply,
    brief,
    concurrency_of,
    filled_in,
)


def can_replay(episode: Episode, sample: Sample) -> bool:
    """A task that may send, pay or delete is never replayed: there, any touch could be the one that does."""
    steps = episode.steps[: sample.step]
    return (
        sample.kind in ("correction", "recovery")
        and sample.instruction is None
        and PERSON not in (sample.source, *(step.reply.actor for step in steps))
        and not episode.spoiled
        and not (episode.irreversible or may_be_irreversible(episode.task))
        and all(step.action and step.action.text != WITHHELD for step in steps)
    )


class Replayer:
    """Serves a batch of replays. The policy that it wraps is asked only after the correction."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.concurrency = concurrency_of(policy)
        self._plans: dict[str, tuple[Episode, Sample]] = {}
        self._groups: dict[str, str] = {}

    def plan(self, group: str, episode: Episode, sample: Sample) -> None:
        if not can_replay(episode, sample):
            raise ValueError(f"Step {sample.step} of {episode.key} cannot be replayed")
        self._plans[group] = episode, sample

    def forget(self, group: str) -> None:
        """Once it has been played, as its screenshots are large."""
        del self._plans[group]

    def brief(self, job: Job) -> None:
        self._groups[job.key] = job.group
        brief(self._policy, job)

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        replies = [_replayed(*self._plans[self._groups[prefix.key]], prefix) for prefix in prefixes]
        return filled_in(replies, prefixes, self._policy)


def _replayed(episode: Episode, sample: Sample, prefix: Prefix) -> Reply | None:
    """None after the correction. A reply with no action ends the episode, and nothing reaches the phone."""
    at = len(prefix.steps)
    if at > sample.step:
        return None
    recorded = episode.prefix(at).screen
    if not same_screen(recorded, prefix.screen, prefix.instruction):
        return Reply(REPLAY, f"the screen at step {at} is not the recorded one", None)
    reply = episode.steps[at].reply if at < sample.step else Reply(REPLAY, "", sample.targets[0].action)
    if target := reply.action and find_again(reply.action, recorded, prefix.screen):
        return Reply(REPLAY, reply.text, target.action)
    if at < sample.step and not touched(reply.action, recorded) and not episode.prefix(at + 1).changed(at):
        # A touch on nothing could land on something here.
        return Reply(REPLAY, "", WAIT)
    return Reply(REPLAY, f"what step {at} touched is not on the screen", None)


def proof_of(
    episode: Episode,
    sample: Sample,
    replayed: Episode,
    verdict: Verdict,
    diagnosis: Diagnosis | None,
    detector: Detector = BUNDLED,
) -> tuple[Proof, str]:
    """What a replay shows, and why. `verdict` and `diagnosis` are the replay's."""
    at, steps = sample.step, replayed.steps
    if stop := next((s for s in steps[: at + 1] if s.action is None and s.reply.actor == REPLAY), None):
        return "inconclusive", stop.reply.text
    if not verdict.scored:
        return "inconclusive", f"the replay gave no verdict ({verdict.outcome}): {verdict.reason}"
    if len(steps) <= at:
        return "inconclusive", "the replay ended before the correction"
    if verdict.outcome == "pass":
        if _was_needed(replayed, at, detector):
            return "verified", "the same screen came back, and the episode passed"
        return "inconclusive", "the episode passed, but the correction did nothing or was undone"
    action, ended_it = steps[at].action, len(steps) == at + 1
    if ended_it and replayed.ending == "vetoed":
        return "refuted", verdict.reason
    if ended_it and action and action.kind in FINAL and not (verdict.side_effects or verdict.veto):
        return "refuted", f"the correction ended the episode, which failed: {verdict.reason}"
    if diagnosis and diagnosis.step == at and not diagnosis.doubtful:
        return "refuted", f"the correction is the replay's first key error ({diagnosis.cause})"
    return "inconclusive", f"the replay failed, and nothing shows the correction at fault: {verdict.reason}"


def _was_needed(replayed: Episode, at: int, detector: Detector) -> bool:
    """Whether the step lies on the replay's own route, which is without its detours and dead taps."""
    task = replayed.task.model_copy(update={"solution": ()})
    itself = replace(replayed, job=replace(replayed.job, task=task))
    return review(task, itself.prefix(), detector, [itself])[at].was_right
