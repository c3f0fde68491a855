"""`flywheel rollout` and `flywheel episodes`."""

from typing import Annotated, Literal

import typer

from flywheel.cli.options import Folder, Json, Scope, Settings, configured, opened, within_budget
from flywheel.cli.output import counted, percent, print_json, print_table, printable, showing_progress

app = typer.Typer(help="Look at stored episodes, and prune their screenshots.")


def rollout(
    settings: Settings = None,
    model: Annotated[
        str | None, typer.Option(help="A checkpoint, a run, `solutions` or `tiers`. Else the config's model.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, help="How many tasks.")] = 100,
    split: Annotated[
        Literal["train", "validation", "held_out", "benchmark"],
        typer.Option(help="Only `train` gives samples."),
    ] = "train",
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Play tasks on the farm; judge, diagnose and store the episodes.

    Example: flywheel rollout --model my-run --split held_out --count 200
    """
    from flywheel.collecting import rollouts

    with within_budget(json), opened(workspace) as space, showing_progress() as progress:
        config = configured(space, settings)
        result = rollouts.rollout(space, config, model=model, count=count, split=split, progress=progress)
    if json:
        print_json(result)
        return
    print(f"{result.episodes} episodes, success {percent(result.success)} ({counted(result.outcomes)}).")
    print(f"Causes: {counted(result.causes)}.\nSamples: {counted(result.samples)}.")
    print(f"See them with `flywheel episodes list {result.scope}`.")


@app.command("list")
def list_(
    scope: Scope = None,
    cause: Annotated[str | None, typer.Option(help="Only failures with this cause.")] = None,
    outcome: Annotated[
        str | None, typer.Option(help="pass, fail, environment_error, interrupted or undetermined.")
    ] = None,
    device: Annotated[str | None, typer.Option(help="A phone's address or hardware id.")] = None,
    split: Annotated[str | None, typer.Option(help="train, validation, held_out or benchmark.")] = None,
    template: Annotated[str | None, typer.Option(help="A template's id.")] = None,
    app: Annotated[str | None, typer.Option(help="The app that was in front most often.")] = None,
    policy: Annotated[str | None, typer.Option(help="Who took the first step.")] = None,
    search: Annotated[str | None, typer.Option(help="Words of the instruction, screens or evidence.")] = None,
    limit: Annotated[int, typer.Option(min=0, help="0 lists them all.")] = 50,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """The newest episodes.

    Example: flywheel episodes list my-run/turn-1 --outcome fail
    """
    from flywheel.browsing.browse import list_episodes

    with opened(workspace, create=False) as space:
        found = list_episodes(
            space,
            scope,
            cause=cause,
            outcome=outcome,
            device=device,
            split=split,
            template=template,
            app=app,
            policy=policy,
            search=search,
            limit=limit,
        )
    if json:
        print_json(found)
    elif not found:
        print("No such episodes. `flywheel run` and `flywheel rollout` make some.")
    else:
        # Not a table, which would fold a key and spoil it for copying.
        for e in found:
            print(printable(f"{e.key}  {e.outcome}{f' ({e.cause})' if e.cause else ''}  {e.instruction}"))


@app.command()
def show(key: str, workspace: Folder = None, json: Json = False) -> None:
    """An episode's steps, verdict, first key error and corrections.

    Example: flywheel episodes show my-run/turn-1/collect/000042/0/0
    """
    from device_farm.store.episodes import pruned_screens, usage
    from flywheel.browsing.browse import get_episode
    from training.dialects.elements import ElementsDialect

    with opened(workspace, create=False) as space:
        found = get_episode(space, key)
    if json:
        print_json(found)
        return
    episode, verdict, diagnosis = found.episode, found.verdict, found.diagnosis
    right = {
        s.step: ElementsDialect().write(s.targets[0].action, episode.prefix(s.step).screen)
        for s in found.samples
        if s.cause and s.instruction is None
    }
    task = episode.task
    print(printable(f"{task.instruction}\n{task.template}, {task.split}, on {episode.device}\n"))
    shared = len({s.reply.actor for s in episode.steps}) > 1
    print_table(
        ["step", *["by"] * shared, "app", "reply", "response", "corrected to"],
        [
            (at, *[s.reply.actor] * shared, s.screen.app, s.reply.text, s.response, right.get(at, ""))
            for at, s in enumerate(episode.steps)
        ],
    )
    print(printable(f"\nVerdict: {verdict.outcome}{verdict.reason and '; '}{verdict.reason}"))
    if diagnosis:
        print(printable(f"First key error: step {diagnosis.step}, {diagnosis.cause}; {diagnosis.evidence}"))
    prompt_tokens, reply_tokens, cost = usage(episode)
    if prompt_tokens or reply_tokens:
        print(f"Tokens: {prompt_tokens:,} in prompts, {reply_tokens:,} in replies")
    if cost:
        print(f"Cost: {cost:.4g}")
    if gone := pruned_screens(episode):
        print(f"Screenshots pruned or deleted: {gone}")


@app.command()
def prune(
    older_than: Annotated[float, typer.Option(metavar="DAYS", help="Of episodes stored this long ago.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Remove old screenshots, but for those that a sample, a label or a benchmark round needs.

    Example: flywheel episodes prune --older-than 30 --dry-run
    """
    from flywheel.prune import prune_screenshots

    with opened(workspace, create=False) as space, showing_progress() as progress:
        result = prune_screenshots(space, older_than, dry_run=dry_run, progress=progress)
    if json:
        print_json(result)
        return
    print(
        f"Screenshots {'that would be ' if dry_run else ''}removed: {result.removed:,} "
        f"({result.removed_bytes / 1e6:,.1f} MB). Kept, as newer or still needed: {result.kept:,} "
        f"({result.kept_bytes / 1e6:,.1f} MB)."
    )
