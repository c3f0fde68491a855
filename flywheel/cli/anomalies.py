"""`flywheel anomalies`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from device_farm.errors import InputError
from flywheel.cli.options import Folder, Json
from flywheel.cli.output import print_json, print_table, printable

app = typer.Typer(help="The causes of failure, and their detector.")


@app.command()
def classes(workspace: Folder = None, json: Json = False) -> None:
    """The 14 anomaly classes, the obstacles and the slips."""
    from anomaly_taxonomy.taxonomy import causes

    columns = ["name", "family", "state", "response"]
    rows = [[getattr(cause, column) for column in columns] for cause in causes().values()]
    print_json([dict(zip(columns, row, strict=True)) for row in rows]) if json else print_table(columns, rows)


@app.command()
def classify(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Android or iOS UI trees.")],
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Name the anomaly or obstacle on each screen.

    A file that cannot be read is named on standard error, and makes the exit status 2.
    """
    from anomaly_taxonomy.detect.files import classify_file

    results = []
    for file in files:
        try:
            finding = classify_file(Path(file))
        except InputError as error:
            print(printable(str(error)), file=sys.stderr)
        else:
            results.append(
                {
                    "file": file,
                    "cause": finding and finding.cause,
                    "evidence": finding.evidence if finding else "",
                }
            )
    if json:
        print_json(results)
    elif results:
        print_table(
            ["file", "cause", "evidence"],
            [(r["file"], r["cause"] or "normal", r["evidence"]) for r in results],
        )
    raise typer.Exit(0 if len(results) == len(files) else 2)
