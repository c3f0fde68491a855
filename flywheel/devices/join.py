"""Makes this machine a phone host of a cluster."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from device_farm.errors import DeviceError, InputError
from device_farm.fleet import ray_jobs
from device_farm.fleet.head import own_ip_towards
from device_farm.fleet.lasting import joined
from device_farm.fleet.machine import machine_node
from device_farm.fleet.node import TEARDOWN_S, Node
from flywheel.progress import Progress, silent
from flywheel.workspace import Workspace

_log = logging.getLogger(__name__)

_SILENCE_S = 20
"""A head that has not answered for this long has gone, or has given this node up."""


def join_cluster(
    workspace: Workspace,
    address: str,
    *,
    phones: bool = True,
    metrics_port: int | None = None,
    progress: Progress = silent,
    on_joined: Callable[[Node], None] = lambda node: None,
) -> None:
    """Be a node of the cluster, and lend it the workspace's phones, until KeyboardInterrupt.

    A workspace with no phones gets those that adb lists. With `phones=False` the machine offers only its
    cores and GPUs. Raises DeviceError if the head goes away.
    """
    with joined(address, phones=phones, metrics_port=metrics_port) as node:
        if phones and not workspace.devices.all():
            _register(workspace, progress)
        lender = _start_lending(workspace, node) if phones else None
        try:
            on_joined(node)
            _watch(node, lender)
        except KeyboardInterrupt:
            _log.info("Leaving the cluster, once this machine's jobs and phones have finished up.")
            with suppress(InputError, DeviceError):
                ray_jobs.stop_all(node)
            if lender:
                lender.terminate()
                with suppress(subprocess.TimeoutExpired):
                    lender.wait(TEARDOWN_S)
        finally:
            if lender:
                lender.kill()
                lender.wait()


def lend_for(parent: int, workspace: Workspace, address: str) -> None:
    """The child's side of `join_cluster`: lend until SIGTERM, and never outlive the parent."""
    from flywheel.devices.phones import lend

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    with suppress(KeyboardInterrupt):
        lend(workspace, address)


def _register(workspace: Workspace, progress: Progress) -> None:
    from flywheel.devices.register import add_devices

    try:
        outcomes = add_devices(workspace, attached=True, progress=progress)
    except InputError as error:
        raise InputError(f"{error}\nA machine with no phones joins with --no-phones.") from error
    for outcome in outcomes:
        if outcome.message:
            _log.warning("%s", outcome.message)
    if not workspace.devices.all():
        raise InputError("No phone could be registered, so this machine has left the cluster")


def _start_lending(workspace: Workspace, node: Node) -> subprocess.Popen[bytes]:
    """In a child, because Ray ends a program that has lost its cluster on the spot, with no cleanup."""
    lend = ["cluster", "lend", node.address, str(os.getpid()), "--workspace", str(workspace.folder)]
    return subprocess.Popen(
        [sys.executable, "-Pm", "flywheel", *lend], stdin=subprocess.DEVNULL, stdout=2, start_new_session=True
    )


def _watch(node: Node, lender: subprocess.Popen[bytes] | None) -> None:
    heard = time.monotonic()
    again = "so this machine has left the cluster. Join again"
    while True:
        time.sleep(1)
        try:
            own_ip_towards(node.address)
        except InputError as error:
            # A refusal comes from a machine that is up and has no head on it.
            if isinstance(error.__cause__, ConnectionRefusedError) or time.monotonic() - heard > _SILENCE_S:
                raise DeviceError(
                    f"The head at {node.address} has gone away, {again} once it is back"
                ) from None
            continue
        heard = time.monotonic()
        if machine_node() != node:
            raise DeviceError(f"This machine's Ray node has ended, {again}")
        if lender and lender.poll() is not None:
            raise DeviceError(f"The phones are no longer lent, {again}")
