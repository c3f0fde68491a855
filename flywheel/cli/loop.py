"""`flywheel init` and `flywheel run`."""

from collections import Counter

from flywheel.cli.options import Folder, Json, Settings, configured, opened
from flywheel.cli.output import counted, percent, print_json, print_table, showing_progress


def init(workspace: Folder = None, json: Json = False) -> None:
    """Make a workspace with a commented config and example tasks."""
    from flywheel.starter import init_workspace

    with opened(workspace) as space:
        written = init_workspace(space)
    if json:
        return print_json({"workspace": space.folder, "written": written})
    print("\n".join(f"Wrote {path}" for path in written) or f"{space.folder} has its files already.")
    return print(f"Next: `flywheel tasks check {space.folder / 'tasks'}`, or `flywheel run` for the demo.")


def run(settings: Settings = None, workspace: Folder = None, json: Json = False) -> None:
    """Turn the whole loop. If it is stopped, the same command carries on.

    Example: flywheel run tasks.files=[my-tasks.yaml] turns=5
    """
    from flywheel import runs

    with opened(workspace) as space, showing_progress() as progress:
        result = runs.run(space, configured(space, settings), progress)
    if json:
        print_json(result)
        return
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
                turn.round,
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
    print(
        f"Scored apart: unseen wordings {percent(last.unseen_wording_success)}, "
        f"unseen templates {percent(last.unseen_template_success)}."
    )
    print(f"Commonest causes in the last turn: {counted(dict(Counter(last.causes).most_common(3)))}.")
    print(f"Model: {result.checkpoint}\nChart: {result.chart}")
