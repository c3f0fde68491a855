"""`flywheel anomalies show` and `label`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from device_farm.errors import InputError
from flywheel.cli.options import Folder, Json, opened
from flywheel.cli.output import print_json, print_table, printable

if TYPE_CHECKING:
    from anomaly_taxonomy.assess import Assessment
    from anomaly_taxonomy.ledger import Entry
    from flywheel.browsing.cases import Traced


def show(
    name: Annotated[str, typer.Argument(metavar="KEY|SAMPLE", help="An episode's key, or a sample's id.")],
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """What each judge said, the first key error, the samples, and the checkpoints that used them.

    Example: flywheel anomalies show my-run/turn-1/collect/000042/0/0
    """
    from flywheel.browsing.cases import get_case
    from flywheel.devices.screens import screen_lines

    with opened(workspace, create=False) as space:
        case = get_case(space, name)
    if json:
        print_json(case)
        return
    standing, episode = case.standing, case.standing.episode
    print(printable(f"{episode.key}\n{episode.task.instruction}\n"))
    _print_verdict(standing)
    for opinion in standing.verdict.opinions:
        who = f"{opinion.judge} ({opinion.model})" if opinion.model else opinion.judge
        print(printable(f"  {who}: {opinion.says}{opinion.reason and '; '}{opinion.reason}"))
    if (diagnosis := standing.diagnosis) and diagnosis.step < len(episode.screens):
        print(
            printable(
                "\n".join(
                    [
                        f"\nThe screen at step {diagnosis.step}:",
                        *screen_lines(episode.screens[diagnosis.step]),
                    ]
                )
            )
        )
    if case.samples:
        print()
        print_table(
            ["sample", "step", "kind", "right action", "from", "replay", "trained into"],
            [_sample_row(traced, standing) for traced in case.samples],
        )
    print()
    print_table(["entry", "when", "by", "verdict", "cause"], map(_entry_row, case.entries))


def _print_verdict(assessment: "Assessment") -> None:
    verdict = assessment.verdict
    print(printable(f"Verdict: {verdict.outcome}{verdict.reason and '; '}{verdict.reason}"))
    if diagnosis := assessment.diagnosis:
        how = f"{diagnosis.source}, doubtful" if diagnosis.doubtful else diagnosis.source
        print(
            printable(
                f"First key error: step {diagnosis.step}, {diagnosis.cause} ({how}); {diagnosis.evidence}"
            )
        )


def _sample_row(traced: "Traced", standing: "Assessment") -> list[object]:
    from training.dialects.elements import ElementsDialect

    sample = traced.sample
    action = ElementsDialect().write(sample.targets[0].action, standing.episode.screens[sample.step])
    action += f'\nif told "{sample.instruction}"' if sample.instruction else ""
    kind = f"{sample.kind}, withdrawn" if traced.withdrawn else sample.kind
    used = "\n".join(use.checkpoint for use in traced.used_by) or None
    return [
        traced.id,
        sample.step,
        kind,
        action,
        sample.source,
        traced.replayed and traced.replayed.proof,
        used,
    ]


def _entry_row(entry: "Entry") -> list[object]:
    from datetime import datetime

    by = entry.reviewer or entry.verdict.judge or None
    cause = entry.diagnosis and f"{entry.diagnosis.cause} at step {entry.diagnosis.step}"
    when = datetime.fromtimestamp(entry.at).astimezone().strftime("%Y-%m-%d %H:%M")
    by = f"{by}, back to {entry.restores}" if entry.restores else by
    return [entry.number, when, by, entry.verdict.outcome, cause]


def label(
    key: str,
    verdict: Annotated[Literal["pass", "fail", "environment_error"] | None, typer.Option()] = None,
    step: Annotated[int | None, typer.Option(min=0, help="The first key error, counted from 0.")] = None,
    cause: Annotated[str | None, typer.Option(help="One of `flywheel anomalies classes`.")] = None,
    action: Annotated[
        str | None, typer.Option(help="The right one there, such as 'tap Save' or 'tap at 0.5 0.8'.")
    ] = None,
    reflection: Annotated[
        str | None, typer.Option(help="Trained as typed, as the thought on that screen before any mistake.")
    ] = None,
    normal: Annotated[
        bool, typer.Option("--normal", help="The detector was wrong: that screen is normal.")
    ] = False,
    reject: Annotated[bool, typer.Option("--reject", help="Give no samples from this episode.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take the last label back.")] = False,
    reviewer: Annotated[str | None, typer.Option(help="Else your login name.")] = None,
    seen: Annotated[int | None, typer.Option(metavar="ENTRY", help="Refuse if a later entry stands.")] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Give your verdict, cause or correction. With no option, accept those that stand.

    Example: flywheel anomalies label KEY --step 3 --action 'tap Save'
    """
    from anomaly_taxonomy.asking import show_action
    from flywheel.browsing.browse import get_episode
    from flywheel.devices.screens import screen_lines
    from flywheel.labelling.labels import Label, label_episode, undo_label
    from flywheel.labelling.rulings import correction_of
    from flywheel.learning.replies import parse_reply

    with opened(workspace, create=False) as space:
        right = None
        if action is not None:
            standing = get_episode(space, key)
            at = standing.diagnosis.step if step is None and standing.diagnosis else step
            if at is None or at >= len(standing.episode.screens):
                raise InputError(
                    f"Say which of the {len(standing.episode.steps)} steps it is for, with --step"
                )
            try:
                right = parse_reply("elements", action, standing.episode.screens[at])
            except InputError as error:
                fault = f"--action {action!r} is no action at step {at}: {error.__cause__}"
                lines = screen_lines(standing.episode.screens[at])
                raise InputError("\n".join([f"{fault}. The screen there is:", *lines])) from error
        given = Label(verdict, step, cause, right, reflection, normal, reject)
        if undo and given != Label():
            raise InputError("--undo takes no new label; give that in a second command")
        if undo:
            result = undo_label(space, key, reviewer=reviewer, seen=seen)
        else:
            result = label_episode(space, key, given, reviewer=reviewer, seen=seen)
    if json:
        print_json({"verdict": result.verdict, "diagnosis": result.diagnosis, "samples": result.samples})
    else:
        _print_verdict(result)
        if sample := correction_of(result):
            said = show_action(sample.targets[0].action, result.episode.screens[sample.step])
            print(printable(f"Right action: {said}\nReflection: {sample.reflection}"))
        split = result.episode.task.split
        why = "" if split == "train" else f" It is in the {split} split, so a label changes only its score."
        print(f"Samples: {len(result.samples)}.{why}")
