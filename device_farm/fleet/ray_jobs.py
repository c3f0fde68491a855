"""Ray Jobs on this machine's node.

The requests go to the node's own agent, to which Ray's dashboard would only pass them on. That needs no
dashboard, and works on a machine from which the head's loopback is out of reach.
"""

import asyncio
import json
import shlex
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException
from typing import Any

from device_farm.errors import DeviceError
from device_farm.fleet.head import control_client
from device_farm.fleet.node import TEARDOWN_S, Node
from device_farm.fleet.state import token

_PATIENCE_S = 90


def submit(node: Node, name: str, command: Sequence[str]) -> None:
    request = {
        "submission_id": name,
        # Ray hands this to a shell, which must not stay between it and the command.
        "entrypoint": f"exec {shlex.join(command)}",
        "entrypoint_label_selector": {"ray.io/node-id": node.id},
    }
    _post(node, "", request)


def stop(node: Node, name: str) -> None:
    """Ray sends SIGTERM to each of the job's processes, and kills those that outlast TEARDOWN_S."""
    _post(node, f"{name}/stop", {})


def ending(node: Node, name: str) -> str | None:
    """What Ray says of a job that has ended; None while it has not."""
    job = _read(node, lambda records: records.get_info(name))
    return (job.message or str(job.status)) if job and job.status.is_terminal() else None


def stop_all(node: Node) -> list[str]:
    """Stop the jobs that would end with this node, and wait for them. Gives their names."""
    names = _running(node)
    for name in names:
        stop(node, name)
    deadline = time.monotonic() + TEARDOWN_S + 10
    while set(names) & set(_running(node)) and time.monotonic() < deadline:
        time.sleep(0.25)
    return names


def _running(node: Node) -> list[str]:
    jobs = _read(node, lambda records: records.get_all_jobs())
    return [
        name
        for name, job in jobs.items()
        if not job.status.is_terminal() and (node.role != "joined" or job.driver_node_id == node.id)
    ]


def _read(node: Node, question: Callable[[Any], Any]) -> Any:
    """Ray's records answer only coroutines, and the caller's thread may have a loop, as a notebook's does."""
    from ray.dashboard.modules.job.common import JobInfoStorageClient

    records = JobInfoStorageClient(control_client(node.address))
    with ThreadPoolExecutor(1) as aside:
        return aside.submit(asyncio.run, question(records)).result()


def _post(node: Node, path: str, request: object) -> None:
    headers = {"Authorization": f"Bearer {token()}", "Content-Type": "application/json"}
    connection = HTTPConnection(node.agent_url.removeprefix("http://"), timeout=_PATIENCE_S)
    try:
        connection.request("POST", f"/api/job_agent/jobs/{path}", json.dumps(request), headers)
        reply = connection.getresponse()
        said = reply.read().decode(errors="replace").strip().rpartition("\n")[2]
    except (OSError, HTTPException) as error:
        raise DeviceError(f"Ray Jobs does not answer ({error}); its logs are in {node.folder}") from error
    finally:
        connection.close()
    if reply.status != 200:
        raise DeviceError(f"Ray Jobs refuses the request ({said}); its logs are in {node.folder}")
