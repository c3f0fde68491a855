"""`flywheel screen`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from flywheel.cli.options import Folder, Json, opened
from flywheel.cli.output import print_json, printable

app = typer.Typer(help="Look at a screen.")


@app.command()
def show(
    source: Annotated[
        str, typer.Argument(metavar="FILE|DEVICE", help="A UI tree, a screenshot, or a phone's address.")
    ],
    after: Annotated[
        list[str] | None,
        typer.Option(metavar="STEP", help="A step for the phone to take first, with no guard. Repeatable."),
    ] = None,
    save: Annotated[
        Path | None, typer.Option("--screenshot", metavar="FILE", help="Save the screenshot here.")
    ] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """A screen as the agent gets it.

    Each line is an element: * can be tapped, - is text, _ is a field, > is the field with the focus,
    [x] and [] are switches. A last line of ... means that something scrolls.

    Example: flywheel screen show R5CT20ABCDE --screenshot now.png

    Example: flywheel screen show R5CT20ABCDE --after "tap: Tickets"

    Example: flywheel screen show window_dump.xml
    """
    from flywheel.devices.screens import get_screen, save_screenshot, screen_lines

    with opened(workspace, create=False) as space:
        screen = get_screen(space, source, after=after or ())
    if save:
        save_screenshot(screen, save)
    if json:
        print_json(
            {
                "app": screen.app,
                "size": screen.size,
                "elements": [{**e._asdict(), "name": e.name} for e in screen.elements or ()],
                "missing": screen.missing,
                "screenshot": save,
            }
        )
        return
    if screen.elements is None:
        print(printable(f"No elements: {screen.missing}."))
        return
    print(printable("\n".join(screen_lines(screen))))
    if screen.missing:
        print(printable(screen.missing), file=sys.stderr)
