"""`flywheel sim`."""

import sys
import threading
from contextlib import suppress
from typing import Annotated

import typer

from flywheel.cli.options import Folder, Json
from flywheel.cli.output import print_json, print_table

app = typer.Typer(help="Virtual phones.")


@app.command()
def serve(
    android: Annotated[
        int | None, typer.Option(metavar="N", help="How many Android phones; one if no count is given.")
    ] = None,
    ios: Annotated[int | None, typer.Option(metavar="N", help="How many iPhones.")] = None,
    port: Annotated[
        int, typer.Option(metavar="P", help="The first phone's port; the others follow it, iPhones last.")
    ] = 15555,
    profile: Annotated[
        str, typer.Option(metavar="NAME", help="`instant`, or `standard` for a physical phone's delays.")
    ] = "instant",
    quirk: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A fault of real phones, from `flywheel sim quirks`. Repeatable."),
    ] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Put virtual phones behind adb's and WebDriverAgent's protocols on loopback, until Ctrl-C.

    Example: flywheel sim serve --android 2 --ios 1
    """
    from flywheel.devices.serving import serve_phones

    if android is None and ios is None:
        android = 1
    with (
        serve_phones(
            android=android or 0, ios=ios or 0, port=port, profile=profile, quirks=quirk or ()
        ) as served,
        suppress(KeyboardInterrupt),
    ):
        if json:
            print_json(served)
        else:
            addresses = " ".join(served["android"] + served["ios"])
            print(f"Serving until Ctrl-C. Register with:\n  flywheel devices add {addresses}")
        sys.stdout.flush()
        threading.Event().wait()


@app.command()
def quirks(workspace: Folder = None, json: Json = False) -> None:
    """The faults of real phones that a served one can show.

    Example: flywheel sim quirks --json
    """
    from flywheel.devices.serving import list_quirks

    found = list_quirks()
    print_json(found) if json else print_table(["platform", "name", "effect"], found)
