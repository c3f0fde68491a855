"""`flywheel map crawl`."""

from collections import Counter
from typing import Annotated

import typer

from flywheel.cli.options import Folder, Json, Settings, configured, opened
from flywheel.cli.output import counted, print_json, printable, showing_progress


def crawl(
    app: Annotated[str, typer.Argument(metavar="APP", help="Its name or its package.")],
    settings: Settings = None,
    devices: Annotated[
        list[str] | None, typer.Option("--device", metavar="DEVICE", help="Use this phone. Repeat for more.")
    ] = None,
    tags: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="Use phones that have this tag.")
    ] = None,
    phones: Annotated[int, typer.Option(min=1, help="At most this many phones at once.")] = 4,
    screens: Annotated[int, typer.Option(min=1, help="Stop once the map has this many screens.")] = 200,
    depth: Annotated[int, typer.Option(min=0, help="Go this many taps from the first screen at most.")] = 8,
    minutes: Annotated[float, typer.Option(min=0.01, max=10_000, help="Stop after this long.")] = 60,
    scrolls: Annotated[int, typer.Option(min=0, help="A list longer than this is taken for a feed.")] = 12,
    avoid: Annotated[
        list[str] | None, typer.Option(metavar="WORDS", help="Tap nothing that says this. Repeat for more.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Go over the whole app again.")] = False,
    describe: Annotated[
        bool, typer.Option("--describe", help="Have the config's teacher or judge describe each screen.")
    ] = False,
    any_language: Annotated[
        bool, typer.Option("--any-language", help="Crawl a phone whose words it cannot judge. It may delete.")
    ] = False,
    workspace: Folder = None,
    json: Json = False,
) -> None:
    """Explore an app and write its map. The same command carries on after a limit or a crash.

    It flips no switch, types nothing, and leaves alone what its label says would change something. It cannot know what a tap will do, so use a test account.

    Example: flywheel map crawl Settings

    Example: flywheel map crawl com.example.shop --tag test --avoid Coupons
    """  # noqa: E501
    from flywheel.devices.phones import list_devices
    from flywheel.maps.crawl.chart import CHANGES, FLIPS
    from flywheel.maps.crawl.command import crawl_app
    from flywheel.maps.crawl.run import CrawlLimits

    with opened(workspace) as space, showing_progress() as progress:
        tagged = [phone.name for phone in list_devices(space, tags=tags) if not phone.paused] if tags else []
        if tags and not tagged:
            raise typer.BadParameter("every phone that has it is paused", param_hint="--tag")
        crawled = crawl_app(
            space,
            configured(space, settings),
            app,
            devices=[*(devices or ()), *tagged],
            phones=phones,
            limits=CrawlLimits(screens=screens, depth=depth, minutes=minutes, scrolls=scrolls),
            avoid=avoid or (),
            fresh=fresh,
            describe=describe,
            any_language=any_language,
            progress=progress,
        )
    app_map = crawled.app_map
    if json:
        about = {"path": crawled.path, "left": crawled.left, "phones": crawled.phones}
        print_json(app_map.model_dump(mode="json") | about)
        return
    buttons = [e for screen in app_map.screens for e in screen.elements if e.kind == "button"]
    lines = [
        f"{app_map.app}: {len(app_map.screens)} screens and {sum(bool(e.leads_to) for e in buttons)} ways "
        f"between them, found on {', '.join(crawled.phones)}. The map is {crawled.path}",
        *(
            f"{count} not tapped, as {why}."
            for why, count in Counter(e.skipped for e in buttons if e.skipped).most_common()
        ),
    ]
    if changed := [e.label for e in buttons if e.outcome.startswith((CHANGES, FLIPS))]:
        lines.append(f"These changed the screen that they are on, so check them: {', '.join(changed)}.")
    if walls := Counter(screen.anomaly for screen in app_map.screens if screen.anomaly):
        lines.append(f"Stopped at: {counted(walls)}.")
    if crawled.left:
        lines.append(f"A limit has left {crawled.left} taps. Run it again, with higher limits, to carry on.")
    print(printable("\n".join(lines)))
