"""Chooses the Ray cluster that a command works on, and connects to it."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from device_farm.fleet.driver import connected, is_connected
from device_farm.fleet.head import control_client, own_ip_towards, own_ips, peers, resolved
from device_farm.fleet.local_ray import local_ray
from device_farm.fleet.machine import machine_node, using_machine_node
from device_farm.fleet.node import own_node


@contextmanager
def on_cluster(address: str | None = None, *, shared: bool) -> Iterator[None]:
    """Connect to Ray for the block, unless the program has done so already.

    The cluster is the one at `address`; else the one in which this process is a job; else the one that
    `flywheel cluster start` or `join` runs on this machine. With none of those it is an instance on
    loopback: this process's own, or with `shared` the one that this user's commands have in common, which
    starts with the first of them and ends with the last.
    """
    if is_connected():
        yield
        return
    given = address or _jobs_cluster()
    wanted = resolved(given) if given else None
    with ExitStack() as stack:
        node = None
        if _machines_will_do(wanted, shared):
            node = stack.enter_context(using_machine_node(start=shared and not wanted))
        if node and wanted in (None, node.address):
            control_client(node.address)
            stack.enter_context(connected(node.address, node.folder))
        elif wanted:
            stack.enter_context(connected(wanted, _way_in(wanted, stack)))
        else:
            stack.enter_context(local_ray())
        yield


def running_cluster() -> str | None:
    """The address of the cluster that a command here would share, if it is up. It imports no Ray."""
    return _jobs_cluster() or (node.address if (node := machine_node()) else None)


def hosts_have_joined(address: str | None = None) -> bool:
    """Whether a machine lends phones to that cluster, or to this machine's."""
    address = resolved(address) if address else running_cluster()
    return address is not None and any(peer.lends_phones for peer in peers(address))


def _jobs_cluster() -> str | None:
    return os.environ.get("RAY_ADDRESS") if "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ else None


def _machines_will_do(wanted: str | None, shared: bool) -> bool:
    node = machine_node()
    if wanted:
        return node is not None and node.address == wanted
    return shared or (node is not None and node.role != "shared")


def _way_in(address: str, stack: ExitStack) -> str:
    """The folder of a node on this machine, since Ray admits a program through no other."""
    for peer in peers(address):
        # Another command's guest would leave when that command ends.
        if peer.ip in own_ips() and peer.role != "guest" and Path(peer.folder).exists():
            return peer.folder
    return stack.enter_context(own_node("guest", address, own_ip_towards(address))).folder
