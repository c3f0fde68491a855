"""`flywheel jobs`."""

import shlex
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import typer

from device_farm.errors import InputError
from flywheel.cli.options import Folder, Json, opened
from flywheel.cli.output import print_json, print_table, printable

if TYPE_CHECKING:
    from flywheel.running.jobs import Job

app = typer.Typer(help="Run commands on the cluster, so that they outlive the terminal.")


@app.command(context_settings={"allow_interspersed_args": False})
def submit(
    context: typer.Context,
    command: Annotated[
        list[str], typer.Argument(metavar="COMMAND...", help="Any flywheel command, such as `run turns=5`.")
    ],
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Start a command as a job, in this folder and environment. Options after COMMAND are its own.

    Example: flywheel jobs submit run turns=5
    """
    from device_farm.yaml_files import suggest
    from flywheel.running.jobs import submit_job

    command = command[1:] if command[0] == "flywheel" and command[1:] else command
    root: Any = context.find_root().command
    if command[0] not in root.commands:
        raise InputError(f"{command[0]!r} is not a flywheel command; {suggest(command[0], [*root.commands])}")
    with opened(workspace) as space:
        job = submit_job(space, command)
    if json:
        print_json(job)
    else:
        print(f"Job {job.id} has started. Watch it with `flywheel jobs logs {job.id} --follow`.")


@app.command("list")
def list_(workspace: Folder = None, json: Json = False) -> None:
    """The workspace's jobs, running or ended.

    Example: flywheel jobs list --json
    """
    from flywheel.running.jobs import list_jobs

    with opened(workspace, create=False) as space:
        jobs = list_jobs(space)
    if json:
        print_json(jobs)
    elif jobs:
        print_table(
            ["job", "status", "submitted", "ended", "command"],
            [[j.id, _status(j), _local(j.submitted), _local(j.ended), shlex.join(j.command)] for j in jobs],
        )
    else:
        print("No job has been submitted; try `flywheel jobs submit run`.")


@app.command()
def logs(
    job: Annotated[int | None, typer.Argument(help="Its number. Else the newest.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the job ends.")] = False,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """What a job has printed. Ctrl-C leaves the job running.

    With --follow, the exit status is 1 unless the job succeeds.

    Example: flywheel jobs logs 3 --follow
    """
    from flywheel.running.jobs import find_job, job_log

    with opened(workspace, create=False) as space:
        number = find_job(space, job).id
        if json:
            log = "".join(job_log(space, number, follow=follow))
            print_json({"job": find_job(space, number), "log": log})
        else:
            for piece in job_log(space, number, follow=follow):
                print(printable(piece.expandtabs()), end="", flush=True)
        found = find_job(space, number)
    if not found.active:
        typer.echo(_sentence(found), err=True)
    raise typer.Exit(1 if follow and found.status != "succeeded" else 0)


@app.command()
def stop(
    job: Annotated[int, typer.Argument(help="Its number.")], workspace: Folder = None, json: Json = False
) -> None:
    """Stop a job as Ctrl-C would, and wait until its phones are torn down.

    Example: flywheel jobs stop 3
    """
    from flywheel.running.jobs import stop_job

    with opened(workspace, create=False) as space:
        stopped = stop_job(space, job)
    print_json(stopped) if json else print(_sentence(stopped))


def _status(job: "Job") -> str:
    return f"failed (exit {job.exit_status})" if job.status == "failed" and job.exit_status else job.status


def _sentence(job: "Job") -> str:
    return printable(f"Job {job.id}: {_status(job)}.{job.reason and f' {job.reason}.'}")


def _local(moment: str | None) -> str | None:
    return moment and f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"
