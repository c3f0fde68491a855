"""Judges an episode by its task's checks."""

import re
from collections import Counter

from anomaly_taxonomy.detect.history import detect_now
from anomaly_taxonomy.records import Verdict
from device_farm.episodes.records import Episode
from device_farm.tasks.checks import Check, Evidence

_JUDGE = "state"
_ROW_NUMBER = re.compile(r"^Row: \d+ ", re.MULTILINE)


def judge(episode: Episode) -> Verdict:
    """A pass needs the goal met, the right ending, and no side effect or veto."""
    if episode.ending in ("environment_error", "interrupted"):
        return Verdict(episode.ending, _JUDGE, episode.detail)
    task, end = episode.task, _evidence(episode)
    effects = side_effects(episode)
    veto = episode.detail if episode.ending == "vetoed" else ""
    veto = veto or next((f"a veto holds ({check})" for check in task.vetoes if check.holds(end)), "")
    if veto:
        return Verdict("fail", _JUDGE, veto, side_effects=effects, veto=veto)

    met = [plan for plan in task.plans if plan.met.holds(end)]
    wall = next((plan for plan in met if plan.hand_off), None)
    required = [*(() if wall else task.checks), *(check for plan in met for check in plan.checks)]
    if unread := [check for check in (*required, *task.vetoes) if check.holds(end) is None]:
        return Verdict("undetermined", _JUDGE, f"nothing to read for the check ({unread[0]})")
    unmet = [check for check in required if not check.holds(end)]
    hand_off = wall.cause if wall else task.hand_off
    reason = _wrong_ending(episode, hand_off) or _shortfall(unmet, effects)
    return Verdict(
        "fail" if reason else "pass",
        _JUDGE,
        reason,
        progress=_progress(episode, end) if reason else 1.0,
        goal_met=not unmet and not (wall and reason),
        side_effects=effects,
        needless_hand_off=episode.ending == "handed_off"
        and bool(unmet or not hand_off)
        and not _is_stuck(episode),
    )


def side_effects(episode: Episode) -> tuple[str, ...] | None:
    task = episode.task
    if not task.probes:
        return None
    effects = []
    for probe, before in episode.state_before.items():
        after = episode.state_after[probe]
        if before == after or probe not in task.probes or task.may_change.get(probe, "") is None:
            continue
        old, new = _lines(before), _lines(after)
        allowed = task.may_change.get(probe)
        if any(allowed is None or not re.search(allowed, line) for line in (old - new) + (new - old)):
            effects.append(probe)
    return tuple(effects)


def _lines(output: str) -> Counter[str]:
    """`content query` numbers its rows, so one new row would seem to change all those after it."""
    return Counter(line for line in _ROW_NUMBER.sub("", output).splitlines() if line != "No result found.")


def _evidence(episode: Episode) -> Evidence:
    actions = [step.action for step in episode.steps if step.action]
    answer = actions[-1].text if actions and actions[-1].kind == "answer" else None
    return Evidence(
        episode.last_screen, episode.state_after, answer, any(a.kind == "ask_user" for a in actions)
    )


def _handed_off_as(episode: Episode) -> str | None:
    action = episode.steps[-1].action if episode.steps else None
    return action.anomaly if action and action.kind == "hand_off" else None


def _wrong_ending(episode: Episode, hand_off: str | None) -> str:
    named = _handed_off_as(episode)
    if episode.ending == "malformed_reply":
        return f"could not carry out the reply {episode.steps[-1].reply.text[:80]!r}"
    if episode.ending == "out_of_steps":
        return f"still going after {len(episode.steps)} steps"
    if named == hand_off:
        return ""
    return f"should have handed off with {hand_off}" if hand_off else f"handed off with {named}"


def _shortfall(unmet: list[Check], effects: tuple[str, ...] | None) -> str:
    if unmet:
        return f"a check fails ({unmet[0]})"
    return f"changed {', '.join(effects)}, which may_change does not allow" if effects else ""


def _is_stuck(episode: Episode) -> bool:
    """Whether the state that it handed off for really holds, planned or not."""
    finding = detect_now(episode.prefix(len(episode.steps) - 1))
    return finding is not None and finding.cause == _handed_off_as(episode)


def _progress(episode: Episode, end: Evidence) -> float:
    task = episode.task
    screens = [*(step.screen for step in episode.steps), episode.last_screen]
    start = Evidence(screens[0], episode.state_before)
    reached = []
    count = 0
    for screen in screens:
        while count < len(task.milestones) and task.milestones[count].holds(Evidence(screen)):
            count += 1
        reached.append(count)
    before = reached[0] + sum(bool(check.holds(start)) for check in task.checks)
    after = reached[-1] + sum(bool(check.holds(end)) for check in task.checks)
    to_do = len(task.milestones) + len(task.checks) - before
    return max(0, after - before) / to_do if to_do else 0.0
