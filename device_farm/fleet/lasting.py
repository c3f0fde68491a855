"""Starts, describes and stops a cluster that outlasts the commands on it."""

import ipaddress
import logging
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

from device_farm.errors import DeviceError, InputError
from device_farm.fleet import ray_jobs
from device_farm.fleet.driver import connected, is_connected, phones_at_work
from device_farm.fleet.head import PORT, Peer, control_client, own_ip_towards, own_ips, peers, resolved
from device_farm.fleet.machine import has_users, machine_node, start_machine_node
from device_farm.fleet.node import LOOPBACK, TEARDOWN_S, Node, NodePlan, discard, wait_for

METRICS_PORT = 9464

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ClusterStatus:
    address: str
    here: Node | None
    """This machine's node, if it is in that cluster."""
    nodes: list[Peer]


def start_cluster(*, listen: str | None = None, port: int = PORT, metrics_port: int | None = None) -> Node:
    """Start a head in the background. Only with `listen`, an address of this machine, can others join."""
    ip = _own_address(listen) if listen else LOOPBACK
    if not machine_node():
        _require_free(ip, port, "--port")
    return start_machine_node(
        NodePlan("head", None, ip, port, _metrics_port(ip, metrics_port), dashboard=True)
    )


@contextmanager
def joined(address: str, *, phones: bool = True, metrics_port: int | None = None) -> Iterator[Node]:
    """Make this machine a node of the cluster for the block, or until this process dies."""
    address = resolved(address)
    control_client(address)
    ip = own_ip_towards(address)
    node = start_machine_node(
        NodePlan(
            "joined", address, ip, 0, _metrics_port(ip, metrics_port), owner=os.getpid(), lends_phones=phones
        )
    )
    try:
        yield node
    finally:
        if machine_node() == node:
            node.stop()
        discard(node.folder)


def cluster_status(address: str | None = None) -> ClusterStatus | None:
    """Of the cluster at `address`, else of this machine's. None if this machine has none."""
    node = machine_node()
    if address:
        address = resolved(address)
        return ClusterStatus(address, node if node and node.address == address else None, peers(address))
    return ClusterStatus(node.address, node, peers(node.address)) if node else None


def stop_cluster(*, force: bool = False) -> Node | None:
    """End this machine's node, after its jobs and their phones' teardowns. Gives the node, if there was one.

    Commands in terminals are not stopped, and while there are any the cluster stays up. With `force` it
    ends regardless, and waits for no phone of theirs.
    """
    if not (node := machine_node()):
        return None
    keeper = psutil.Process(node.keeper)
    if node.owner:
        owner = psutil.Process(node.owner)
        owner.terminate()
        wait_for([keeper, owner], patience_s=0 if force else 2 * TEARDOWN_S)
    else:
        try:
            _quieten(node, force)
        except (InputError, DeviceError):
            # A shared instance ends by itself with its last job, and then answers no more.
            if machine_node() == node and not force:
                raise
    with suppress(psutil.NoSuchProcess):
        keeper.terminate()
    wait_for([keeper])
    return node


def _quieten(node: Node, force: bool) -> None:
    if stopped := ray_jobs.stop_all(node):
        log.info("Stopped the jobs %s.", ", ".join(stopped))
    if force:
        return
    if has_users():
        raise InputError("A command in a terminal is using the cluster. Stop it with Ctrl-C, or add --force")
    if node.role == "shared":
        wait_for([psutil.Process(node.keeper)], patience_s=TEARDOWN_S + 30)
    elif not is_connected():
        with connected(node.address, node.folder):
            deadline = time.monotonic() + TEARDOWN_S
            if phones_at_work():
                log.info("Waiting up to %d s for the phones that are still leased.", TEARDOWN_S)
            while phones_at_work() and time.monotonic() < deadline:
                time.sleep(0.25)


def _own_address(listen: str) -> str:
    mine = own_ips()
    if listen in mine and (listen == LOOPBACK or not ipaddress.ip_address(listen).is_loopback):
        return listen
    raise InputError(
        f"--listen takes the IP address at which the others reach this machine, not {listen!r}; "
        f"it has {', '.join(mine)}"
    )


def _metrics_port(ip: str, port: int | None) -> int:
    if port is not None:
        _require_free(ip, port, "--metrics-port")
        return port
    try:
        _require_free(ip, METRICS_PORT, "--metrics-port")
    except InputError:
        return 0
    return METRICS_PORT


def _require_free(ip: str, port: int, option: str) -> None:
    try:
        with socket.socket() as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            # Beyond loopback, Ray takes its ports on every interface.
            probe.bind((ip if ip == LOOPBACK else "", port))
    except (OSError, OverflowError) as error:
        raise InputError(f"Port {port} cannot be used ({error}); choose another with {option}") from error
