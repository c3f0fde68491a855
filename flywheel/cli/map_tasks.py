"""`flywheel map tasks`."""

from pathlib import Path
from typing import Annotated

import typer

from flywheel.cli.options import Folder, Json, opened
from flywheel.cli.output import print_json, printable


def tasks(
    app: Annotated[str, typer.Argument(help="An app's name or package, or a map's file.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Else in the workspace's maps/tasks.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that has been edited.")] = False,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Write tasks from an app's map: reach a page, set a switch, read a value.

    Example: flywheel map tasks Settings
    """
    from flywheel.maps.tasks.files import write_map_tasks

    with opened(workspace, create=False) as space:
        written = write_map_tasks(space, app, out=out, force=force)
    if json:
        print_json(written)
        return
    for one in written:
        kinds = ", ".join(f"{count} {kind}" for kind, count in one.instances.items())
        print(printable(f"Wrote {one.file}: {one.templates} templates; instances: {kinds}."))
    print("Next: `flywheel tasks check FILE`, which flips each switch that it tries and puts it back.")
