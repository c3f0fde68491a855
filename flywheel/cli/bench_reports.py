"""`flywheel bench report` and `flywheel bench compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.markup import escape

from flywheel.cli.options import Folder, Json
from flywheel.cli.output import print_json, print_table, printable, showing_progress

if TYPE_CHECKING:
    from flywheel.bench.reports.tables import Table

Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[FILE|BENCHMARK]...",
        help="phoneshell results files, or benchmarks of the workspace. Else the workspace's benchmark.",
    ),
]
Rounds = Annotated[
    list[int] | None, typer.Option("--round", metavar="N", help="Only this round; repeatable.")
]
Models = Annotated[
    list[str] | None, typer.Option("--model", metavar="NAME", help="Only this one; repeatable.")
]
Bench = Annotated[str | None, typer.Option(metavar="NAME", help="A benchmark of the workspace.")]
Csv = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a table for a spreadsheet.")]


def report(
    sources: Sources = None,
    bench: Bench = None,
    rounds: Rounds = None,
    models: Models = None,
    virtual: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Results from virtual phones; repeatable.")
    ] = None,
    physical: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Results from physical phones; repeatable.")
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The model to count gains from. Else the weakest on virtual phones."
        ),
    ] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page with charts.")] = None,
    csv: Csv = None,
    results: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the trials as phoneshell's results.json.")
    ] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Success, behaviour, cost and ability: by model, axis, cause and round.

    Example: flywheel bench report --html report.html
    """
    from flywheel.bench.reports import files, tables
    from flywheel.bench.reports.report import make_report
    from flywheel.bench.reports.results_file import results_json
    from flywheel.bench.reports.sources import chosen, read_trials

    sources = [*(sources or ()), *filter(None, [bench])]
    files.require_apart([html, csv, results], [*sources, *(virtual or ()), *(physical or ())])
    with showing_progress() as progress:
        title, trials = read_trials(sources, folder=workspace, virtual=virtual or (), physical=physical or ())
        made = make_report(
            trials, title=title, rounds=rounds or (), models=models or (), base=base, progress=progress
        )
    if html:
        files.save(html, files.report_html(made))
    if csv:
        files.save(csv, files.report_csv(made))
    if results:
        files.save(results, results_json(chosen(trials, rounds or (), models or ())))
    print_json(made) if json else _print(made.warnings, tables.of_report(made))


def compare(
    sources: Sources = None,
    bench: Bench = None,
    rounds: Rounds = None,
    models: Models = None,
    csv: Csv = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Which models can be told apart, and how many tasks it would take for the rest.

    Example: flywheel bench compare --round 3
    """
    from flywheel.bench import compare as comparing
    from flywheel.bench.reports import files, tables
    from flywheel.bench.reports.sources import chosen, read_trials, split_by_phone

    sources = [*(sources or ()), *filter(None, [bench])]
    files.require_apart([csv], sources)
    _, trials = read_trials(sources, folder=workspace)
    made = comparing.compare(split_by_phone(chosen(trials, rounds or (), models or ())))
    if csv:
        files.save(csv, files.pairs_csv(made.pairs))
    print_json(made) if json else _print(made.warnings, tables.of_comparison(made))


def _print(warnings: list[str], tables: list["Table"]) -> None:
    for table in tables:
        print(printable(table.title))
        if table.rows:
            print_table([escape(printable(name)) for name in table.header], table.rows)
        print(printable("\n".join([*table.notes, ""])))
    for warning in warnings:
        print(printable(f"Warning: {warning}"))
