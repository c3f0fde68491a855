"""The fault benchmark's two machines. Each has a Ray node, an adb server, a workspace and a state folder."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import adbutils
import psutil

from benchmarks.faults_phones import Phone
from benchmarks.faults_tasks import MESSAGES
from device_farm.errors import DeviceError
from device_farm.fleet.node import Node, discard, kill_all
from device_farm.sim.ports import HOST
from device_farm.sim.private_adb import private_adb_server, spare_ports
from flywheel.devices.register import add_devices
from flywheel.workspace import CONFIG_FILE, Workspace

LEASE_S = 6
_FARM = {"devices": "registered", "screenshots": False, "lease_s": LEASE_S, "hung_s": 8, "model_wait_s": 15}


class Machine:
    def __init__(self, folder: Path, phones: list[Phone]) -> None:
        self.workspace, self.state, self.phones = folder / "workspace", folder / "state", phones
        self.pid = 0
        """Of the process above its Ray node."""
        self._adb_port, self._adb = spare_ports(), ExitStack()

    @contextmanager
    def registered(self, cluster: str, accounts: Mapping[str, str]) -> Iterator[None]:
        """Every third phone is driven with plain adb."""
        entries = [
            {
                "address": phone.address,
                "adb_server": f"{HOST}:{self._adb_port}",
                "driver": "adb" if index % 3 == 1 else "uiautomator2",
                "accounts": [f"{MESSAGES}:{accounts.get(phone.serial, phone.serial)}"],
            }
            for index, phone in enumerate(self.phones)
        ]
        with self._adb:
            self.start_adb()
            with Workspace(self.workspace) as workspace:
                (self.workspace / CONFIG_FILE).write_text(json.dumps({"farm": _FARM | {"cluster": cluster}}))
                (fleet := self.workspace / "fleet.yaml").write_text(json.dumps({"devices": entries}))
                for outcome in add_devices(workspace, file=fleet):
                    if outcome.phone is None:
                        raise DeviceError(outcome.message)
            yield

    def start_adb(self) -> None:
        self._adb.enter_context(private_adb_server(adbutils.adb_path(), self._adb_port))

    def kill_adb(self) -> None:
        self._adb.close()

    def actors(self, kind: str) -> list[psutil.Process]:
        """Ray names a process after its actor's class."""
        found = []
        for process in psutil.Process(self.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                found += [process] if "".join(process.cmdline()).startswith(f"ray::{kind}") else []
        return found


class JoinedMachine(Machine):
    """It lends its phones with `flywheel cluster join`."""

    @contextmanager
    def joined(self, cluster: str) -> Iterator[None]:
        self._cluster, self.joins = cluster, 0
        self.join()
        try:
            yield
        finally:
            self.cut_power()

    def join(self) -> None:
        join = ["cluster", "join", self._cluster, "--metrics-port", "0", "--workspace", str(self.workspace)]
        self._join = subprocess.Popen(
            [sys.executable, "-m", "flywheel", *join],
            env=os.environ | {"XDG_STATE_HOME": str(self.state)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )
        self.pid, self.joins = self._join.pid, self.joins + 1

    @property
    def left(self) -> bool:
        return self._join.poll() is not None

    def cut_power(self) -> None:
        """The command, its Ray node and the host actor die at once."""
        if not self.left:
            join = psutil.Process(self.pid)
            kill_all([*join.children(recursive=True), join])
            self._join.wait()
        for record in self.state.glob("*/node.json"):
            if node := Node.read(record):
                discard(node.folder)
