"""`flywheel run apps=[Transit]`, as a user types it, on served phones and for an app that has no tasks."""

import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import adbutils

from anomaly_taxonomy.assess import Assessment
from anomaly_taxonomy.correctors import MAP
from benchmarks.maps_truth import data_of
from device_farm.episodes.records import Episode
from device_farm.sim.phone import VirtualPhone, diff
from device_farm.sim.private_adb import private_adb_server, spare_ports
from device_farm.sim.serve import serve_phones
from device_farm.tasks.task import Task
from flywheel.loop import success
from flywheel.register import add_devices
from flywheel.workspace import Workspace

APP, PHONES = "Transit", 4


def measure(folder: Path, short: bool, seeds: Sequence[int]) -> dict[str, Any]:
    """For the first seed. The short form takes the `smoke` preset."""
    phones = [VirtualPhone(f"LEARN{n}", real_time=True) for n in range(PHONES)]
    settings = [*["smoke"] * short, f"apps=[{APP}]", f"seed={seeds[0]}"]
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
    held_out = _assessed(workspace, f"{turns[-1]['best'].rpartition('/')[0]}/held-out")
    trained = [a.episode.task for a in _assessed(workspace, run) if a.episode.task.split == "train"]
    targets, instructions = set(map(_target, trained)), {task.instruction for task in trained}
    groups = {
        "target_in_no_training_task": [a for a in held_out if _target(a.episode.task) not in targets],
        "target_in_a_training_task": [a for a in held_out if _target(a.episode.task) in targets],
        **{
            kind: [a for a in held_out if kind in a.episode.task.tags] for kind in ("reach", "switch", "read")
        },
    }
    samples = workspace.ledger.samples(run)
    return {
        "held_out_success": turns[-1]["held_out_success"],
        "held_out_tasks": turns[-1]["held_out_tasks"],
        "by_turn": [turn["held_out_success"] for turn in turns],
        **{name: {"tasks": len(group), "success": success(group)} for name, group in groups.items()},
        "held_out_instructions_trained_on": sum(a.episode.task.instruction in instructions for a in held_out),
        "held_out_steps_by_a_map": sum(_steps_by_a_map(a.episode) for a in held_out),
        "samples": dict(Counter(sample.kind for sample in samples)),
        "samples_from_the_map": dict(Counter(sample.kind for sample in samples if sample.source == MAP)),
    }


def _flywheel(workspace: Workspace, *arguments: str) -> Any:
    command = [sys.executable, "-m", "flywheel", *arguments, "--workspace", str(workspace.folder), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def _assessed(workspace: Workspace, scope: str) -> list[Assessment]:
    episodes = filter(None, map(workspace.episodes.get, workspace.episodes.keys(scope)))
    return [a for a in map(workspace.ledger.of, episodes) if a.verdict.scored]


def _target(task: Task) -> object:
    """The page, the switch or the value, whichever way the switch is turned and wherever the phone starts."""
    return task.template, task.params.get("row"), task.params.get("name")


def _steps_by_a_map(episode: Episode) -> int:
    return sum(step.reply.actor.rpartition(":")[2] == MAP for step in episode.steps)
