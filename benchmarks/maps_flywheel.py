"""`flywheel run apps=[Transit]`, as a user types it, on served phones and for an app that has no tasks."""

import copy
import json
import random
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, cast

import adbutils

from anomaly_taxonomy.correctors import MAP
from anomaly_taxonomy.judges.state import judge
from benchmarks.maps_truth import data_of
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Episode, Job
from device_farm.sim.phone import VirtualPhone, diff
from device_farm.sim.private_adb import private_adb_server, spare_ports
from device_farm.sim.serve import serve_phones
from device_farm.tasks.schema import Value
from device_farm.tasks.task import Task
from flywheel.collecting.suites import Suites
from flywheel.devices.register import add_devices
from flywheel.learning.checkpoints import settings_for
from flywheel.learning.stages import Stages
from flywheel.maps.tasks.apps import with_known_tasks
from flywheel.progress import silent
from flywheel.workspace import Workspace

APP, PHONES, STARTS = "Transit", 4, 3


def measure(folder: Path, short: bool, seeds: Sequence[int]) -> dict[str, Any]:
    """The short form takes the `smoke` preset, and the first seed."""
    runs = {
        f"seed_{seed}": _run(folder / str(seed), [*["smoke"] * short, f"apps=[{APP}]", f"seed={seed}"])
        for seed in seeds[: 1 if short else None]
    }
    return {"held_out_success": fmean(run["held_out_success"] for run in runs.values()), **runs}


def _run(folder: Path, settings: list[str]) -> dict[str, Any]:
    phones = [VirtualPhone(f"LEARN{n}", real_time=True) for n in range(PHONES)]
    with (
        private_adb_server(adbutils.adb_path()) as port,
        serve_phones(phones, spare_ports(PHONES)) as addresses,
        Workspace(folder / "workspace") as workspace,
    ):
        add_devices(workspace, addresses, adb_server=f"127.0.0.1:{port}")
        began = time.monotonic()
        result = _flywheel(workspace, "run", *settings)
        took_s = time.monotonic() - began
        first = workspace.runs / result["run"] / "turn-0" / "untrained"
        count = str(result["turns"][-1]["held_out_tasks"])
        untrained = _flywheel(
            workspace, "rollout", *settings, "--model", str(first), "--split", "held_out", "--count", count
        )
        changed = [str(at) for phone in phones for at in diff(data_of(VirtualPhone()), data_of(phone))]
        return figures(workspace, result) | {
            "untrained": untrained["success"],
            "data_changed": changed,
            "run_s": took_s,
        }


def figures(workspace: Workspace, result: dict[str, Any]) -> dict[str, Any]:
    run, turns = result["run"], result["turns"]
    held_out = _episodes(workspace, f"{turns[-1]['best'].rpartition('/')[0]}/held-out")
    trained = [episode.task for episode in _episodes(workspace, run) if episode.task.split == "train"]
    reworded = _reworded(workspace, workspace.runs / turns[-1]["best"], [e.task for e in held_out])
    samples = workspace.ledger.samples(run)
    return {
        "held_out_success": turns[-1]["held_out_success"],
        "by_turn": [turn["held_out_success"] for turn in turns],
        "held_out": _counts(held_out, trained),
        "every_wording": _counts(reworded, trained),
        "held_out_steps_by_a_map": sum(map(_steps_by_a_map, held_out)),
        "samples": dict(Counter(sample.kind for sample in samples)),
        "samples_from_the_map": dict(Counter(sample.kind for sample in samples if sample.source == MAP)),
    }


def _reworded(workspace: Workspace, model: Path, tasks: Sequence[Task]) -> list[Episode]:
    """Each of these instances in each of its wordings and from several starts, on phones in this process."""
    config = settings_for(model, with_known_tasks(workspace, workspace.config(None, [f"apps={APP}"])))
    templates, episodes = {template.id: template for template in Suites(config).templates}, []
    with Stages(workspace, config, "reworded", silent) as stages:
        policy = stages.policy(model, 0)
        for task in tasks:
            template, rng = copy.copy(templates[task.template]), random.Random(task.instance)
            index, starts = template.index_of(task.params), list(template.extras["start"])
            for wording in template.spec.instruction:
                template.spec = template.spec.model_copy(update={"instruction": (wording,)})
                for start in rng.sample(starts, min(STARTS, len(starts))):
                    again = template.task(index, given={"start": cast(Value, start)})
                    episodes.append(run_episode(VirtualPhone(), Job("reworded", 0, again), policy))
    return episodes


def _counts(episodes: Sequence[Episode], trained: Sequence[Task]) -> dict[str, Any]:
    targets, instructions = set(map(_target, trained)), {task.instruction for task in trained}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for episode in episodes:
        known = f"target_in_{'a' if _target(episode.task) in targets else 'no'}_training_task"
        for group in ("all", episode.task.tags[0], known):
            counts[group].update(passed=int(judge(episode).outcome == "pass"), tasks=1)
    leaked = sum(episode.task.instruction in instructions for episode in episodes)
    return {**{group: dict(counts[group]) for group in sorted(counts)}, "instructions_trained_on": leaked}


def _flywheel(workspace: Workspace, *arguments: str) -> Any:
    command = [sys.executable, "-m", "flywheel", *arguments, "--workspace", str(workspace.folder), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def _episodes(workspace: Workspace, scope: str) -> list[Episode]:
    return list(filter(None, map(workspace.episodes.get, workspace.episodes.keys(scope))))


def _target(task: Task) -> object:
    """The page, the switch or the value, whichever way the switch is turned and wherever the phone starts."""
    return task.template, task.params.get("row"), task.params.get("name")


def _steps_by_a_map(episode: Episode) -> int:
    return sum(step.reply.actor.rpartition(":")[2] == MAP for step in episode.steps)
