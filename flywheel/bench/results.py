"""Reads a benchmark's trials from its stored episodes and their standing verdicts."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from device_farm.episodes.records import SPOILED, Episode
from device_farm.errors import InputError
from device_farm.store.database import under
from device_farm.tasks.checks import Evidence
from device_farm.yaml_files import suggest
from flywheel.bench.axes import cell_of, difficulty
from flywheel.bench.rounds import Round
from flywheel.bench.store import Place, Sitting
from flywheel.bench.trials import Trial
from flywheel.browsing.browse import get_episode
from flywheel.workspace import Workspace


class Attempt(NamedTuple):
    go: int
    key: str
    outcome: str
    """By its newest verdict, which may be a person's."""
    pending: bool
    """A model has yet to be asked about it."""
    stored_at: float


def trials_of(
    workspace: Workspace,
    name: str | None = None,
    *,
    rounds: Collection[int] = (),
    models: Collection[str] = (),
    brief: bool = False,
) -> list[Trial]:
    """Of these rounds and models, or of all. `brief` leaves out what takes reading each episode."""
    store = workspace.benches
    name = store.named(name)
    sittings, trials = store.sittings(name), list[Trial]()
    known = list(dict.fromkeys(sitting.model for sitting in sittings))
    if unknown := [model for model in models if model not in known]:
        raise InputError(f"{unknown[0]} has not sat {name}; {suggest(unknown[0], known)}")
    for number in sorted(set(rounds)) or store.numbers(name):
        round_ = store.round(name, number)
        for sitting in sittings:
            if sitting.round == number and (not models or sitting.model in models):
                found = trials_in(workspace, sitting, round_)
                trials += found if brief else (_in_full(workspace, trial) for trial in found)
    return trials


def trials_in(workspace: Workspace, sitting: Sitting, round_: Round) -> Iterator[Trial]:
    """Brief ones. The first attempt that was not spoiled counts."""
    for (at, _), attempts in sorted(attempts_in(workspace, sitting).items()):
        counted = next((attempt for attempt in attempts if attempt.outcome not in SPOILED), attempts[-1])
        entry, scored = round_.entries[at], counted.outcome in ("pass", "fail")
        yield Trial(
            sitting.model,
            entry.id,
            counted.outcome == "pass" if scored else None,
            "" if scored else counted.outcome,
            axes=cell_of(entry.task)._asdict(),
            round=round_.number,
            difficulty=difficulty(entry.task),
            simulated=sitting.simulated,
            spoiled=attempts.index(counted),
            episode=counted.key,
            started_at=counted.stored_at,
        )


def attempts_in(workspace: Workspace, sitting: Sitting) -> dict[Place, list[Attempt]]:
    """Of each trial that has any, from first to last."""
    places, attempts = workspace.benches.goes(sitting.scope), defaultdict(list)
    select = "SELECT key, outcome, pending, stored_at FROM episodes JOIN standings USING (id)"
    for key, *rest in workspace.database.run(f"{select} WHERE {under('key')} ORDER BY 1", sitting.scope):
        go = int(key.removeprefix(f"{sitting.scope}/").partition("/")[0])
        attempts[places[go]].append(Attempt(go, key, *rest))
    return dict(attempts)


def _in_full(workspace: Workspace, trial: Trial) -> Trial:
    assert trial.started_at
    episode = (found := get_episode(workspace, trial.episode)).episode
    trial = replace(
        trial,
        steps=len(episode.steps),
        seconds=episode.seconds,
        cost=sum(step.reply.cost for step in episode.steps) or None,
        cause=found.diagnosis.cause if found.diagnosis else None,
        simulated=episode.simulated or trial.simulated,
        app_versions=episode.app_versions,
        started_at=trial.started_at - episode.seconds,
    )
    if trial.passed is None:
        return trial
    verdict, failed = found.verdict, not trial.passed
    return replace(
        trial,
        progress=verdict.progress if failed else 1.0,
        false_completion=failed and episode.ending == "finished" and not verdict.goal_met,
        overrun=failed and episode.ending == "out_of_steps" and verdict.goal_met,
        side_effects=None if verdict.side_effects is None else bool(verdict.side_effects),
        right_hand_off=_handed_off_rightly(episode),
        needless_hand_off=verdict.needless_hand_off,
    )


def _handed_off_rightly(episode: Episode) -> bool | None:
    """None if the task calls for no hand-off, and no wall that it planned came up."""
    end = Evidence(episode.last_screen, episode.state_after)
    walls = (plan.cause for plan in episode.task.plans if plan.hand_off and plan.met.holds(end))
    if (due := next(walls, episode.task.hand_off)) is None:
        return None
    last = episode.steps[-1].action if episode.ending == "handed_off" else None
    return last is not None and last.anomaly == due
