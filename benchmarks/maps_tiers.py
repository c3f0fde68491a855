"""One half-trained model on the same held-out tasks: alone, and as the tiers' local model, with cloud off."""

import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import adbutils

from benchmarks.maps_half_trained import half_trained, passed, play, policy_of, suite
from device_farm.device import Device
from device_farm.episodes.records import Episode, Policy
from device_farm.errors import DeviceError
from device_farm.sim.phone import VirtualPhone
from device_farm.sim.private_adb import private_adb_server, spare_ports
from device_farm.sim.serve import serve_phones
from device_farm.tasks.task import Split, Task
from flywheel.bench.inference import Estimate, mcnemar
from flywheel.devices.phones import holding
from flywheel.devices.register import add_devices
from flywheel.devices.roster import slot_of
from flywheel.maps.crawl.run import crawl
from flywheel.maps.records import AppMap
from flywheel.maps.tiers.course import MAP, Means
from flywheel.maps.tiers.models import Model
from flywheel.maps.tiers.policy import Tiers
from flywheel.workspace import Workspace

_SUITES = {"uninterrupted": (240, 0.0), "all_interrupted": (60, 1.0)}
"""How many tasks, and the share that meet an anomaly or an obstacle. The target is for the first."""


class Try(NamedTuple):
    template: str
    passed: bool
    tokens: int
    calls: int
    steps: int
    actors: str


def measure(folder: Path, short: bool, seeds: Sequence[int]) -> dict[str, Any]:
    """Every arm is deterministic, so the seeds play no part."""
    model = half_trained(folder)
    with _through_adb() as phone:
        return {"model": model} | compare(
            phone, policy_of(Path(model["checkpoint"])), "held_out", 8 if short else 1
        )


def compare(phone: Device, model: Policy, split: Split, thinned: int) -> dict[str, Any]:
    """The maps are of the apps as they come, before any task has put its rows in them."""
    suites = {name: suite(split, count // thinned, share) for name, (count, share) in _SUITES.items()}
    maps, means = (
        _maps(phone, [task for tasks in suites.values() for task in tasks]),
        Means([Model("local", model)]),
    )
    # Without maps, the tiers still dismiss obstacles, hand off at walls and stop a stuck model.
    arms = {"model_alone": model, "tiers": Tiers(maps, means), "tiers_without_maps": Tiers([], means)}
    results = {}
    for name, tasks in suites.items():
        tries = {}
        for arm, policy in arms.items():
            print(f"{name}, {arm}: {len(tasks)} tasks", file=sys.stderr)
            tries[arm] = [_try(play(phone, task, policy)) for task in tasks]
        alone = tries.pop("model_alone")
        pairs = list(zip(tries["tiers"], alone, strict=True))
        results[name] = {
            "model_alone": _means(alone),
            **{arm: _means(its) | _paired(its, alone) for arm, its in tries.items()},
            **{f"by_{field}": _broken_down(pairs, field) for field in ("actors", "template")},
        }
    return results


@contextmanager
def _through_adb() -> Iterator[Device]:
    with (
        private_adb_server(adbutils.adb_path()) as port,
        serve_phones([VirtualPhone("TIERS")], spare_ports()) as [address],
        tempfile.TemporaryDirectory() as folder,
        Workspace(folder) as workspace,
    ):
        add_devices(workspace, [address], adb_server=f"127.0.0.1:{port}")
        with holding(slot_of(workspace.devices.all()[0])) as hold:
            yield hold.device


def _maps(phone: Device, tasks: Sequence[Task]) -> list[AppMap]:
    apps = {name: task.package(name) for task in tasks for name in task.apps}
    return [crawl([phone], name, package) for name, package in apps.items()]


def _try(episode: Episode) -> Try:
    if episode.ending == "environment_error":
        raise DeviceError(episode.detail)
    replies = [step.reply for step in episode.steps]
    calls = sum(bool(reply.prompt_tokens) for reply in replies)
    mapped = bool(replies) and replies[0].actor == MAP
    return Try(
        episode.task.template,
        passed(episode),
        sum(reply.prompt_tokens + reply.reply_tokens for reply in replies),
        calls,
        len(replies),
        "model alone" if not mapped else "map, then model" if calls else "map alone",
    )


def _means(tries: Sequence[Try]) -> dict[str, float]:
    fields = {"success": "passed", "tokens": "tokens", "calls": "calls", "steps": "steps"}
    return {"tasks": len(tries)} | {
        name: statistics.fmean(getattr(t, f) for t in tries) for name, f in fields.items()
    }


def _paired(tries: Sequence[Try], alone: Sequence[Try]) -> dict[str, Any]:
    gains = [mine.passed - other.passed for mine, other in zip(tries, alone, strict=True)]
    gain = Estimate.normal(statistics.fmean(gains), statistics.variance(gains) / len(gains))
    return {
        "gain": gain.value,
        "gain_interval": [gain.low, gain.high],
        "won": gains.count(1),
        "lost": gains.count(-1),
        "p": mcnemar(gains.count(1), gains.count(-1)),
        "tokens_saved": 1 - sum(t.tokens for t in tries) / sum(t.tokens for t in alone),
    }


def _broken_down(pairs: Sequence[tuple[Try, Try]], field: str) -> dict[str, Any]:
    groups = defaultdict(list)
    for pair in pairs:
        groups[getattr(pair[0], field)].append(pair)
    return {
        name: {
            "tiers": _means([mine for mine, _ in group]),
            "model_alone": _means([other for _, other in group]),
        }
        for name, group in sorted(groups.items())
    }
