"""Starts and ends a Ray node. Each runs under a keeper process, which leaves nothing of it behind."""

import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, Self

import psutil

from device_farm.errors import DeviceError
from device_farm.fleet.state import state_folder, token
from device_farm.versions import require_readable

LOOPBACK = "127.0.0.1"
TEARDOWN_S = 180
"""How long phones are given for their teardowns when a job or a cluster ends."""

Role = Literal["private", "shared", "head", "joined", "guest"]
"""`private` and `shared` are instances on loopback; `head` and `joined` are made by `flywheel cluster`;
a `guest` carries one command into a cluster that has no other node on this machine."""

_PREFIX = "flywheel-"
_START_S = 180
_SETTINGS = {
    "RAY_AUTH_MODE": "token",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Ray lowers its workers' priority, which stalls the phones on a busy machine.
    "RAY_worker_niceness": "0",
    "RAY_JOB_STOP_SIGNAL": "SIGTERM",
    "RAY_JOB_STOP_WAIT_TIME_S": str(TEARDOWN_S),
    "DASHBOARD_METRIC_PORT": "0",
}
_DEFAULTS = {"RAY_ROTATION_MAX_BYTES": str(16 * 2**20), "RAY_ROTATION_BACKUP_COUNT": "1"}


@dataclass(frozen=True)
class NodePlan:
    """What a keeper is to run. A port of 0 is any spare one."""

    role: Role
    head: str | None = None
    """The cluster to join. With none, this node is the head."""
    ip: str = LOOPBACK
    port: int = 0
    metrics_port: int = 0
    dashboard: bool = False
    owner: int | None = None
    """The keeper's parent, if the node is to end with it."""
    lends_phones: bool = False


@dataclass(frozen=True)
class Node:
    """A node that runs on this machine."""

    role: Role
    id: str
    address: str
    """The cluster's, as HOST:PORT."""
    metrics_url: str
    agent_url: str
    dashboard_url: str | None
    folder: str
    """Ray's sockets, logs and home."""
    keeper: int
    owner: int | None
    version: int = 1

    @classmethod
    def read(cls, record: Path) -> Self | None:
        try:
            fields = json.loads(record.read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        require_readable(record, fields.get("version"))
        return cls(**fields)

    def stop(self) -> None:
        with suppress(psutil.NoSuchProcess):
            keeper = psutil.Process(self.keeper)
            keeper.terminate()
            wait_for([keeper])

    def kill(self) -> None:
        """As a power cut would: no process of the node gets to say goodbye."""
        _kill_family(self.keeper)
        discard(self.folder)


@contextmanager
def own_node(role: Role, head: str | None = None, ip: str = LOOPBACK) -> Iterator[Node]:
    """A node that ends with the block, or with this process."""
    node = launch(NodePlan(role, head, ip, owner=os.getpid()))
    keeper = psutil.Process(node.keeper)
    try:
        yield node
    finally:
        if keeper.is_running():
            node.stop()
        discard(node.folder)


def launch(plan: NodePlan, record: Path | None = None, inherit: Sequence[int] = ()) -> Node:
    """Start a keeper in a session of its own, beyond Ctrl-C's reach, and wait until its node is up."""
    secret = token()
    # Ray's sockets go in here, and a socket's path has about a hundred bytes: too few for some $TMPDIRs.
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=os.environ.get("RAY_TMPDIR") or "/tmp"))
    record, log = record or folder / "node.json", folder / "keeper.log"
    with log.open("wb") as output:
        keeper = subprocess.Popen(
            [sys.executable, "-Pm", "device_farm.fleet.keeper", json.dumps(asdict(plan)), folder, record],
            cwd=None if plan.owner else folder,
            env=_environment(plan, folder / "home") | {"RAY_AUTH_TOKEN": secret},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=inherit,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + _START_S
        while not (node := Node.read(record)):
            if keeper.poll() is not None or time.monotonic() > deadline:
                last = log.read_text(errors="replace").strip().rpartition("\n")[2]
                raise DeviceError(
                    f"Ray did not start: {last or 'it took too long'}\nIts logs are in {folder}"
                )
            time.sleep(0.05)
    except BaseException as error:
        if keeper.poll() is None:
            _kill_family(keeper.pid)
        if isinstance(error, KeyboardInterrupt):
            discard(str(folder))
        raise
    return node


def _environment(plan: NodePlan, home: Path) -> dict[str, str]:
    real = Path.home()
    home.mkdir()
    # Without this file in its home folder, Ray asks the cloud metadata addresses where it runs.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    # An adb server that a worker starts must offer the key that the phones have accepted.
    for name in (".android", ".netrc"):
        if (real / name).exists():
            (home / name).symlink_to(real / name)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or real / ".cache")
    users_own = {
        "XDG_CACHE_HOME": str(cache),
        "HF_HOME": str(cache / "huggingface"),
        "PYTHONUSERBASE": site.getuserbase(),
    }
    ours = {
        "HOME": str(home),
        "XDG_STATE_HOME": str(state_folder().parent),
        # Unless this is off, Ray swaps a loopback address for the machine's own, and listens everywhere.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0" if plan.ip == LOOPBACK else "1",
    }
    given = {k: v for k, v in os.environ.items() if k not in ("RAY_ADDRESS", "RAY_JOB_CONFIG_JSON_ENV_VAR")}
    return _DEFAULTS | users_own | given | _SETTINGS | ours


def discard(folder: str) -> None:
    if Path(folder).name.startswith(_PREFIX):
        shutil.rmtree(folder, ignore_errors=True)


def _kill_family(pid: int) -> None:
    process = psutil.Process(pid)
    kill_all([process, *process.children(recursive=True)])


def kill_all(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_for(processes)


def wait_for(processes: Sequence[psutil.Process], patience_s: float = 30) -> None:
    """A zombie counts as ended: another process's child is not ours to reap."""
    deadline = time.monotonic() + patience_s
    for process in processes:
        with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
            if process.ppid() == os.getpid():
                process.wait(max(0, deadline - time.monotonic()))
            while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.02)
