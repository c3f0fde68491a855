"""The process that runs one Ray node, decides when it ends, and clears it away."""

import json
import os
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psutil
from ray._private.node import Node as RayNode
from ray._private.parameter import RayParams
from ray._private.utils import write_ray_address

from device_farm.fleet.driver import connect, phones_at_work
from device_farm.fleet.machine import has_users, retire_if_unused
from device_farm.fleet.node import LOOPBACK, TEARDOWN_S, Node, NodePlan, discard, kill_all, wait_for

_HEAD_CONFIG: dict[str, Any] = {
    # A killed node is given up after about 10 s; a silent one, which may only be busy, after about 30 s.
    "health_check_period_ms": 1000,
    "health_check_timeout_ms": 4000,
    "health_check_failure_threshold": 6,
    "enable_worker_prestart": False,
    "prestart_worker_first_driver": False,
}


class _NodeWithoutDashboard(RayNode):
    """Told to leave its dashboard out, Ray still starts the process, for usage statistics alone."""

    def start_api_server(self, **_: Any) -> None:
        pass


def main(plan: NodePlan, folder: Path, record: Path) -> None:
    told: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: told.append(number))
    try:
        ray_node = _start(plan, folder)
        node = _described(ray_node, plan, folder)
        draft = record.with_suffix(".partial")
        draft.write_text(json.dumps(asdict(node)))
        draft.replace(record)
        unwanted = _unused(node) if plan.role == "shared" else lambda: plan.owner not in (None, os.getppid())
        while not told and not unwanted():
            if dead := {name for name, _ in ray_node.dead_processes()} & {"raylet", "gcs_server"}:
                # The logs stay until the next node starts.
                sys.exit(f"Ray's {' and '.join(dead)} ended")
            time.sleep(0.1)
        record.unlink(missing_ok=True)
        processes = psutil.Process().children(recursive=True)
        if plan.head:
            # The head then knows at once that this node has left.
            [raylet] = ray_node.all_processes["raylet"]
            raylet.process.terminate()
            wait_for([psutil.Process(raylet.process.pid)], patience_s=5)
        kill_all(processes)
    finally:
        kill_all(psutil.Process().children(recursive=True))
    discard(str(folder))
    # Ray's exit hooks would wait for the processes that have just ended.
    os._exit(0)


def _start(plan: NodePlan, folder: Path) -> RayNode:
    """As `ray start` does, less the autoscaler and the log forwarder, which nothing here uses."""
    params = RayParams(
        gcs_address=plan.head,
        gcs_server_port=plan.port,
        node_ip_address=plan.ip,
        metrics_export_port=plan.metrics_port,
        dashboard_agent_listen_port=0,
        include_dashboard=plan.dashboard,
        dashboard_host=LOOPBACK,
        dashboard_port=None,
        include_log_monitor=False,  # type: ignore[arg-type]
        no_monitor=True,
        object_store_memory=2**28 if plan.role == "private" else 2**30,
        labels={"flywheel-role": plan.role, "flywheel-phones": "yes" if plan.lends_phones else "no"},
        temp_dir=str(folder),
        _system_config=None if plan.head else dict(_HEAD_CONFIG),
    )
    kind = RayNode if plan.dashboard else _NodeWithoutDashboard
    ray_node = kind(params, head=not plan.head, shutdown_at_exit=False, spawn_reaper=True)
    # A job's supervisor looks here for its cluster, and would otherwise take any on the machine.
    write_ray_address(ray_node.gcs_address, str(folder))
    return ray_node


def _described(ray_node: RayNode, plan: NodePlan, folder: Path) -> Node:
    return Node(
        role=plan.role,
        id=ray_node.node_id,
        address=ray_node.gcs_address,
        metrics_url=f"http://{plan.ip}:{ray_node.metrics_export_port}/metrics",
        agent_url=f"http://{plan.ip}:{ray_node.dashboard_agent_listen_port}",
        dashboard_url=f"http://{ray_node.webui_url}" if plan.dashboard else None,
        folder=str(folder),
        keeper=os.getpid(),
        owner=plan.owner,
    )


def _unused(node: Node) -> Callable[[], bool]:
    """A test of whether the shared instance may end: its users have gone, and their phones are torn down."""
    last_used = time.monotonic()

    def unused() -> bool:
        nonlocal last_used
        if has_users():
            last_used = time.monotonic()
            return False
        connect(node.address, node.folder)
        if time.monotonic() - last_used < TEARDOWN_S and phones_at_work():
            return False
        return retire_if_unused()

    return unused


if __name__ == "__main__":
    main(NodePlan(**json.loads(sys.argv[1])), Path(sys.argv[2]), Path(sys.argv[3]))
