"""`flywheel bench`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from flywheel.cli import bench_reports
from flywheel.cli.options import Folder, Json, Settings, configured, opened, within_budget
from flywheel.cli.output import counted, percent, print_json, print_table, printable, showing_progress
from flywheel.cli.tasks import print_notes

if TYPE_CHECKING:
    from flywheel.bench.summaries import RoundSummary

app = typer.Typer(help="Run benchmark rounds, make harder ones, and compare models.")

Bench = Annotated[
    str | None, typer.Option(metavar="NAME", help="A benchmark or a run. Else the only one, else `main`.")
]
Number = Annotated[int | None, typer.Option("--round", min=1, help="Else the newest.")]


@app.command()
def run(
    settings: Settings = None,
    model: Annotated[
        str | None, typer.Option(help="A checkpoint, a run or a hub name. Else the config's model or server.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="What reports call the model.")] = None,
    bench: Bench = None,
    number: Number = None,
    fixed: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Take these task files as a fixed suite.")
    ] = None,
    each: Annotated[
        int | None, typer.Option(min=1, help="With --fixed: the most tasks of a template.")
    ] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Have a model sit a round. If it is stopped, the same command carries on.

    Example: flywheel bench run --model my-run tasks.files=my-tasks.yaml

    Example: flywheel bench run server.url=http://localhost:8000/v1
    """
    from flywheel.bench.commands import run_bench

    if fixed:
        print_notes(fixed)
    with within_budget(json), opened(workspace) as space, showing_progress() as progress:
        result = run_bench(
            space,
            configured(space, settings),
            model=model,
            name=name,
            bench=bench,
            round=number,
            fixed=fixed or (),
            each=each,
            progress=progress,
        )
    if json:
        print_json(result)
        return
    success = result.success
    score = f"{success.value:.0%} ({success.low:.0%} to {success.high:.0%})" if success else "none was scored"
    print(printable(f"{result.model} on round {result.round} of {result.bench}: success {score}."))
    print(f"{result.trials} trials of {result.tasks} tasks, {result.played} of them played now.")
    if result.unscored or result.spoiled:
        print(
            f"Not scored: {counted(result.unscored)}. Spoiled attempts that were run again: {result.spoiled}."
        )
        print(f"See them with `flywheel episodes list {result.scope}`. The same command retries what it may.")
    if "undetermined" in result.unscored:
        print("The undetermined wait for a person, or for `flywheel anomalies assess judge.url=URL`.")
    print(f"Next: `flywheel bench report --bench {result.bench}`, or `bench evolve` for a harder round.")


