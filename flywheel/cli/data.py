"""`flywheel data`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from flywheel.cli.options import Folder, Json, Samples, Settings, configured, opened
from flywheel.cli.output import counted, print_json, printable, showing_progress

app = typer.Typer(help="Bring training data in, and write it out.")


@app.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, or folders of them.")],
    images: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the screenshots are, if not beside the files.")
    ] = None,
    dialect: Annotated[str | None, typer.Option(metavar="NAME", help="That of ShareGPT's replies.")] = None,
    as_train: Annotated[
        bool, typer.Option("--as-train", help="Take files even if their names suggest a test split.")
    ] = False,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Read AndroidControl, AITZ, ShareGPT or an export of ours, as samples for SFT and step RL.

    Example: flywheel data import train.jsonl --images screenshots
    """
    from flywheel.learning.data import import_data

    with opened(workspace) as space, showing_progress() as progress:
        result = import_data(
            space, paths, images=images, dialect=dialect, as_train=as_train, progress=progress
        )
    if json:
        print_json(result)
        return
    already = f" {result.already_stored} were stored already." if result.already_stored else ""
    print(f"Imported {result.episodes} episodes, with {result.samples} samples.{already}")
    for skipped in result.skipped:
        print(printable(str(skipped)))


@app.command()
def export(
    out: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder.")],
    settings: Settings = None,
    format: Annotated[Literal["datasets", "sharegpt"], typer.Option()] = "datasets",
    samples: Samples = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Write the samples, with their images, in the dialect of model.dialect.

    Example: flywheel data export out model.dialect=qwen3-vl
    """
    from flywheel.learning.data import export_data

    with opened(workspace, create=False) as space, showing_progress() as progress:
        config = configured(space, settings)
        result = export_data(space, config, out, format=format, samples=samples, progress=progress)
    if json:
        print_json(result)
    else:
        print(f"Wrote {result.folder} in the dialect {result.dialect}: {counted(result.samples)}.")
