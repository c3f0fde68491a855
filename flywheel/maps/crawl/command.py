"""A crawl on the workspace's phones, kept in its `maps` folder."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from anomaly_taxonomy.chat import Chat
from device_farm.episodes.chores import require_awake
from device_farm.errors import DeviceError, InputError
from device_farm.fleet.hold import Hold, Slot, is_held
from device_farm.store.atomic import write_file
from flywheel.collecting.detection import detector_of
from flywheel.config import Config
from flywheel.devices.phones import holding, is_virtual, list_devices, slots
from flywheel.devices.roster import slot_of
from flywheel.maps.crawl.chart import Chart
from flywheel.maps.crawl.describing import described
from flywheel.maps.crawl.run import DEFAULT_LIMITS, CrawlLimits, afresh, crawl
from flywheel.maps.files import MapFile, map_path
from flywheel.maps.naming import resolve_app
from flywheel.maps.records import AppMap
from flywheel.maps.screens.caution import why_unread
from flywheel.progress import Progress, silent
from flywheel.workspace import Workspace

_LANGUAGE_CURE = (
    "Set it to one of those. Or, with an account that you can lose, run `flywheel map crawl --any-language`, "
    "and --avoid that language's words for delete, pay, send and sign out"
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Crawled:
    app_map: AppMap
    path: Path
    left: int
    """The taps that a limit has left for the next crawl."""
    phones: tuple[str, ...]


def crawl_app(
    workspace: Workspace,
    config: Config,
    app: str,
    *,
    devices: Sequence[str] = (),
    phones: int = 4,
    limits: CrawlLimits = DEFAULT_LIMITS,
    avoid: Sequence[str] = (),
    fresh: bool = False,
    describe: bool = False,
    any_language: bool = False,
    progress: Progress = silent,
) -> Crawled:
    """Maps an app, given by its name or package, or carries on with its map. `fresh` goes over it all again.

    It takes up to `phones` of the `devices`, or else of the config's. Raises DeviceError if all are lost.
    """
    if not all(words.strip() for words in avoid):
        raise InputError("The words to avoid are empty; give some, as in --avoid Redeem")
    if (endpoint := config.teacher or config.judge) is None and describe:
        raise InputError("Describing needs a model; set `teacher` or `judge` in the config")
    if chat := Chat(endpoint) if endpoint and describe else None:
        chat.check()
    offered = [*map(slot_of, list_devices(workspace, devices))] if devices else slots(workspace, config.farm)
    # Virtual phones share this process, so several would be no quicker.
    most = 1 if not devices and is_virtual(workspace, config.farm) else phones
    with _holding_alike(offered, app, most, any_language) as (name, package, held):
        info = next(iter(held.values())).info
        file = MapFile(map_path(workspace, package, info.platform))
        known = file.app_map
        if known and (fresh or known.app_version != info.apps.get(package, "")):
            _keep_copy(file.path, known)
            known = afresh(known)
        app_map = file.save(
            crawl(
                [hold.device for hold in held.values()],
                known.app if known else name,
                package,
                limits,
                known,
                avoid=[words.strip() for words in avoid],
                detector=detector_of(workspace),
                save=file.save,
                progress=progress,
            )
        )
    if chat:
        file = MapFile(file.path)
        for grown in described(file.app_map or app_map, chat, progress):
            app_map = file.save(grown)
    return Crawled(app_map, file.path, len(list(Chart(app_map).frontier())), tuple(held))


@contextmanager
def _holding_alike(
    offered: Sequence[Slot], app: str, most: int, any_language: bool
) -> Iterator[tuple[str, str, dict[str, Hold]]]:
    """The first free phone that has the app, and others with the same version of it in the same language."""
    held: dict[str, Hold] = {}
    errors: dict[str, DeviceError | InputError] = {}
    name, package, wanted = "", "", None
    with ExitStack() as kept:
        for slot in sorted(offered, key=_last_resort):
            if len(held) == most or (held and is_held(slot.id)):
                break
            try:
                with ExitStack() as trial:
                    hold = trial.enter_context(holding(slot))
                    info = hold.info
                    if not any_language and (unread := why_unread(info.locale)):
                        raise InputError(f"{slot.name} {unread}. {_LANGUAGE_CURE}")
                    found = resolve_app(app, info.platform, info.apps)
                    edition = found[1], info.platform, info.apps.get(found[1]), info.locale
                    if wanted not in (None, edition):
                        raise InputError("It has another platform, version or language than the first")
                    hold.clear_up()
                    require_awake(hold.device.health())
                    (name, package), wanted, held[slot.name] = found, edition, hold
                    kept.push(trial.pop_all())
            except (DeviceError, InputError) as error:
                errors[slot.name] = error
        if not held:
            raise next(iter(errors.values()))
        for phone, reason in errors.items():
            log.warning("%s is left out. %s", phone, reason)
        yield name, package, held


def _last_resort(slot: Slot) -> tuple[bool, bool]:
    """An iPhone cannot say that it lacks an app, so Android phones are asked first."""
    return not slot.private and is_held(slot.id), slot.info is not None and slot.info.platform == "ios"


def _keep_copy(path: Path, app_map: AppMap) -> None:
    """A fresh crawl may be cut short, or meet an outage. Its half map does not replace the copy."""
    copy = path.with_name(f"{path.name}.old")
    if not (copy.exists() and any(Chart(app_map).frontier())):
        write_file(copy, path.read_bytes())
    log.info("Going over the whole app again. The map as it was is in %s", copy)
