"""Whether any process grows over one long run."""

from collections import Counter
from itertools import islice
from pathlib import Path
from statistics import linear_regression
from typing import Any

from anomaly_taxonomy.detect.detector import Detector
from benchmarks.fleet_gauges import ROLES, resident_mb
from benchmarks.fleet_work import Replay, jobs, slots
from device_farm.fleet.farm import open_farm
from flywheel.collecting.collect import Collector
from flywheel.progress import Progress
from flywheel.workspace import Workspace

PHONES, _READINGS = 64, 40
_WARM_READINGS = 10
"""By then the caches are full."""


def measure(folder: Path, short: bool, progress: Progress) -> dict[str, Any]:
    episodes = 2_000 if short else 20_000
    policy, outcomes, readings = Replay(), Counter[str](), {}
    with Workspace(folder) as workspace, open_farm(slots(PHONES), Detector()) as farm:
        groups = ((number, job.task, policy) for number, job in enumerate(islice(jobs(""), episodes)))
        played = Collector(workspace, farm, workspace.config(), progress).stream("memory", groups, 1)
        for done, [assessment] in enumerate(played, 1):
            outcomes[assessment.verdict.outcome] += 1
            if done % (episodes // _READINGS) == 0:
                sizes = resident_mb()
                readings[done] = sizes | {"all": sum(sizes.values())}
            progress("a long run", done, episodes)
    warm = dict(list(readings.items())[_WARM_READINGS - 1 :])
    growth = {role: _growth({done: sizes[role] for done, sizes in warm.items()}) for role in (*ROLES, "all")}
    return {"phones": PHONES, "outcomes": dict(outcomes), **growth}


def _growth(sizes: dict[int, float]) -> dict[str, Any]:
    first, last = min(sizes), max(sizes)
    return {
        f"mb_after_{first}": sizes[first],
        f"mb_after_{last}": sizes[last],
        "bytes_an_episode": round(linear_regression(list(sizes), list(sizes.values())).slope * 1e6),
    }
