"""Each RL stage alone, from a policy whose demonstrator often said `done` instead of tapping Save."""

import random
import statistics
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from anomaly_taxonomy.assess import Assessment
from anomaly_taxonomy.derive.samples import from_pass
from anomaly_taxonomy.judges.state import judge
from device_farm.actions import Action
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Job, Prefix, Reply
from device_farm.episodes.solution import SolutionPolicy
from device_farm.sim.phone import VirtualPhone
from flywheel import api
from flywheel.cli.output import showing_progress
from flywheel.collecting.suites import Suites

_HABIT = 0.6
"""How often the demonstrator skips Save."""
_SETTINGS = [
    "collect.anomalous=0",
    "evaluation.anomalous=0",
    "step_rl.updates=100",
    "step_rl.prompts=16",
    "agentic_rl.iterations=8",
]


class _Careless:
    def __init__(self, solution: SolutionPolicy, rng: random.Random) -> None:
        self._solution, self._rng = solution, rng

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        return [
            replace(reply, text="done", action=Action("done"))
            if reply.text == 'tap "Save"' and self._rng.random() < _HABIT
            else reply
            for reply in self._solution.act(prefixes)
        ]


def measure(folder: Path, seeds: Sequence[int]) -> dict[str, Any]:
    runs = [_one_seed(folder / f"rl-{seed}", seed) for seed in seeds]
    gains = {
        f"{s}_gain": statistics.mean(run[s] - run["habit"] for run in runs) for s in ("step_rl", "agentic_rl")
    }
    return gains | {"runs": runs}


def _one_seed(folder: Path, seed: int) -> dict[str, Any]:
    with api.Workspace(folder) as workspace, showing_progress() as progress:
        config = workspace.config("demo", [*_SETTINGS, f"seed={seed}"])
        models = {name: folder / name for name in ("habit", "step_rl", "agentic_rl")}
        if not models["habit"].exists():
            _demonstrate_carelessly(workspace, config)
            api.train_sft(workspace, config, models["habit"], samples="careless", progress=progress)
        start = {"model": models["habit"], "progress": progress}
        if not models["step_rl"].exists():
            # Step RL sees the right actions only through its reward.
            screens = api.rollout(workspace, config, count=400, progress=progress).scope
            api.train_step_rl(workspace, config, models["step_rl"], samples=screens, **start)
        if not models["agentic_rl"].exists():
            api.train_agentic_rl(workspace, config, models["agentic_rl"], **start)
        held_out = {"split": "held_out", "count": config.evaluation.held_out, "progress": progress}
        scores = {
            name: api.rollout(workspace, config, model=path, **held_out).success
            for name, path in models.items()
        }
    return {"seed": seed} | scores


def _demonstrate_carelessly(workspace: api.Workspace, config: api.Config) -> None:
    """Every step becomes a sample, as it would from a recording that nobody checked."""
    phone, stored = VirtualPhone(), set(workspace.episodes.keys("careless"))
    for number, task in enumerate(Suites(config).demonstrations(config.demonstrations.episodes)):
        job = Job(f"careless/{number:06d}", 0, task)
        if job.key not in stored:
            episode = run_episode(
                phone, job, _Careless(SolutionPolicy(task), random.Random(f"{config.seed}/{number}"))
            )
            workspace.record(Assessment(episode, judge(episode), samples=tuple(from_pass(episode))))
