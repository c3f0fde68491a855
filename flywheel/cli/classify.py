"""`flywheel anomalies classes`, `classify` and `label-screen`."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from device_farm.errors import InputError
from flywheel.cli.options import Folder, Json, opened
from flywheel.cli.output import print_json, print_table, printable, showing_progress

if TYPE_CHECKING:
    from anomaly_taxonomy.detect.screen import Finding


def classes(workspace: Folder = None, json: Json = False) -> None:
    """The 14 anomaly classes, the obstacles and the slips.

    Example: flywheel anomalies classes --json
    """
    from anomaly_taxonomy.taxonomy import causes

    columns = ["name", "family", "state", "response"]
    rows = [[getattr(cause, column) for column in columns] for cause in causes().values()]
    print_json([dict(zip(columns, row, strict=True)) for row in rows]) if json else print_table(columns, rows)


def classify(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="Android trees, iOS trees or screenshots.")
    ],
    model: Annotated[bool, typer.Option(help="Show doubtful screens to the config's `judge`.")] = True,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Name the anomaly or obstacle on each screen.

    A file that cannot be read is named on standard error, and makes the exit status 2.

    Example: flywheel anomalies classify window_dump.xml screenshot.png
    """
    from flywheel.collecting.detection import classify_screens
    from flywheel.workspace import CONFIG_FILE

    with opened(workspace, create=False) as space, showing_progress() as progress:
        judge = space.config().judge if model and (space.folder / CONFIG_FILE).exists() else None
        found = classify_screens(space, files, judge=judge, progress=progress)
    results = []
    for file, finding in zip(files, found, strict=True):
        if isinstance(finding, Exception):
            print(printable(str(finding)), file=sys.stderr)
        else:
            results.append(_result(file, finding))
    if json:
        print_json(results)
    elif results:
        print_table(["file", "cause", "confidence", "source", "evidence"], map(_row, results))
    raise typer.Exit(0 if len(results) == len(files) else 2)


def _result(file: str, finding: "Finding | None") -> dict[str, Any]:
    return {
        "file": file,
        "cause": finding and finding.cause,
        "evidence": finding.evidence if finding else "",
        "confidence": finding and finding.confidence,
        "doubtful": bool(finding and finding.doubtful),
        "source": finding and finding.source,
    }


def _row(result: dict[str, Any]) -> list[object]:
    confidence = f"{result['confidence']}, doubtful" if result["doubtful"] else result["confidence"]
    return [result["file"], result["cause"] or "normal", confidence, result["source"], result["evidence"]]


def label_screen(
    file: Annotated[str, typer.Argument(metavar="FILE", help="An Android tree, iOS tree or screenshot.")],
    cause: Annotated[str | None, typer.Argument(help="An anomaly class, an obstacle or `normal`.")] = None,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take the file's label back.")] = False,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Else your login name.")] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Say what a saved screen shows. From then on, screens like it get that cause.

    Example: flywheel anomalies label-screen wall.xml LOGIN_REQUIRED
    """
    from flywheel.collecting import detection

    if withdraw == (cause is not None):
        raise InputError("Give either a cause (or `normal`), or --withdraw")
    with opened(workspace) as space:
        detection.label_screen(space, file, cause, reviewer=by)
    print_json({"file": file, "label": cause}) if json else print(
        printable(f"{file}: {cause or 'withdrawn'}")
    )
