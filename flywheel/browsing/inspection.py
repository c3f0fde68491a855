"""Lays an episode open: its checks, what it changed, and a pass to set beside it."""

from collections.abc import Hashable
from typing import NamedTuple

from anomaly_taxonomy.judges.milestones import Route
from anomaly_taxonomy.judges.state import final_evidence, probe_lines, wall_met
from anomaly_taxonomy.records import REPLAY
from device_farm.episodes.records import Episode
from device_farm.screen import Screen
from flywheel.workspace import Workspace


class Reading(NamedTuple):
    role: str
    check: str
    holds: bool | None
    """None if no rule can tell."""
    wanted: bool | None
    """None if it does not count."""


class Change(NamedTuple):
    probe: str
    removed: list[str]
    added: list[str]


def readings(episode: Episode) -> list[Reading]:
    task, end, route = episode.task, final_evidence(episode), Route(episode)
    due = None if wall_met(episode) else True
    found = [Reading("check", str(check), check.holds(end), due) for check in task.checks]
    for milestone, surely, perhaps in zip(
        task.milestones, route.each(), route.each(hopeful=True), strict=True
    ):
        reached = True if surely >= 1 else None if perhaps >= 1 else False
        found.append(Reading("milestone", str(milestone), reached, due))
    found += [Reading("veto", str(check), check.holds(end), False) for check in task.vetoes]
    for plan in task.plans:
        met = plan.met.holds(end)
        found.append(Reading(f"met {plan.cause}", str(plan.met), met, None))
        found += [Reading(f"after {plan.cause}", str(c), c.holds(end), met or None) for c in plan.checks]
    return found


def state_changes(episode: Episode) -> list[Change]:
    """The lines of each probe that came or went between the setup and the end."""
    changes = []
    for probe, before in episode.state_before.items():
        old, new = probe_lines(before), probe_lines(episode.state_after.get(probe, before))
        if old != new:
            changes.append(Change(probe, list((old - new).elements()), list((new - old).elements())))
    return changes


def passed_sibling(workspace: Workspace, episode: Episode) -> str | None:
    """The key of a pass of the same task: in its group, or else with the same plan, and the newest."""
    key: str | None = workspace.database.value(
        "SELECT key FROM standings AS s CROSS JOIN episodes USING (id) "
        f"WHERE instance = ?1 AND outcome = 'pass' AND key != ?2 AND actor != '{REPLAY}' "
        "ORDER BY instr(key, ?3) = 1 DESC, "
        "planned IS (SELECT planned FROM episodes JOIN standings USING (id) WHERE key = ?2) DESC, id DESC",
        *(episode.task.instance, episode.key, f"{episode.job.group}/"),
    )
    return key


def counterparts(episode: Episode, sibling: Episode) -> list[int]:
    """For each screen, the sibling's next that looks the same; where there is none, simply its next."""
    theirs, found, at = [_look(screen) for screen in sibling.screens], [], -1
    for look in map(_look, episode.screens):
        same = [step for step, other in enumerate(theirs) if look is not None and other == look]
        at = next((step for step in same if step > at), same[-1] if same else min(at + 1, len(theirs) - 1))
        found.append(at)
    return found


def _look(screen: Screen) -> Hashable | None:
    return hash((screen.app, *screen.content())) if screen.elements else None
