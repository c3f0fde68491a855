"""The time to list and filter stored episodes."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any

from anomaly_taxonomy.assess import Assessment, assess
from anomaly_taxonomy.records import Diagnosis, Verdict
from benchmarks.fleet_work import rehearsals
from device_farm.episodes.records import Job
from flywheel.browsing.browse import list_episodes
from flywheel.progress import Progress
from flywheel.workspace import Workspace

_PAGE, _OLDEST, _REPEATS = 50, 20, 5
_FILTERS: dict[str, dict[str, str]] = {
    "none": {},
    "scope_of_all": {"scope": "run"},
    "scope": {"scope": "run/turn-3"},
    "cause": {"cause": "wrong_target"},
    "outcome": {"outcome": "pass"},
    "device": {"device": "phone-7"},
    "split": {"split": "train"},
    "template": {"template": "notes.create"},
    "every_filter": {"scope": "run", "cause": "wrong_target", "outcome": "fail", "device": "phone-7"}
    | {"split": "train", "template": "notes.create"},
    "oldest_by_cause": {"cause": "ad"},
    "oldest_by_device": {"device": "retired"},
    "nothing_by_cause": {"cause": "loading"},
    "nothing_by_template": {"scope": "run", "template": "absent"},
}


def measure(folder: Path, short: bool, progress: Progress) -> dict[str, Any]:
    episodes = 10_000 if short else 100_000
    _fill(folder, episodes, progress)
    filters = {}
    for done, (name, given) in enumerate(_FILTERS.items()):
        progress("listing", done, len(_FILTERS))
        filters[name] = {
            "matches": _list(folder, given, None),
            "page_s": _timed(partial(_list, folder, given, _PAGE)),
            "whole_s": _timed(partial(_list, folder, given, None)),
        }
    return {
        "episodes": episodes,
        "slowest_page_s": max(times["page_s"] for times in filters.values()),
        "slowest_whole_s": max(times["whole_s"] for times in filters.values()),
        "filters": filters,
        "command_with_its_start": {
            "empty_workspace_s": _timed(partial(_command, folder / "absent")),
            "page_s": _timed(partial(_command, folder)),
            "whole_s": _timed(partial(_command, folder, "--limit=0")),
        },
    }


def _fill(folder: Path, episodes: int, progress: Progress) -> None:
    """Real episodes under new keys, without their trees, which a list never reads. Two in seven fail."""
    kinds = cycle([_without_trees(assess(episode)) for episode in rehearsals().values()])
    with Workspace(folder) as workspace:
        for number in range(episodes):
            kind, oldest = next(kinds), number < _OLDEST
            job = Job(f"run/turn-{number * 10 // episodes}/collect/{number:06d}", 0, kind.episode.task)
            episode = replace(kind.episode, job=job, device="retired" if oldest else f"phone-{number % 64}")
            if oldest or number % 7 < 2:
                diagnosis = Diagnosis(0, "ad" if oldest else "wrong_target", "made up for the benchmark")
                kind = Assessment(episode, Verdict("fail", "benchmark"), diagnosis)
            workspace.record(replace(kind, episode=episode))
            progress("storing episodes", number + 1, episodes)


def _without_trees(assessment: Assessment) -> Assessment:
    episode = assessment.episode
    steps = tuple(replace(step, screen=replace(step.screen, elements=None)) for step in episode.steps)
    bare = replace(
        episode, steps=steps, last_screen=None, state_before={}, state_after={}, irreversible=False
    )
    return replace(assessment, episode=bare)


def _list(folder: Path, filters: dict[str, str], limit: int | None) -> int:
    with Workspace(folder) as workspace:
        return len(list_episodes(workspace, limit=limit, **filters))


def _command(folder: Path, *options: str) -> None:
    command = [sys.executable, "-m", "flywheel", "episodes", "list", "--workspace", str(folder), *options]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def _timed(work: Callable[[], object]) -> float:
    times = []
    for _ in range(_REPEATS):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)
