"""`flywheel devices`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from device_farm.errors import InputError
from flywheel.cli import device_tables
from flywheel.cli.options import Folder, Json, opened
from flywheel.cli.output import print_json, printable, showing_progress

if TYPE_CHECKING:
    from flywheel.devices.register import DeviceOutcome

app = typer.Typer(help="Register phones, and keep them fit for work.")

Names = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[DEVICE]...", help="Addresses or hardware ids. With none, and no tag, every phone."
    ),
]
Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="TAG", help="The phones with this tag.")]


@app.command()
def add(
    addresses: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ADDRESS]...", help="An adb serial, HOST:PORT, or an iPhone's http://HOST:8100."
        ),
    ] = None,
    attached: Annotated[bool, typer.Option("--all", help="Every Android phone that adb sees.")] = False,
    file: Annotated[
        Path | None, typer.Option(metavar="FLEET.yaml", help="The phones in a fleet file.")
    ] = None,
    driver: Annotated[
        Literal["auto", "uiautomator2", "adb"] | None,
        typer.Option(help="`auto` takes uiautomator2 where it works. `adb` puts nothing on the phone."),
    ] = None,
    adb_server: Annotated[str | None, typer.Option(metavar="HOST:PORT", help="A remote adb server.")] = None,
    tag: Annotated[list[str] | None, typer.Option("--tag", metavar="TAG", help="Repeatable.")] = None,
    account: Annotated[
        list[str] | None,
        typer.Option(metavar="[PACKAGE:]NAME", help="An account that it is signed in to. Repeatable."),
    ] = None,
    max_risk: Annotated[
        Literal["low", "medium", "high"] | None,
        typer.Option(help="It takes no riskier task. With `low`, none that may pay, send or delete."),
    ] = None,
    apps: Annotated[
        list[str] | None,
        typer.Option("--app", metavar="BUNDLE_ID[=VERSION]", help="An app on an iPhone. Repeatable."),
    ] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Register phones; or tag them, or read them again.

    A phone that fails is named on standard error with its cure, and makes the exit status 2.

    Example: flywheel devices add --all --tag shelf-1

    Example: flywheel devices add http://127.0.0.1:8100
    """
    from flywheel.devices.register import add_devices

    with opened(workspace) as space, showing_progress() as progress:
        outcomes = add_devices(
            space,
            addresses or (),
            attached=attached,
            file=file,
            driver=driver,
            adb_server=adb_server,
            tags=tag or (),
            accounts=account or (),
            max_risk=max_risk,
            apps=dict(app.partition("=")[::2] for app in apps or ()),
            progress=progress,
        )
    _report(outcomes, json)


@app.command("list")
def list_(
    names: Names = None,
    tag: Tags = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep it up to date until Ctrl-C.")] = False,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Each phone's state, holder, busy share and faults. With --json, its apps and their versions too.

    Example: flywheel devices list --tag shelf-1 --watch
    """
    from flywheel.devices.phone_states import device_states, following_devices

    if watch and json:
        raise InputError("--json prints one document, so it does not go with --watch")
    with opened(workspace, create=False) as space:
        if watch:
            with following_devices(space, names or (), tags=tag or ()) as states:
                device_tables.watch(states)
        else:
            device_tables.show(space, device_states(space, names or (), tags=tag or ()), json)


@app.command()
def check(names: Names = None, tag: Tags = None, workspace: Folder = None, json: Json = False) -> None:
    """Test lock, battery, heat, capture, tree, input and typing, and name the cure for each failure.

    It opens Settings or Contacts and types in a search field. The exit status is 1 if a check fails.

    Example: flywheel devices check R5CT20ABCDE
    """
    from flywheel.devices.upkeep import check_devices

    with opened(workspace, create=False) as space, showing_progress() as progress:
        checkups = check_devices(space, names or (), tags=tag or (), progress=progress)
    if json:
        print_json(checkups)
    else:
        for checkup in checkups:
            print(printable(f"{checkup.address}: {'ready' if checkup.ok else 'NOT READY'}"))
            for c in checkup.checks:
                if len(checkups) == 1 or c.status in ("warn", "fail"):
                    print(printable(f"  {c.status}  {c.name:<8} {c.detail}{c.cure and '. '}{c.cure}"))
        print(f"{sum(checkup.ok for checkup in checkups)} of {len(checkups)} phones are ready.")
    raise typer.Exit(0 if all(checkup.ok for checkup in checkups) else 1)


@app.command()
def install(
    apk: Annotated[Path, typer.Argument(metavar="APK")],
    names: Names = None,
    tag: Tags = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Install or update an app on Android phones.

    A phone that fails is named on standard error with its cure, and makes the exit status 2.

    Example: flywheel devices install shop.apk --tag shelf-1
    """
    from flywheel.devices.upkeep import install_app

    with opened(workspace, create=False) as space, showing_progress() as progress:
        outcomes = install_app(space, apk, names or (), tags=tag or (), progress=progress)
    _report(outcomes, json)


@app.command()
def pause(names: Names = None, tag: Tags = None, workspace: Folder = None, json: Json = False) -> None:
    """Give these phones no more episodes, also in commands that are running.

    Example: flywheel devices pause R5CT20ABCDE
    """
    from flywheel.devices.phone_states import pause_devices

    with opened(workspace, create=False) as space:
        device_tables.show(space, pause_devices(space, names or (), tags=tag or ()), json)


@app.command()
def resume(names: Names = None, tag: Tags = None, workspace: Folder = None, json: Json = False) -> None:
    """Put phones back to work that are paused, cool down or wait for a person, and release the brakes.

    Example: flywheel devices resume --tag shelf-1
    """
    from flywheel.devices.phone_states import resume_devices

    with opened(workspace, create=False) as space:
        device_tables.show(space, resume_devices(space, names or (), tags=tag or ()), json)


@app.command()
def remove(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[DEVICE]...", help="Addresses or hardware ids.")
    ] = None,
    tag: Tags = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Forget phones. Their episodes stay.

    Example: flywheel devices remove R5CT20ABCDE
    """
    from flywheel.devices.phone_states import remove_devices

    with opened(workspace, create=False) as space:
        removed = remove_devices(space, names or (), tags=tag or ())
    print_json({"removed": removed}) if json else print(printable(f"Removed {', '.join(removed)}."))


def _report(outcomes: list["DeviceOutcome"], json: bool) -> None:
    phones = [outcome.phone for outcome in outcomes if outcome.phone]
    if json:
        print_json(
            [
                device_tables.registration_fields(o.phone)
                if o.phone
                else {"address": o.address, "error": o.message}
                for o in outcomes
            ]
        )
    elif phones:
        device_tables.print_inventory([device_tables.registration_fields(phone) for phone in phones])
    sys.stdout.flush()
    for outcome in outcomes:
        if outcome.message:
            print(printable(outcome.message), file=sys.stderr)
    raise typer.Exit(0 if len(phones) == len(outcomes) else 2)
