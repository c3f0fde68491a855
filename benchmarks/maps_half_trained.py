"""The demo's decoder, with its SFT cut short. It is chosen on validation tasks, with no map in sight."""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from anomaly_taxonomy.assess import assess
from anomaly_taxonomy.detect.detector import BUNDLED
from device_farm.device import Device
from device_farm.episodes.loop import run_episode
from device_farm.episodes.records import Episode, Job, Policy
from device_farm.sim.phone import VirtualPhone
from device_farm.store.atomic import write_file
from device_farm.tasks.task import Split, Task
from flywheel.collecting.suites import Suites
from flywheel.config import load_config
from flywheel.learning.actors import Actors
from training.dialects.known import load_dialect

_UPDATES = range(200, 1000, 50)
"""The demo takes 1000."""
_VALIDATION = 120
_AIM = 0.5


def half_trained(folder: Path) -> dict[str, Any]:
    """Trains for longer each time, until validation passes 50%, and takes the nearest. It carries on."""
    success: dict[int, float] = {}
    for updates in _UPDATES:
        if not (score := folder / f"sft-{updates}.json").exists():
            policy, phone = policy_of(_trained(folder, updates)), VirtualPhone()
            passes = [passed(play(phone, task, policy)) for task in suite("validation", _VALIDATION)]
            write_file(score, json.dumps(statistics.mean(passes)).encode())
        success[updates] = json.loads(score.read_bytes())
        if success[updates] >= _AIM:
            break
    chosen = min(success, key=lambda updates: abs(success[updates] - _AIM))
    return {"updates": chosen, "validation_by_updates": success, "checkpoint": str(_folder(folder, chosen))}


def suite(split: Split, count: int, anomalous: float = 0) -> list[Task]:
    """The tasks on which the demo scores its models."""
    return Suites(load_config("demo", [f"evaluation.anomalous={anomalous}"])).fixed(split, count)


def policy_of(checkpoint: Path) -> Policy:
    config = load_config("demo")
    return Actors(config, load_dialect(config.model.dialect)).policy(checkpoint, "half-trained", 0)


def play(phone: Device, task: Task, policy: Policy) -> Episode:
    return run_episode(phone, Job(task.instance, 0, task), policy, watcher=BUNDLED)


def passed(episode: Episode) -> bool:
    return assess(episode).verdict.outcome == "pass"


def _name(updates: int) -> str:
    return "start" if updates == _UPDATES[0] else f"sft-{updates}"


def _folder(folder: Path, updates: int) -> Path:
    return folder / "workspace" / "runs" / _name(updates) / "turn-0" / "sft"


def _trained(folder: Path, updates: int) -> Path:
    """Every length learns from the first one's demonstrations."""
    data = ["demonstrations.episodes=0", "data.scopes=start"]
    settings = [
        *(f"name={_name(updates)}", f"first_sft.updates={updates}", "turns=0", "bench.size=0"),
        *("evaluation.unseen=0", "evaluation.held_out=0"),
        *(["demonstrations.episodes=1000"] if updates == _UPDATES[0] else data),
    ]
    if not _folder(folder, updates).exists():
        command = ["-m", "flywheel", "run", "demo", *settings, "--workspace", str(folder / "workspace")]
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        subprocess.run([sys.executable, *command], env=environment, stdout=sys.stderr, check=True)
    return _folder(folder, updates)
