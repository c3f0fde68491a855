"""`flywheel ui`."""

import gc
import os
import sys
import threading
import webbrowser
from contextlib import suppress
from typing import Annotated

import typer

from flywheel.cli.options import Folder, Json, opened
from flywheel.cli.output import print_json


def ui(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8420,
    host: Annotated[str, typer.Option(help="Any but loopback needs $FLYWHEEL_UI_TOKEN.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name that browsers call this machine.")
    ] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Open the workspace in a browser: browse and label failures, tend the farm, train and benchmark.

    Example: flywheel ui --port 8800
    """
    from flywheel.console.server import ConsoleServer

    with opened(workspace) as space, suppress(KeyboardInterrupt):
        server = ConsoleServer(space, host=host, port=port, names=allow_host or ())
        gc.freeze()  # Else a request now and then waits while every imported object is looked over.
        if json:
            print_json({"url": server.url, "workspace": space.folder})
        else:
            print(f"The console of {space.folder} is at {server.url}\nCtrl-C stops it.")
        sys.stdout.flush()
        if not json and sys.stdout.isatty() and _has_display():
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.run()


def _has_display() -> bool:
    if sys.platform == "darwin":
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
