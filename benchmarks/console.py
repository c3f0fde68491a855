"""How quickly a real `flywheel ui` answers on a large workspace, while another process writes to it."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

import httpx

from benchmarks.console_browser import launched
from benchmarks.console_store import BENCH, RUN, fill, keep_writing
from device_farm.drivers.mobilegym_browser import find_chromium
from flywheel.browsing.browse import list_episodes
from flywheel.cli.output import showing_progress
from flywheel.progress import Progress
from flywheel.workspace import Workspace

_PAGE_MS, _NEXT_ITEM_MS = 300, 150
_REPEATS, _ACCEPTS, _LOOK_MS = 10, 30, 1000
_FILTERS = [
    "",
    "cause=ad",
    f"scope={RUN}/turn-3",
    "app=com.android.settings&device=phone-7",
    "policy=heedless&source=rule&review=unreviewed",
    "review=doubtful",
    "search=the",
    "search=verification+code",
    "search=settings+clock",
    "search=验证码",
    "device=absent",
    "start=2000",
]
_ADDRESSES = [
    *(f"/{page}?{filters}" for page in ("anomalies", "episodes") for filters in _FILTERS),
    "/episodes?outcome=undetermined&split=train",
    "/labelling",
    "/labelling/waiting",
    f"/labelling/waiting?scope={RUN}/turn-3&cause=ad",
    "/farm",
    "/training",
    f"/training/runs/{RUN}",
    f"/training/runs/{RUN}/curves",
    f"/training/checkpoints/{RUN}/turn-1/sft",
    "/benchmark",
    f"/benchmark/{BENCH}",
    f"/benchmark/{BENCH}/round?round=2",
    f"/benchmark/{BENCH}/results",
]
# Resolves once the frame that shows another episode has been painted.
_WATCH = """() => {
  const shown = () => document.querySelector("[data-episode]")?.dataset.episode;
  const before = shown();
  window.waited = new Promise((resolve, reject) => addEventListener("keydown", ({ timeStamp }) => {
    setTimeout(reject, 60000, "No other episode was shown");
    const look = () => shown() && shown() !== before
      ? setTimeout(() => resolve(performance.now() - timeStamp)) : requestAnimationFrame(look);
    requestAnimationFrame(look);
  }, { once: true, capture: true }));
}"""


def measure(folder: Path, short: bool) -> dict[str, Any]:
    folder = folder / ("short" if short else "full")
    os.environ["XDG_STATE_HOME"] = str(folder / "state")  # Apart from the user's cluster and phones.
    with showing_progress() as progress, Workspace(folder) as workspace:
        if not workspace.history.promotions(RUN):
            subprocess.run(_command(folder, "run", "smoke", f"name={RUN}"), stdout=sys.stderr, check=True)
        fill(workspace, 10_000 if short else 100_000, progress)
        keys = [
            list_episodes(workspace, RUN, outcome=outcome, limit=1)[0].key for outcome in ("fail", "pass")
        ]
        with _serving(folder) as url, _writing(folder):
            stored, started = _stored(workspace), time.monotonic()
            pages = _time_pages(url, [*_ADDRESSES, *(f"/episodes/{key}" for key in keys)], progress)
            accepts = _time_accepts(url, progress)
            pace = (_stored(workspace) - stored) / (time.monotonic() - started)
    return {
        "episodes": stored,
        "written_a_second": round(pace, 1),
        "every_page": _summary([taken for times in pages.values() for taken in times], _PAGE_MS),
        "accept_to_next_item": _summary(accepts, _NEXT_ITEM_MS),
        "pages": {address: _summary(times, _PAGE_MS) for address, times in pages.items()},
    }


def _time_pages(url: str, addresses: list[str], progress: Progress) -> dict[str, list[float]]:
    """To the last byte. The first request of each counts too."""
    times: dict[str, list[float]] = {address: [] for address in addresses}
    with httpx.Client(base_url=url, trust_env=False, follow_redirects=True, timeout=60) as client:
        for done, address in enumerate(addresses * _REPEATS):
            progress("asking for pages", done, len(addresses) * _REPEATS)
            started = time.perf_counter()
            client.get(address).raise_for_status()
            times[address].append(1000 * (time.perf_counter() - started))
    return times


def _time_accepts(url: str, progress: Progress) -> list[float]:
    times = []
    with launched(find_chromium()) as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 800})
        page.add_init_script("localStorage.reviewer = 'benchmark'")
        page.goto(f"{url}/labelling?why=doubtful")
        page.wait_for_selector("[data-episode]")
        for done in range(_ACCEPTS):
            progress("accepting proposals", done, _ACCEPTS)
            page.evaluate(_WATCH)
            page.wait_for_timeout(_LOOK_MS)
            page.keyboard.press("Enter")
            times.append(page.evaluate("window.waited"))
        page.wait_for_timeout(_LOOK_MS)
        if refused := page.locator("#unsaved .notice").all_inner_texts():
            raise RuntimeError(refused[0])
    return times


def _summary(times: list[float], target: int) -> dict[str, int]:
    late = sum(taken > target for taken in times)
    return {"median_ms": round(median(times)), "worst_ms": round(max(times)), "late": late, "of": len(times)}


def _stored(workspace: Workspace) -> int:
    return workspace.database.value("SELECT count(*) FROM episodes")


def _command(folder: Path, *arguments: str) -> list[str]:
    return [sys.executable, "-m", "flywheel", *arguments, "--workspace", str(folder)]


@contextmanager
def _serving(folder: Path) -> Iterator[str]:
    with subprocess.Popen(_command(folder, "ui", "--port=0", "--json"), stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(b"".join(islice(server.stdout, 4)))["url"]
        finally:
            server.terminate()


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    context = get_context("spawn")
    begun, enough = context.Event(), context.Event()
    writer = context.Process(target=keep_writing, args=(folder, begun, enough))
    writer.start()
    try:
        while not begun.wait(1):
            if not writer.is_alive():
                raise RuntimeError("The process that writes episodes has failed")
        yield
    finally:
        enough.set()
        writer.join()
