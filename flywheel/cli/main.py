"""The entry point. Commands import what they need when they run, so that `--help` is quick."""

import io
import logging
import os
import re
import signal
import sys
from typing import Annotated

import typer

from device_farm.errors import DeviceError, InputError, StoreError
from flywheel.cli import (
    anomalies,
    bench,
    cluster,
    data,
    devices,
    dialects,
    do,
    episodes,
    jobs,
    loop,
    maps,
    models,
    screen,
    sim,
    tasks,
    train,
    ui,
)
from flywheel.cli.options import Folder
from flywheel.cli.output import printable

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"max_content_width": 120},
)
app.command()(loop.init)
app.command()(loop.run)
app.command()(episodes.rollout)
app.command()(do.do)
app.command()(ui.ui)
for name, commands in {
    "devices": devices.app,
    "sim": sim.app,
    "screen": screen.app,
    "tasks": tasks.app,
    "episodes": episodes.app,
    "anomalies": anomalies.app,
    "data": data.app,
    "dialects": dialects.app,
    "train": train.app,
    "model": models.app,
    "bench": bench.app,
    "map": maps.app,
    "cluster": cluster.app,
    "jobs": jobs.app,
}.items():
    examples = re.findall("Example: .*", str(commands.registered_commands[0].callback.__doc__))
    app.add_typer(commands, name=name, no_args_is_help=True, epilog="\n\n".join(examples))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"phone-flywheel {version('phone-flywheel')}")
        raise typer.Exit


@app.callback()
def flywheel(
    workspace: Folder = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the release.")
    ] = False,
) -> None:
    """Turn a shelf of phones into a better phone agent. A first turn needs no phone or GPU.

    Example: flywheel run smoke
    """
    if workspace:
        os.environ["FLYWHEEL_WORKSPACE"] = str(workspace)


class _ToStandardError(logging.Handler):
    """Looks `sys.stderr` up each time, since the progress bar takes it over."""

    def emit(self, record: logging.LogRecord) -> None:
        print(printable(self.format(record)), file=sys.stderr, flush=True)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for package in ("flywheel", "training", "anomaly_taxonomy", "device_farm"):
        logging.getLogger(package).handlers = [_ToStandardError()]
        logging.getLogger(package).setLevel(logging.INFO)
    # A job is stopped with SIGTERM, and its phones are owed the same teardown as after Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="flywheel")
    except (InputError, DeviceError, StoreError) as error:
        print(printable(str(error)), file=sys.stderr)
        sys.exit(2)
