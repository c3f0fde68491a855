"""Asks a cluster's head which nodes it has, and explains quickly why it will not say."""

import re
import socket
from dataclasses import dataclass
from typing import Any

import psutil

from device_farm.errors import InputError
from device_farm.fleet.driver import as_member
from device_farm.fleet.state import token_file

PORT = 6379
_PATIENCE_S = 5


@dataclass(frozen=True)
class Peer:
    """A node of the cluster."""

    id: str
    hostname: str
    ip: str
    role: str
    """A `Role`, or empty for a node that `ray start` made."""
    cpus: int
    gpus: int
    metrics_port: int
    folder: str
    lends_phones: bool


def resolved(address: str) -> str:
    """HOST or HOST:PORT as IP:PORT."""
    written = re.fullmatch(r"([\w.-]+)(?::([0-9]{1,5}))?", address.strip())
    if not written or not 0 < (port := int(written[2] or PORT)) < 2**16:
        raise InputError(f"{address!r} is not a cluster's address; write HOST:PORT, as in 10.0.0.5:{PORT}")
    try:
        return f"{socket.gethostbyname(written[1])}:{port}"
    except (OSError, UnicodeError) as error:
        raise InputError(f"No machine is called {written[1]}; give the head's IP address") from error


def own_ips() -> list[str]:
    return [a.address for card in psutil.net_if_addrs().values() for a in card if a.family == socket.AF_INET]


def own_ip_towards(address: str) -> str:
    """This machine's address as the head sees it. Raises InputError if nothing answers there."""
    host, _, port = address.rpartition(":")
    try:
        with socket.create_connection((host, int(port)), _PATIENCE_S) as connection:
            return str(connection.getsockname()[0])
    except OSError as error:
        raise InputError(
            f"No cluster answers at {address} ({error.strerror or error}). "
            "Run `flywheel cluster start --listen IP` on the head, and check the firewall"
        ) from error


def control_client(address: str) -> Any:
    """Ray's client for the head's control store, once the token and the versions are known to fit."""
    own_ip_towards(address)
    with as_member():
        from ray._common.usage.usage_lib import get_cluster_metadata
        from ray._private.utils import check_version_info, compute_version_info
        from ray._raylet import GcsClient  # type: ignore[attr-defined]

        _knock(address)
        client = GcsClient(address=address)
        theirs: Any = get_cluster_metadata(client)
    try:
        check_version_info(theirs, "this machine")
    except RuntimeError as error:
        ray, python = compute_version_info()
        raise InputError(
            f"The cluster at {address} runs Ray {theirs['ray_version']} on Python {theirs['python_version']}"
            f", and this is Ray {ray} on Python {python}. Install the same versions here"
        ) from error
    return client


def _knock(address: str) -> None:
    """Ray's own client takes 40 s to give up, and logs over the message."""
    import grpc  # type: ignore[import-untyped]
    from ray._private.grpc_utils import init_grpc_channel
    from ray.core.generated import gcs_service_pb2, gcs_service_pb2_grpc

    with init_grpc_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        try:
            head = gcs_service_pb2_grpc.NodeInfoGcsServiceStub(channel)
            request = gcs_service_pb2.GetClusterIdRequest()  # type: ignore[attr-defined]
            head.GetClusterId(request, timeout=2 * _PATIENCE_S)
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.UNAUTHENTICATED:
                raise InputError(
                    f"The cluster at {address} refuses this token. "
                    f"Set RAY_AUTH_TOKEN to the head's, or unset it and copy the head's to {token_file()}"
                ) from error
            raise InputError(
                f"What listens at {address} does not answer as a cluster's head. "
                "Check the port, and that the RAY_USE_TLS settings are the same on both machines"
            ) from error


def peers(address: str) -> list[Peer]:
    """The living nodes, the head first."""
    nodes = control_client(address).get_all_node_info(timeout=30).values()
    return [
        Peer(
            id=node.node_id.hex(),
            hostname=node.node_manager_hostname,
            ip=node.node_manager_address,
            role=node.labels.get("flywheel-role", ""),
            cpus=int(node.resources_total.get("CPU", 0)),
            gpus=int(node.resources_total.get("GPU", 0)),
            metrics_port=node.metrics_export_port,
            folder=node.temp_dir,
            lends_phones=node.labels.get("flywheel-phones") == "yes",
        )
        for node in sorted(nodes, key=lambda node: (not node.is_head_node, node.start_time_ms))
        if node.state == node.ALIVE
    ]
