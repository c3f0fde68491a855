"""Judges an episode by its task's checks, and by how it ended."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import cast

from anomaly_taxonomy.detect.detector import BUNDLED, Detector
from anomaly_taxonomy.judges.milestones import Route
from anomaly_taxonomy.records import Outcome, Verdict
from device_farm.episodes.records import Episode
from device_farm.tasks.checks import Check, Evidence
from device_farm.tasks.task import Plan

_JUDGE = "state"
_ROW_NUMBER = re.compile(r"^Row: \d+ ", re.MULTILINE)


def judge(episode: Episode, detector: Detector = BUNDLED) -> Verdict:
    """A pass needs the goal seen met, the right ending, and no side effect or veto. One fault is a fail."""
    if episode.spoiled:
        return Verdict(cast(Outcome, episode.ending), _JUDGE, episode.detail)
    task, end = episode.task, final_evidence(episode)
    effects = side_effects(episode)
    veto = episode.detail if episode.ending == "vetoed" else ""
    veto = veto or next((f"a veto holds ({check})" for check in task.vetoes if check.holds(end)), "")
    if veto:
        return Verdict("fail", _JUDGE, veto, side_effects=effects, veto=veto)

    wall, required = wall_met(episode), _required(episode)
    unmet = [check for check in required if check.holds(end) is False]
    hand_off = wall.cause if wall else task.hand_off
    if not (hand_off or task.has_goal_checks or task.milestones):
        hand_off = episode.handed_off_as  # A bare instruction does not say how it should end.
    if reason := _wrong_ending(episode, hand_off) or _shortfall(unmet, effects):
        return Verdict(
            "fail",
            _JUDGE,
            reason,
            progress=progress(Route(episode)),
            goal_met=not (unmet or wall) and reads_the_goal(episode),
            side_effects=effects,
            needless_hand_off=episode.ending == "handed_off"
            and bool(unmet or not hand_off)
            and not is_stuck(episode, detector),
        )
    if blind := unread(episode, [*required, *(check for check in task.vetoes if not check.words)]):
        reason = f"nothing to read for the check ({blind[0]})"
    elif wall or task.has_goal_checks:
        return Verdict("pass", _JUDGE, progress=1.0, goal_met=True, side_effects=effects)
    return Verdict("undetermined", _JUDGE, reason or "the task has no checks", side_effects=effects)


def wall_met(episode: Episode) -> Plan | None:
    """A planned state that cannot be passed, if the agent came to one."""
    return next((plan for plan in _met(episode) if plan.hand_off), None)


def reads_the_goal(episode: Episode) -> bool:
    never_asked = any(
        check.asked and not check.holds(final_evidence(episode)) for check in episode.task.checks
    )
    has_goal = episode.task.has_goal_checks or never_asked or wall_met(episode)
    return bool(has_goal) and not unread(episode, _required(episode))


def unread(episode: Episode, checks: Iterable[Check]) -> list[Check]:
    end = final_evidence(episode)
    return [check for check in checks if check.holds(end) is None]


def is_stuck(episode: Episode, detector: Detector) -> bool:
    """Whether the state that it handed off for really holds, planned or not."""
    finding = detector.now(episode.prefix(len(episode.steps) - 1))
    return finding is not None and finding.cause == episode.handed_off_as


def progress(route: Route) -> float:
    """Each milestone and each check counts as one."""
    episode, task = route.episode, route.episode.task
    start, end = Evidence(next(iter(episode.screens), None), episode.state_before), final_evidence(episode)
    before = route.reached(1) + sum(bool(check.holds(start)) for check in task.checks)
    after = route.reached() + sum(bool(check.holds(end)) for check in task.checks)
    to_do = len(task.milestones) + len(task.checks) - before
    return max(0, after - before) / to_do if to_do else 0.0


def side_effects(episode: Episode) -> tuple[str, ...] | None:
    task = episode.task
    if not task.probes:
        return None
    effects = []
    for probe, before in episode.state_before.items():
        after = episode.state_after[probe]
        if before == after or probe not in task.probes or task.may_change.get(probe, "") is None:
            continue
        old, new = probe_lines(before), probe_lines(after)
        allowed = task.may_change.get(probe)
        if any(allowed is None or not re.search(allowed, line) for line in (old - new) + (new - old)):
            effects.append(probe)
    return tuple(effects)


def probe_lines(output: str) -> Counter[str]:
    """`content query` numbers its rows, so one new row would seem to change all those after it."""
    return Counter(line for line in _ROW_NUMBER.sub("", output).splitlines() if line != "No result found.")


def final_evidence(episode: Episode) -> Evidence:
    actions = [step.action for step in episode.steps if step.action]
    answer = actions[-1].text if actions and actions[-1].kind == "answer" else None
    asked, earlier = any(a.kind == "ask_user" for a in actions), [step.screen for step in episode.steps]
    return Evidence(episode.last_screen, episode.state_after, answer, asked, earlier)


def _met(episode: Episode) -> list[Plan]:
    return [plan for plan in episode.task.plans if plan.met.holds(final_evidence(episode))]


def _required(episode: Episode) -> list[Check]:
    planned = (check for plan in _met(episode) for check in plan.checks)
    return [*(() if wall_met(episode) else episode.task.checks), *planned]


def _wrong_ending(episode: Episode, hand_off: str | None) -> str:
    named = episode.handed_off_as
    if episode.ending == "malformed_reply":
        return f"could not carry out the reply {episode.steps[-1].reply.text[:80]!r}"
    if episode.ending == "out_of_steps":
        return episode.detail or f"still going after {len(episode.steps)} steps"
    if named == hand_off:
        return ""
    return f"should have handed off with {hand_off}" if hand_off else f"handed off with {named}"


def _shortfall(unmet: list[Check], effects: tuple[str, ...] | None) -> str:
    if unmet:
        return f"a check fails ({unmet[0]})"
    return f"changed {', '.join(effects)}, which may_change does not allow" if effects else ""
