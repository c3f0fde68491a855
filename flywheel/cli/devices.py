"""`flywheel devices`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from flywheel.cli.options import Folder, Json, opened
from flywheel.cli.output import print_json, print_table, printable, showing_progress

if TYPE_CHECKING:
    from device_farm.store.devices import Registration
    from flywheel.register import Outcome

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
        list[str] | None, typer.Option(metavar="NAME", help="An account that it is signed in to. Repeatable.")
    ] = None,
    apps: Annotated[
        list[str] | None,
        typer.Option("--app", metavar="BUNDLE_ID[=VERSION]", help="An app on an iPhone. Repeatable."),
    ] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Register phones, or read them again.

    A phone that fails is named on standard error with its cure, and makes the exit status 2.
    """
    from flywheel.register import add_devices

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
            apps=dict(app.partition("=")[::2] for app in apps or ()),
            progress=progress,
        )
    _report(outcomes, json)


@app.command("list")
def list_(names: Names = None, tag: Tags = None, workspace: Folder = None, json: Json = False) -> None:
    """The registered phones. With --json, each one's apps and their versions too."""
    from flywheel.phones import list_devices

    with opened(workspace, create=False) as space:
        _show(list_devices(space, names or (), tags=tag or ()), json)


@app.command()
def check(names: Names = None, tag: Tags = None, workspace: Folder = None, json: Json = False) -> None:
    """Test lock, battery, heat, capture, tree, input and typing, and name the cure for each failure.

    It opens Settings or Contacts and types in a search field. The exit status is 1 if a check fails.
    """
    from flywheel.upkeep import check_devices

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
    """
    from flywheel.upkeep import install_app

    with opened(workspace, create=False) as space, showing_progress() as progress:
        outcomes = install_app(space, apk, names or (), tags=tag or (), progress=progress)
    _report(outcomes, json)


@app.command()
def pause(names: Names = None, tag: Tags = None, workspace: Folder = None, json: Json = False) -> None:
    """Give these phones no episodes. A command that is running keeps those that it has."""
    from flywheel.phones import pause_devices

    with opened(workspace, create=False) as space:
        _show(pause_devices(space, names or (), tags=tag or ()), json)


@app.command()
def resume(names: Names = None, tag: Tags = None, workspace: Folder = None, json: Json = False) -> None:
    """Put paused phones back to work."""
    from flywheel.phones import resume_devices

    with opened(workspace, create=False) as space:
        _show(resume_devices(space, names or (), tags=tag or ()), json)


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
    print_json({"removed": name}) if json else print(printable(f"Removed {name}."))


def _report(outcomes: list["Outcome"], json: bool) -> None:
    phones = [outcome.phone for outcome in outcomes if outcome.phone]
    if json:
        print_json(
            [_fields(o.phone) if o.phone else {"address": o.address, "error": o.message} for o in outcomes]
        )
    elif phones:
        _show(phones, json)
    sys.stdout.flush()
    for outcome in outcomes:
        if outcome.message:
            print(printable(outcome.message), file=sys.stderr)
    raise typer.Exit(0 if len(phones) == len(outcomes) else 2)


def _fields(phone: "Registration") -> dict[str, object]:
    return {
        "address": phone.address,
        **asdict(phone.info),
        "accounts": phone.accounts,
        "tags": phone.tags,
        "adb_server": phone.route.adb_server,
        "paused": phone.paused,
    }


def _show(phones: list["Registration"], json: bool) -> None:
    from flywheel.phones import NONE_REGISTERED

    if json:
        print_json([_fields(phone) for phone in phones])
    elif not phones:
        print(f"{NONE_REGISTERED}.")
    else:
        rows = [_row(phone) for phone in phones]
        columns = [title for title in rows[0] if any(row[title] for row in rows)]
        print_table(columns, [[row[title] or None for title in columns] for row in rows])


def _row(phone: "Registration") -> dict[str, object]:
    info = phone.info
    return {
        "address": phone.name,
        "model": info.model,
        "system": f"{'iOS' if info.platform == 'ios' else 'Android'} {info.system}",
        "size": "{}x{}".format(*info.size),
        "locale": info.locale,
        "driver": info.driver,
        "apps": len(info.apps),
        "accounts": ", ".join(phone.accounts),
        "tags": ", ".join(phone.tags),
        "state": "paused" if phone.paused else "",
    }
