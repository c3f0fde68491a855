"""The one node that this user's commands on this machine share, and who is using it.

Its keeper holds `keeper.lock` for life, so a record left by a crash or a reboot is never believed. Each
user holds `users.lock`, shared. Arriving, counting users and retiring the node happen behind `gate.lock`.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from device_farm.errors import InputError
from device_farm.fleet.locks import in_use, locked, locked_for_child, owned
from device_farm.fleet.node import Node, NodePlan, discard, launch, wait_for
from device_farm.fleet.state import state_folder, token

log = logging.getLogger(__name__)

_TAKEN = {
    "shared": "Commands or jobs on this machine are sharing an instance of their own at {}; let them end",
    "head": "This machine is already the head of a cluster, at {}; `flywheel cluster stop` ends it",
    "joined": "This machine has already joined the cluster at {}; `flywheel cluster stop` leaves it",
}


def machine_node() -> Node | None:
    return Node.read(_record()) if owned(_lock("keeper")) else None


def start_machine_node(plan: NodePlan) -> Node:
    with locked(_lock("gate")):
        if node := _settled():
            raise InputError(_TAKEN[node.role].format(node.address))
        return _start(plan)


@contextmanager
def using_machine_node(*, start: bool) -> Iterator[Node | None]:
    """Keep the machine's node up for the block. With `start`, a shared instance is started if need be."""
    node = None
    try:
        with ExitStack() as stack:
            with locked(_lock("gate")):
                stack.enter_context(as_user())
                node = _settled() or (_start(NodePlan("shared")) if start else None)
            yield node
    finally:
        if node and node.role == "shared":
            _see_off(node)


def as_user() -> AbstractContextManager[None]:
    """Keep a node up that another user is keeping up at this moment."""
    return locked(_lock("users"), shared=True)


def has_users() -> bool:
    with locked(_lock("gate")):
        return in_use(_lock("users"))


def retire_if_unused() -> bool:
    """Withdraw the node's record. Whoever arrives next waits for its keeper to end, and starts another."""
    with locked(_lock("gate")):
        if unused := not in_use(_lock("users")):
            _record().unlink(missing_ok=True)
        return unused


def _settled() -> Node | None:
    """A keeper with no record is starting or ending: wait to see which."""
    while owned(_lock("keeper")):
        if node := Node.read(_record()):
            return node
        time.sleep(0.05)
    return None


def _start(plan: NodePlan) -> Node:
    token(save=plan.head is None)
    if stale := Node.read(_record()):
        discard(stale.folder)
    _record().unlink(missing_ok=True)
    with locked_for_child(_lock("keeper")) as lock:
        return launch(plan, _record(), [lock])


def _see_off(node: Node) -> None:
    """The last to leave waits until the instance is gone, unless someone else arrives."""
    with suppress(psutil.NoSuchProcess):
        keeper = psutil.Process(node.keeper)
        say_at = time.monotonic() + 10
        while machine_node() == node:
            if has_users():
                return
            if time.monotonic() > say_at:
                log.info("Waiting for the phones' teardowns. They go on if you press Ctrl-C.")
                say_at = float("inf")
            time.sleep(0.1)
        wait_for([keeper])


def _record() -> Path:
    return state_folder() / "node.json"


def _lock(name: str) -> Path:
    return state_folder() / f"{name}.lock"
