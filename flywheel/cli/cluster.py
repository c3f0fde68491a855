"""`flywheel cluster`."""

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from flywheel.cli.options import Folder, Json, opened
from flywheel.cli.output import print_json, print_table

if TYPE_CHECKING:
    from device_farm.fleet.node import Node

app = typer.Typer(help="Share phones and jobs between machines.")

MetricsPort = Annotated[
    int | None,
    typer.Option(min=0, max=65535, help="For Prometheus. Else 9464, or a spare port if that is taken."),
]


@app.command()
def start(
    listen: Annotated[
        str | None,
        typer.Option(metavar="IP", help="Let other machines join at this address. Else only this one can."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 is any spare port.")] = 6379,
    metrics_port: MetricsPort = None,
    json: Json = False,
) -> None:
    """Start a cluster's head in the background. This user's commands on this machine then use it.

    Example: flywheel cluster start --listen 10.0.0.5
    """
    from device_farm.fleet.lasting import start_cluster
    from device_farm.fleet.node import LOOPBACK
    from device_farm.fleet.state import token_file

    node = start_cluster(listen=listen, port=port, metrics_port=metrics_port)
    file = None if os.environ.get("RAY_AUTH_TOKEN") else token_file()
    command = f"flywheel cluster join {node.address}"
    if json:
        print_json({**_fields(node), "token_file": file, "join": command})
        return
    _describe(node)
    print(f"  token      {file or '$RAY_AUTH_TOKEN'}")
    if node.address.startswith(f"{LOOPBACK}:"):
        print("Only this machine can reach it. For other machines, stop it and start it with --listen IP.")
    else:
        print(f"On each phone host, set RAY_AUTH_TOKEN to that token, and run\n  {command}")


@app.command()
def join(
    address: Annotated[str, typer.Argument(metavar="HEAD:PORT", help="As `cluster start` printed it.")],
    phones: Annotated[bool, typer.Option(help="Without, offer only this machine's cores and GPUs.")] = True,
    metrics_port: MetricsPort = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Lend this machine's phones to a cluster, until Ctrl-C.

    If the workspace has no phones, those that adb sees are registered first.

    Example: flywheel cluster join 10.0.0.5:6379
    """
    from flywheel.devices.join import join_cluster

    def report(node: "Node") -> None:
        print_json(_fields(node)) if json else _describe(node)
        sys.stdout.flush()

    def progress(work: str, done: int, total: int) -> None:
        print(f"{work}: {done}/{total}", file=sys.stderr)

    with opened(workspace, create=phones) as space:
        join_cluster(
            space, address, phones=phones, metrics_port=metrics_port, progress=progress, on_joined=report
        )


@app.command(hidden=True)
def lend(address: str, parent: int, workspace: Folder = None) -> None:
    """What `join` runs as its child."""
    from flywheel.devices.join import lend_for

    with opened(workspace) as space:
        lend_for(parent, space, address)


@app.command()
def status(
    address: Annotated[str | None, typer.Argument(metavar="[HEAD:PORT]", help="Else this machine's.")] = None,
    json: Json = False,
) -> None:
    """The cluster's machines. The exit status is 1 if no cluster is running.

    Example: flywheel cluster status --json
    """
    from device_farm.fleet.lasting import cluster_status

    found = cluster_status(address)
    if json:
        here = _fields(found.here) if found and found.here else {"address": found and found.address}
        print_json({"running": bool(found), **here, "nodes": found.nodes if found else []})
    elif found:
        _describe(found.here) if found.here else print(f"The cluster at {found.address}:")
        print_table(
            ["machine", "address", "role", "cores", "GPUs", "metrics port"],
            [[n.hostname, n.ip, n.role or None, n.cpus, n.gpus, n.metrics_port] for n in found.nodes],
        )
    else:
        print("No cluster is running on this machine; `flywheel cluster start` starts one.")
    raise typer.Exit(0 if found else 1)


@app.command()
def stop(
    force: Annotated[
        bool, typer.Option("--force", help="Even if commands in terminals are using it.")
    ] = False,
    json: Json = False,
) -> None:
    """Stop the jobs, wait for their phones' teardowns, and end this machine's node.

    Example: flywheel cluster stop --force
    """
    from device_farm.fleet.lasting import stop_cluster

    node = stop_cluster(force=force)
    if json:
        print_json({"stopped": node and node.address})
    elif node:
        print(f"{'Left' if node.role == 'joined' else 'Stopped'} the cluster at {node.address}.")
    else:
        print("No cluster is running on this machine.")


def _fields(node: "Node") -> dict[str, object]:
    return {
        "address": node.address,
        "role": node.role,
        "node_id": node.id,
        "metrics": node.metrics_url,
        "dashboard": node.dashboard_url,
        "logs": f"{node.folder}/session_latest/logs",
    }


def _describe(node: "Node") -> None:
    headline = {
        "head": "This machine is the head of the cluster at {}.",
        "joined": "This machine has joined the cluster at {}.",
        "shared": "This user's commands share an instance at {}, which ends with the last of them.",
    }
    print(headline[node.role].format(node.address))
    for name in ("metrics", "dashboard", "logs"):
        if value := _fields(node)[name]:
            print(f"  {name:<10} {value}")