@app.command()
def evolve(
    settings: Settings = None,
    bench: Bench = None,
    best: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Aim at this one. Else the ablest that sat the round.")
    ] = None,
    solver: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="It tries tasks that have no solution, if no teacher does."),
    ] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Make the next round: retire what is mastered, and fill it with harder tasks.

    Example: flywheel bench evolve --bench main
    """
    from flywheel.bench.commands import evolve_bench

    with within_budget(json), opened(workspace) as space, showing_progress() as progress:
        config = configured(space, settings)
        made = evolve_bench(space, config, bench=bench, best=best, solver=solver, progress=progress)
    if json:
        print_json(made)
        return
    _print_round(made)
    if made.round > 1 and not made.retired:
        print("No task has retired: by default, that takes 4 passes in 4 trials.")
    print(f"Next: `flywheel bench run --bench {made.bench} --model MODEL`.")


@app.command("list")
def list_(workspace: Folder = None, json: Json = False) -> None:
    """Every benchmark's rounds.

    Example: flywheel bench list --json
    """
    from flywheel.bench.exchange import SHORT_HASH
    from flywheel.bench.summaries import list_rounds

    with opened(workspace, create=False) as space:
        rounds = list_rounds(space)
    if json:
        print_json(rounds)
    elif not rounds:
        print("No benchmark yet. `flywheel bench run` and `flywheel run` make one.")
    else:
        print_table(
            ["benchmark", "round", "hash", "kind", "tasks", "retired", "sat by"],
            [
                (r.bench, r.round, r.hash[:SHORT_HASH], r.kind, r.tasks, r.retired, ", ".join(r.models))
                for r in rounds
            ],
        )


@app.command()
def show(
    bench: Bench = None,
    number: Number = None,
    file: Annotated[Path | None, typer.Option(help="An exported round, in place of the workspace's.")] = None,
    commands: Annotated[
        bool, typer.Option("--commands", help="What it runs on the phones and their hosts.")
    ] = False,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """A round's quotas and tasks.

    Example: flywheel bench show --round 3
    """
    from dataclasses import asdict

    from flywheel.bench.axes import cell_of
    from flywheel.bench.exchange import powers_of, read_round
    from flywheel.bench.summaries import get_round, summary_of
    from flywheel.bench.wanting import wanting

    with opened(workspace, create=False) as space:
        round_ = read_round(file) if file else get_round(space, bench=bench, round=number)
        summary = summary_of(space, round_)
    powers = powers_of(round_)
    entries = [
        {"id": e.id, **cell_of(e.task)._asdict(), "anchor": e.anchor}
        | {"hardenings": e.task.hardenings, "instruction": e.task.instruction}
        for e in round_.entries
    ]
    if json:
        print_json(asdict(summary) | {"entries": entries} | (asdict(powers) if commands else {}))
        return
    _print_round(summary)
    if short := wanting(round_):
        print(printable(short))
    if commands:
        print(printable("\n".join([f"\nIts tasks may: {', '.join(powers.allows) or '-'}", *powers.commands])))
        for name, text in powers.python.items():
            print(printable(f"\n# {name}\n{text}"))
    else:
        print_table(
            ["task", "cell", "made harder by", "instruction"],
            [
                (
                    e.id + " (anchor)" * e.anchor,
                    "/".join(cell_of(e.task)),
                    ", ".join(e.task.hardenings),
                    e.task.instruction,
                )
                for e in round_.entries
            ],
        )


@app.command()
def export(
    file: Path, bench: Bench = None, number: Number = None, workspace: Folder = None, json: Json = False
) -> None:
    """Write a round as one file, which runs elsewhere without the task files.

    Example: flywheel bench export round-3.json --round 3
    """
    from flywheel.bench.exchange import SHORT_HASH, export_round

    with opened(workspace, create=False) as space:
        hash_ = export_round(space, file, bench=bench, round=number)
    if json:
        print_json({"file": file, "hash": hash_})
    else:
        print(f"Wrote {file}. Elsewhere: `flywheel bench import {file.name} --trust {hash_[:SHORT_HASH]}`.")


@app.command("import")
def import_(
    file: Path,
    trust: Annotated[str, typer.Option(metavar="HASH", help="Its hash, as its maker gave it.")] = "",
    bench: Annotated[str | None, typer.Option(metavar="NAME", help="Else the name that it had.")] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Take in an exported round. Its commands will run on your phones, and its Python on their hosts.

    Example: flywheel bench import round-3.json --trust 9c1e5f0a7b3d2e48
    """
    from flywheel.bench.exchange import import_round
    from flywheel.bench.summaries import summary_of

    with opened(workspace) as space:
        summary = summary_of(space, import_round(space, file, trust=trust, bench=bench))
    print_json(summary) if json else _print_round(summary)


app.command()(bench_reports.report)
app.command()(bench_reports.compare)


def _print_round(r: "RoundSummary") -> None:
    lines = [f"Round {r.round} of {r.bench} ({r.kind}): {r.tasks} tasks, hash {r.hash}"]
    if r.expected is not None:
        lines.append(
            f"{r.retired} retired, {r.anchors} anchors. The best policy should pass {percent(r.expected)}."
        )
    lines += [f"{axis.capitalize()}: {counted(counts)}" for axis, counts in r.counts.items()]
    print(printable("\n".join(lines)))
