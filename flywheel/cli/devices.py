"""`flywheel devices` and `flywheel sim`."""

import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from flywheel.cli.options import Folder, Json, opened
from flywheel.cli.output import print_json, print_table

if TYPE_CHECKING:
    from device_farm.store.devices import Registration

app = typer.Typer(help="Register phones.")
sim = typer.Typer(help="Virtual phones.")


@app.command()
def add(
    addresses: Annotated[list[str], typer.Argument(metavar="SERIAL|HOST:PORT...")],
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Register Android phones, by the serials that `adb devices` prints or by their addresses."""
    from flywheel.phones import add_device

    with opened(workspace) as space:
        _show([add_device(space, address) for address in addresses], json)


@app.command("list")
def list_(workspace: Folder = None, json: Json = False) -> None:
    """The registered phones."""
    from flywheel.phones import list_devices

    with opened(workspace, create=False) as space:
        _show(list_devices(space), json)


@app.command()
def remove(
    name: Annotated[str, typer.Argument(help="Its address or hardware id.")],
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Forget a phone. Its episodes stay."""
    from flywheel.phones import remove_device

    with opened(workspace, create=False) as space:
        remove_device(space, name)
    print_json({"removed": name}) if json else print(f"Removed {name}.")


@sim.command()
def serve(
    android: Annotated[int, typer.Option(metavar="N", help="How many phones.")] = 1,
    port: Annotated[
        int, typer.Option(metavar="P", help="The first phone's port; the others follow it.")
    ] = 15555,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Put virtual phones behind adb's wire protocol on loopback, until Ctrl-C."""
    from device_farm.sim.serve import serve_android

    with serve_android(android, port) as addresses, suppress(KeyboardInterrupt):
        if json:
            print_json({"android": addresses})
        else:
            print(f"Serving until Ctrl-C. Register with:\n  flywheel devices add {' '.join(addresses)}")
        sys.stdout.flush()
        threading.Event().wait()


def _show(phones: list["Registration"], json: bool) -> None:
    from dataclasses import asdict

    if json:
        print_json([{"address": phone.address, **asdict(phone.info)} for phone in phones])
    elif not phones:
        print("No phone is registered; add one with `flywheel devices add SERIAL`.")
    else:
        print_table(
            ["address", "hardware id", "model", "system", "size", "locale", "apps"],
            [
                (p.address, i.hardware_id, i.model, i.system, "{}x{}".format(*i.size), i.locale, len(i.apps))
                for p in phones
                for i in [p.info]
            ],
        )
