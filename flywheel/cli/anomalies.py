"""`flywheel anomalies`."""

from typing import Annotated

import typer

from flywheel.cli import audit, classify, label_sheets, labels
from flywheel.cli.options import Folder, Json, Samples, Scope, Settings, configured, opened, within_budget
from flywheel.cli.output import counted, print_json, print_table, printable, showing_progress

app = typer.Typer(help="The causes of failure: detect them, mine samples, and review.")
app.command()(classify.classes)
app.command()(classify.classify)


@app.command()
def mine(
    settings: Settings = None,
    model: Annotated[
        str | None, typer.Option(help="Who acts. With no model, the solutions do, heedless of interruptions.")
    ] = None,
    count: Annotated[int, typer.Option(min=0, help="Go on until there are so many samples in all.")] = 5000,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Collect failures until each of the 14 classes has corrections.quota distinct samples.

    Example: flywheel anomalies mine --model my-run
    """
    from flywheel.collecting import mining

    with within_budget(json), opened(workspace) as space, showing_progress() as progress:
        result = mining.mine(space, configured(space, settings), model=model, count=count, progress=progress)
    if json:
        print_json(result)
        return
    _print_coverage(result.coverage)
    spent = f"{result.episodes:,} episodes ({result.phone_steps:,} phone steps)"
    print(f"\n{result.samples:,} distinct samples from {spent}.")
    for kind, classes in result.short.items():
        print(f"Short on {kind}: {', '.join(classes)}. Give the task files provocations for these.")
    print(f"To train on them, say data.scopes=[{result.scope}].")


@app.command()
def coverage(scope: Scope = None, workspace: Folder = None, json: Json = False) -> None:
    """The distinct samples of each cause, on each kind of device.

    Example: flywheel anomalies coverage my-run
    """
    from flywheel.collecting.coverage import coverage as count

    with opened(workspace, create=False) as space:
        counts = count(space, *([scope] if scope else []))
    if json:
        print_json(counts)
    elif counts:
        _print_coverage(dict(counts))
    else:
        print("No corrected samples. `flywheel anomalies mine` and `flywheel run` make some.")


def _print_coverage(counts: dict[str, dict[str, int]]) -> None:
    from anomaly_taxonomy.taxonomy import causes

    rows = [(c, [found.get(c.name, 0) for found in counts.values()]) for c in causes().values()]
    print_table(["cause", *counts], [(c.name, *row) for c, row in rows if c.family == "anomaly" or any(row)])


@app.command("list")
def list_(
    scope: Scope = None,
    cause: Annotated[str | None, typer.Option(help="Only this cause.")] = None,
    queue: Annotated[
        bool, typer.Option("--queue", help="What waits for a person, most useful first.")
    ] = False,
    limit: Annotated[int, typer.Option(min=0, help="0 lists them all.")] = 50,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """The newest failures and their causes, or the queue for review.

    Example: flywheel anomalies list --cause LOGIN_REQUIRED

    Example: flywheel anomalies list --queue
    """
    from flywheel.labelling.review_queue import list_failures, review_queue

    with opened(workspace, create=False) as space:
        found = (review_queue if queue else list_failures)(space, scope, cause=cause, limit=limit)
    if json:
        print_json(found)
    elif not found:
        print(
            "Nothing waits for review."
            if queue
            else "No such failures. `flywheel anomalies mine` makes some."
        )
    else:
        # Not a table, which would fold a key and spoil it for copying.
        for one in found:
            print(
                printable(
                    f"{one.key}  {one.state}{f' ({one.cause})' if one.cause else ''}  {one.instruction}"
                )
            )


app.command()(labels.show)
app.command()(labels.label)
app.command()(label_sheets.export_labels)
app.command()(label_sheets.import_labels)
app.command()(classify.label_screen)
app.command()(audit.audit)


@app.command()
def verify(
    settings: Settings = None,
    samples: Samples = None,
    model: Annotated[str | None, typer.Option(help="Who plays on. With no model, the solution does.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Spend about so many phone steps at most.")] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Prove corrections by replay, on phones that no other command wants.

    Example: flywheel anomalies verify --model my-run --steps 2000
    """
    from flywheel.collecting.verify import verify_samples

    with within_budget(json), opened(workspace) as space, showing_progress() as progress:
        config = configured(space, settings)
        proofs = verify_samples(space, config, samples=samples, model=model, steps=steps, progress=progress)
    if json:
        print_json(proofs)
    else:
        print(f"Replays: {counted(proofs)}." if proofs else "No correction is left that can be replayed.")


@app.command()
def assess(
    settings: Settings = None,
    scope: Annotated[str | None, typer.Option(help="The start of some keys, such as a run's name.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Also those that were settled.")] = False,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Judge and diagnose undetermined or doubtful episodes again, with today's cues, judge and teacher.

    Example: flywheel anomalies assess --all --scope my-run
    """
    from flywheel.collecting.reassess import assess_again

    with opened(workspace, create=False) as space, showing_progress() as progress:
        outcomes = assess_again(
            space, configured(space, settings), scope, everything=everything, progress=progress
        )
    print_json(outcomes) if json else print(f"Assessed again: {counted(outcomes)}.")
