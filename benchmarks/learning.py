"""The demo's run, with and without corrections, on the same budgets of phone steps and updates."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

_SCORES = (
    "held_out_success",
    "clean_success",
    "anomalous_success",
    "unseen_wording_success",
    "unseen_template_success",
)


def timed_run(workspace: Path, settings: Sequence[str]) -> dict[str, Any]:
    """`flywheel run demo`, with its wall time and the peak of all its processes' resident memory together."""
    command = [
        sys.executable,
        "-m",
        "flywheel",
        "run",
        "demo",
        *settings,
        "--workspace",
        str(workspace),
        "--json",
    ]
    started, peak = time.monotonic(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(command, stdout=output)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)])
                )
            time.sleep(0.5)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        turns = json.load(output)["turns"]
    return {
        "seconds": round(time.monotonic() - started),
        "peak_gb": round(peak / 1e9, 2),
        **{score: turns[-1][score] for score in _SCORES},
        **{cost: sum(turn[cost] for turn in turns) for cost in ("phone_steps", "updates")},
        "by_turn": {
            key: [turn[key] for turn in turns] for key in ("held_out_success", "round_difficulty", "promoted")
        },
    }


def measure(folder: Path, seeds: Sequence[int]) -> dict[str, Any]:
    runs: dict[str, list[dict[str, Any]]] = {"with_corrections": [], "without_corrections": []}
    for seed in seeds:
        for (arm, results), enabled in zip(runs.items(), ("true", "false"), strict=True):
            settings = [f"seed={seed}", f"corrections.enabled={enabled}"]
            results.append({"seed": seed} | timed_run(folder / f"{arm}-{seed}", settings))
    on, off = (
        {key: statistics.mean(run[key] for run in results) for key in (*_SCORES, "phone_steps", "updates")}
        for results in runs.values()
    )
    return {
        "gain": on["held_out_success"] - off["held_out_success"],
        "clean_gain": on["clean_success"] - off["clean_success"],
        "with_corrections": on,
        "without_corrections": off,
        "runs": runs,
    }
