"""`flywheel do`."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, cast

import typer

from device_farm.errors import InputError
from flywheel.cli.options import Folder, Json, configured, opened
from flywheel.cli.output import print_json, print_table, printable, showing_progress
from flywheel.progress import silent

if TYPE_CHECKING:
    from device_farm.tasks.task import Risk
    from flywheel.maps.tiers.outcomes import RequestOutcome

Guarded = StrEnum("Guarded", "pay delete send sign_out uninstall disconnect")


def do(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar='"INSTRUCTION" [CONFIG] [KEY=VALUE]...', help="What to do, in quotes; then any settings."
        ),
    ] = None,
    interactive: Annotated[
        bool,
        typer.Option("--interactive", "-i", help="Keep the phone for more requests, and ask me questions."),
    ] = False,
    device: Annotated[str | None, typer.Option(help="Which phone, if several are registered.")] = None,
    model: Annotated[
        str | None,
        typer.Option(help="The local model: a checkpoint or a run. Else the server's, or the best."),
    ] = None,
    cloud: Annotated[
        bool, typer.Option("--cloud", help="Let requests and screens go to `tiers.cloud`.")
    ] = False,
    allow: Annotated[
        list[Guarded] | None, typer.Option(help="What the guard lets through. Repeat it for more.")
    ] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Do a request on a phone: by a map, else the local model, else the cloud.

    It ends with status 1 if the request is not done.

    Example: flywheel do "Turn on Night Light"

    Example: flywheel do --interactive --allow send
    """
    from flywheel.maps.tiers.session import open_session

    first, settings = _parted(words or [], interactive)
    outcomes: list[RequestOutcome] = []
    with opened(workspace) as space:
        config = configured(space, [*settings, *(["tiers.use_cloud=true"] if cloud else [])])
        if cloud and not (config.tiers.cloud or config.server):
            raise InputError("--cloud needs a model to call; set tiers.cloud.url, with its model and key_env")
        with (
            nullcontext(silent) if interactive else showing_progress() as progress,
            open_session(
                space,
                config,
                device=device,
                model=model,
                allow=cast("list[Risk]", [risk.value for risk in allow or ()]),
                ask=_ask if interactive else None,
                progress=progress,
            ) as session,
            suppress(KeyboardInterrupt) if interactive else nullcontext(),
        ):
            for request in _requests(first, interactive):
                try:
                    outcomes.append(session.do(request))
                except InputError as error:
                    if not interactive:
                        raise
                    print(printable(str(error)), file=sys.stderr)
                    continue
                if interactive and json:
                    print(printable(_said(outcomes[-1])), file=sys.stderr)
                elif interactive:
                    _show(outcomes[-1])
    if json:
        print_json({"requests": outcomes} if interactive else outcomes[0])
    elif not interactive:
        _show(outcomes[0])
    raise typer.Exit(0 if interactive else {"done": 0, "error": 2}.get(outcomes[0].status, 1))


def _parted(words: list[str], interactive: bool) -> tuple[list[str], list[str]]:
    """The request, if there is one, and the settings."""
    is_setting = (
        bool(words)
        and " " not in words[0].partition("=")[0]
        and ("=" in words[0] or words[0].endswith(".yaml"))
    )
    first, settings = ([], words) if is_setting else (words[:1], words[1:])
    unquoted = any("=" not in word for word in settings[1:]) or (
        first and first[0].isascii() and first[0].isalpha() and settings and "=" not in settings[0]
    )
    if unquoted or not (first or interactive):
        raise InputError('Say what to do, in quotes, as in: flywheel do "Turn on Night Light"')
    return first, settings


def _requests(first: list[str], interactive: bool) -> Iterator[str]:
    yield from first
    with suppress(EOFError):
        while interactive and (line := _ask(">").strip()).casefold() not in ("exit", "quit"):
            if line:
                yield line


def _ask(question: str) -> str:
    """As `input`, but standard output is kept for results."""
    print(printable(question), end=" ", file=sys.stderr, flush=True)
    if not (line := sys.stdin.readline()):
        raise EOFError
    return line


def _said(outcome: "RequestOutcome") -> str:
    result = "\n".join(filter(None, (outcome.answer, outcome.message))) or "Done."
    return "\n  ".join([result, *outcome.seen])


def _show(outcome: "RequestOutcome") -> None:
    print(printable(_said(outcome)), end="\n\n")
    print_table(
        ("tier", "work", "steps", "calls", "tokens", "cost", "seconds"),
        (
            (
                s.tier,
                s.work,
                s.steps,
                s.calls,
                s.prompt_tokens + s.reply_tokens,
                f"{s.cost:.4g}",
                f"{s.seconds:.2f}",
            )
            for s in outcome.tiers
        ),
    )
    print(f"See it with `flywheel episodes show {outcome.episode}`.", flush=True)
