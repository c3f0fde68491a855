"""`flywheel anomalies export-labels` and `import-labels`."""

from pathlib import Path
from typing import Annotated

import typer

from flywheel.cli.options import Folder, Json, Scope, opened
from flywheel.cli.output import print_json, printable, showing_progress

_Sheet = Annotated[Path, typer.Argument(help="A .csv or .jsonl file.")]


def export_labels(
    file: _Sheet,
    scope: Scope = None,
    cause: Annotated[str | None, typer.Option(help="Only this cause.")] = None,
    people: Annotated[bool, typer.Option("--people", help="Only what people have labelled.")] = False,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Write the failures' verdicts, causes and corrections, and whose each is, to a sheet.

    Example: flywheel anomalies export-labels labels.csv my-run
    """
    from flywheel.labelling import label_sheets

    with opened(workspace, create=False) as space, showing_progress() as progress:
        rows = label_sheets.export_labels(space, file, scope, cause=cause, people=people, progress=progress)
    print_json({"file": file, "rows": rows}) if json else print(f"Wrote {rows:,} rows to {file}.")


def import_labels(
    file: _Sheet,
    reviewer: Annotated[
        str | None, typer.Option(help="For rows that name none. Else your login name.")
    ] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Store a sheet's new labels: all of them or, if a row is stale or bad, none.

    Example: flywheel anomalies import-labels labels.csv --reviewer ana
    """
    from flywheel.labelling import label_sheets

    with opened(workspace, create=False) as space, showing_progress() as progress:
        result = label_sheets.import_labels(space, file, reviewer=reviewer, progress=progress)
    print_json(result) if json else print(printable(str(result)))
