"""`flywheel init` and `flywheel run`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from flywheel.cli.options import Folder, Json, Settings, configured, opened, stopped
from flywheel.cli.output import counted, percent, print_json, print_table, printable, showing_progress

if TYPE_CHECKING:
    from flywheel.running.dry_run import DryRun
    from flywheel.running.runs import RunResult

_AFTER_SMOKE = """
Phones, tasks and trainers fit together. Success near 0% is expected: `smoke` trains for only seconds. Next:
  flywheel ui                           browse and label these failures
  flywheel run demo                     a model that does learn, in some minutes on virtual phones
  flywheel devices add --all            register your own phones
  flywheel run qwen3-vl-4b --dry-run    see what a real model needs"""


def init(workspace: Folder = None, json: Json = False) -> None:
    """Make a workspace with a commented config and example tasks.

    Example: flywheel init --workspace shelf
    """
    from flywheel.starter import init_workspace

    with opened(workspace) as space:
        written = init_workspace(space)
    if json:
        return print_json({"workspace": space.folder, "written": written})
    print("\n".join(f"Wrote {path}" for path in written) or f"{space.folder} has its files already.")
    return print(f"Next: `flywheel tasks check {space.folder / 'tasks'}`, or `flywheel run` for the demo.")


def run(
    settings: Settings = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check phones, servers, model and data, and estimate the cost.")
    ] = False,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Turn the whole loop. If it is stopped, the same command carries on.

    Example: flywheel run smoke

    Example: flywheel run tasks.files=my-tasks.yaml turns=5

    Example: flywheel run qwen3-vl-4b budget.phone_hours=40 --dry-run
    """
    from flywheel.running import runs

    if dry_run:
        from flywheel.running.dry_run import dry_run as rehearse

        with opened(workspace, create=False) as space, showing_progress() as progress:
            found = rehearse(space, configured(space, settings), progress=progress)
        print_json(found) if json else _print_dry_run(found)
        raise typer.Exit(0 if found.ok else 2)
    with opened(workspace) as space, showing_progress() as progress:
        result = runs.run(space, config := configured(space, settings), progress=progress)
    if json:
        print_json(result)
        return
    if result.turns:
        _print_turns(result)
    _print_time(result)
    if result.stopped:
        print(stopped(result.stopped))
    for name, path in (("Model", result.checkpoint), ("Chart", result.chart)):
        if path:
            print(f"{name}: {path}")
    if result.stopped:
        return
    if config.preset == "smoke":
        print(_AFTER_SMOKE)
    elif result.checkpoint:
        print(f"Next: `flywheel ui` to label its failures, or `flywheel model export {result.run} FOLDER`.")


def _print_turns(result: "RunResult") -> None:
    print_table(
        [
            "turn",
            "held-out\nsuccess",
            "clean",
            "with\nanomaly",
            "causes\nfound",
            "samples\nderived",
            "promoted",
            "round",
            "round\ndifficulty",
        ],
        [
            (
                turn.turn,
                *map(percent, (turn.held_out_success, turn.clean_success, turn.anomalous_success)),
                len(turn.causes),
                sum(turn.samples.values()),
                "yes" if turn.promoted else "no",
                turn.round_difficulty and turn.round,
                turn.round_difficulty and f"{turn.round_difficulty:.1f}",
            )
            for turn in result.turns
        ],
    )
    last = result.turns[-1]
    print(
        f"\nTrained on {result.trained_templates} of {result.templates} templates. "
        f"Held out: {last.held_out_tasks} tasks, {last.held_out_anomalous_tasks} with an anomaly or obstacle"
        + (f", {last.held_out_unscored} not scored." if last.held_out_unscored else ".")
    )
    apart = {"unseen wordings": last.unseen_wording_success, "unseen templates": last.unseen_template_success}
    if scored := [f"{name} {percent(share)}" for name, share in apart.items() if share is not None]:
        print(f"Scored apart: {', '.join(scored)}.")
    print(f"Commonest causes in the last turn: {counted(dict(Counter(last.causes).most_common(3)))}.")
    print()


def _print_time(result: "RunResult") -> None:
    whole = sum(spent.seconds for spent in result.spent)
    if shown := [spent for spent in result.spent if spent.seconds > whole / 200]:
        print_table(
            ["where the time went", "time", "share", "phone time"],
            [
                (
                    s.work,
                    _span(s.seconds),
                    percent(s.seconds / whole),
                    _span(s.phone_seconds) if s.phone_seconds else None,
                )
                for s in shown
            ],
        )
    if cost := sum(spent.cost for spent in result.spent):
        print(f"The policy's replies cost {cost:,.4g}.")


def _span(seconds: float) -> str:
    return (
        f"{seconds:.1f} s"
        if seconds < 60
        else f"{seconds / 60:.1f} min"
        if seconds < 3600
        else f"{seconds / 3600:.1f} h"
    )


def _print_dry_run(found: "DryRun") -> None:
    for check in found.checks:
        print(printable(f"{check.status:4}  {check.name}: {check.detail}"))
    print()
    for estimate in found.estimates:
        value = estimate.value
        figure = f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 else f"{value:.2g}"
        unit = {"hours": " h", "GB": " GB"}.get(estimate.unit, "")
        print(printable(f"{estimate.name}: {figure}{unit}\n    {estimate.rests_on}"))
