"""`flywheel tasks`."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from flywheel.cli.options import Folder, Json, opened
from flywheel.cli.output import print_json, print_table, printable, showing_progress

if TYPE_CHECKING:
    from flywheel.config import Config
    from flywheel.workspace import Workspace

app = typer.Typer(help="List task templates, and try them on a phone.")

Files = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[FILE]...", help="Task files, folders, `builtin` or apps=APP; else the config's."
    ),
]


@app.command("list")
def list_(files: Files = None, workspace: Folder = None, json: Json = False) -> None:
    """Each template, with its instances and its place on the benchmark's axes.

    Example: flywheel tasks list builtin
    """
    from flywheel.collecting.task_checks import list_tasks

    with opened(workspace, create=False) as space:
        templates = list_tasks(space, _config(space, files))
    if json:
        print_json(templates)
        return
    print_table(
        ["template", "instances", "train/validation/\nheld out/benchmark", "axes", "trained"],
        [
            (
                t.id,
                t.instances,
                t.splits and "/".join(map(str, t.splits.values())),
                f"{t.scenario} {t.complexity} {t.interaction}",
                "yes" if t.trained else "no",
            )
            for t in templates
        ],
    )
    print(f"{len(templates)} templates, {sum(t.instances for t in templates):,} instances.")


@app.command()
def check(
    files: Files = None,
    instances: Annotated[int, typer.Option(min=1, help="How many of each template.")] = 2,
    device: Annotated[
        str | None, typer.Option(help="A registered phone, or `virtual`; else the first of each platform.")
    ] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Show on a phone that each solution passes and that doing nothing fails. If not, exit with 1.

    Example: flywheel tasks check my-tasks.yaml --device R5CT20ABCDE
    """
    from flywheel.collecting.task_checks import check_tasks

    with opened(workspace, create=False) as space, showing_progress() as progress:
        checks = check_tasks(
            space, _config(space, files), instances=instances, device=device, progress=progress
        )
    wrong = [check for check in checks if check.problem]
    if json:
        print_json(checks)
    else:
        # One row for a template on a phone: its first instance with a problem, or else any.
        shown = {(check.template, check.device): check for check in [*checks, *reversed(wrong)]}.values()
        words = {True: "passes", False: "FAILS", None: "-"}
        print_table(
            ["template", "device", "solution", "doing nothing", "problem"],
            [
                (
                    c.template,
                    c.device,
                    words[c.solution_passes],
                    {True: "fails", False: "DOES NOT FAIL", None: "not judged"}[c.doing_nothing_fails],
                    c.problem and f"{c.instruction}: {c.problem}",
                )
                for c in shown
            ],
        )
        templates = len({check.template for check in checks})
        print(f"{len(checks) - len(wrong)} of {len(checks)} tasks are sound, from {templates} templates.")
    raise typer.Exit(1 if wrong else 0)


def _config(workspace: "Workspace", files: list[str] | None) -> "Config":
    from flywheel.maps.tasks.apps import with_files

    apps = [word for word in files or () if word.startswith("apps=")]
    config = workspace.config(None, apps)
    if files := [word for word in files or () if word not in apps]:
        config = with_files(config, files).model_copy(update={"apps": config.apps if apps else ()})
    print_notes(config.tasks.files)
    return config


def print_notes(files: Sequence[str]) -> None:
    from device_farm.tasks.files import load_templates

    for template in load_templates(files):
        for note in template.spec.notes:
            print(printable(f"{template.id}: {note}"), file=sys.stderr)
