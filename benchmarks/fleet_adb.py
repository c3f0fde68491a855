"""Served phones behind the real adb server: registered as a user would, then played by the farm."""

import resource
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import adbutils

from benchmarks.fleet_gauges import stored, summary
from benchmarks.fleet_work import Replay, jobs
from device_farm.sim.private_adb import private_adb_server, spare_ports
from device_farm.sim.serve import serve_android
from flywheel.devices.farm_settings import FarmSettings
from flywheel.devices.phones import farm_of
from flywheel.devices.register import add_devices
from flywheel.progress import Progress
from flywheel.workspace import Workspace


def measure(folder: Path, short: bool, progress: Progress) -> dict[str, Any]:
    phones, episodes = (32, 64) if short else (256, 512)
    _allow_open_files(16 * phones)
    policy, spells, faults = Replay(), [], Counter[str]()
    with (
        private_adb_server(adbutils.adb_path()) as port,
        _served(phones) as addresses,
        Workspace(folder) as workspace,
    ):
        began = time.monotonic()
        added = add_devices(workspace, addresses, adb_server=f"127.0.0.1:{port}", progress=progress)
        faults.update(outcome.message for outcome in added if outcome.phone is None)
        registered = time.monotonic()
        with farm_of(workspace, FarmSettings(devices="registered")) as farm:
            while any(status.state == "connecting" for status in farm.statuses(brief=True)):
                time.sleep(0.5)
            connected = sum(status.state == "idle" for status in farm.statuses(brief=True))
            opened = time.monotonic()
            for episode, spell in stored(farm.run(islice(jobs("adb"), episodes), policy), workspace):
                spells.append(spell)
                faults.update([episode.detail] if episode.detail else [])
                progress("episodes through adb", min(len(spells), episodes), episodes)
            ended = time.monotonic()
    return {
        "phones": phones,
        "drivers": dict(Counter(outcome.phone.info.driver for outcome in added if outcome.phone)),
        "connected": connected,
        "register_s": registered - began,
        "open_farm_s": opened - registered,
        "play_s": ended - opened,
        **summary(spells),
        "commonest_faults": dict(faults.most_common(3)),
    }


def _allow_open_files(count: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(count, hard)), hard))


@contextmanager
def _served(phones: int) -> Iterator[list[str]]:
    """In a process of their own, so that they do not wait for this interpreter's lock."""
    context = get_context("spawn")
    ours, theirs = context.Pipe()
    (process := context.Process(target=_serve, args=(phones, theirs))).start()
    theirs.close()
    try:
        yield ours.recv()
    finally:
        process.kill()
        process.join()


def _serve(phones: int, parent: Connection) -> None:
    with serve_android(phones, spare_ports(phones), profile="standard") as addresses:
        parent.send(addresses)
        parent.poll(None)  # Until the parent has gone.
