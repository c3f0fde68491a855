"""`flywheel map`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from flywheel.cli import map_crawl, map_tasks
from flywheel.cli.options import Folder, Json, opened
from flywheel.cli.output import print_json, print_table, printable

if TYPE_CHECKING:
    from flywheel.workspace import Workspace

app = typer.Typer(help="Map an app's screens, and find the way through them with no model.")
app.command()(map_crawl.crawl)

_APP = "An app's name or package, or a map's file: one of ours, or PhoneCLI's."


@app.command()
def show(
    name: Annotated[str | None, typer.Argument(metavar="[APP|FILE]", help=_APP)] = None,
    picture: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw it as .png, .svg or .pdf.")
    ] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """A map's screens, and the taps that lead to them. With no name, the maps that there are.

    Example: flywheel map show Settings --picture settings.png
    """
    from flywheel.maps.drawing import draw_map, tree_lines
    from flywheel.maps.files import find_map

    with opened(workspace, create=False) as space:
        if name is None and picture is None:
            return _list(space, json)
        if name is None:
            raise typer.BadParameter("name the app to draw", param_hint="--picture")
        app_map = find_map(space, name)
    if picture:
        draw_map(app_map, picture)
    if json:
        return print_json(app_map)
    head = f"{app_map.app} ({app_map.package} on {app_map.platform}), screens: {len(app_map.screens)}"
    drawn = [f"Drawn in {picture}"] if picture else []
    return print(printable("\n".join([head, *tree_lines(app_map), *drawn])))


def _list(workspace: "Workspace", json: bool) -> None:
    from flywheel.maps.files import list_maps

    found = list_maps(workspace)
    unread = [str(error) for error in found.values() if isinstance(error, Exception)]
    rows = [
        {"app": m.app, "package": m.package, "platform": m.platform, "screens": len(m.screens), "file": path}
        for path, m in found.items()
        if not isinstance(m, Exception)
    ]
    if json:
        print_json({"maps": rows, "unreadable": unread})
        return
    if rows:
        print_table([*rows[0]], [[*row.values()] for row in rows])
    for line in unread if found else ["There is no map yet; make one with `flywheel map crawl APP`."]:
        print(printable(line))


@app.command()
def go(
    name: Annotated[str, typer.Argument(metavar="APP|FILE", help=_APP)],
    screen: Annotated[str, typer.Argument(help="Its id, title or alias, or the row that leads to it.")],
    via: Annotated[
        list[str] | None, typer.Option(metavar="LABEL", help="The row to take, where several lead there.")
    ] = None,
    device: Annotated[str | None, typer.Option(help="Else the first free phone that has the app.")] = None,
    repair: Annotated[bool, typer.Option(help="Mend the map where the app has changed.")] = True,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="A row, such as `Sign up`, that only opens a screen."),
    ] = None,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Take a phone to a screen, by the shortest way. The status is 1 if it does not arrive.

    Example: flywheel map go Settings "Font size"

    Example: flywheel map go Contacts "Change phone" --via Voicemail
    """
    from flywheel.maps.replay.command import go_to_screen

    with opened(workspace, create=False) as space:
        journey = go_to_screen(
            space, name, screen, via=via or (), device=device, repair=repair, allow=allow or ()
        )
    if json:
        print_json(journey)
    else:
        lines = [f"Broken: {edge}" for edge in journey.broken if edge != journey.stopped]
        lines += [f"Repair: {repair}" for repair in journey.repairs]
        lines += [f"Saved in {journey.saved}"] if journey.saved else []
        took = f"{len(journey.steps)} step{'s' * (len(journey.steps) != 1)}, {journey.seconds:.1f} s"
        ending = f"is on {journey.screen} ({took})" if journey.arrived else f"stopped: {journey.stopped}"
        print(printable("\n".join([*lines, f"{journey.device} {ending}"])))
    if not journey.arrived:
        raise typer.Exit(1)


app.command()(map_tasks.tasks)
