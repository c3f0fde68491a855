"""Explores an app breadth-first, on several phones at once."""

import logging
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from anomaly_taxonomy.detect.detector import BUNDLED, Detector
from device_farm.device import Device
from device_farm.errors import DeviceError
from flywheel.maps.crawl.chart import Chart
from flywheel.maps.crawl.explorer import Explorer
from flywheel.maps.crawl.phone import Phone
from flywheel.maps.crawl.work import CrawlLimits, Work
from flywheel.maps.records import AppMap
from flywheel.progress import Progress, silent

__all__ = ["DEFAULT_LIMITS", "CrawlLimits", "afresh", "crawl"]

SAVE_EVERY_S = 2.0

DEFAULT_LIMITS = CrawlLimits()

log = logging.getLogger(__name__)


def crawl(
    devices: Sequence[Device],
    app: str,
    package: str,
    limits: CrawlLimits = DEFAULT_LIMITS,
    known: AppMap | None = None,
    *,
    avoid: Sequence[str] = (),
    only: Collection[str] | None = None,
    detector: Detector = BUNDLED,
    save: Callable[[AppMap], object] = lambda _: None,
    progress: Progress = silent,
) -> AppMap:
    """Taps what is `untried` in the known map, and all that it leads to. The caller holds the phones.

    With `only`, the known screens that have other ids, and are not stale, are merely passed through.
    `save` is called as the map grows, and however the crawl ends. Raises DeviceError if every phone is lost.
    """
    info = devices[0].info()
    avoid = tuple(dict.fromkeys((*(known.avoid if known else ()), *avoid)))
    start = AppMap(
        app=app,
        package=package,
        platform=info.platform,
        app_version=info.apps.get(package, ""),
        avoid=avoid,
        screens=known.screens if known else (),
    )
    passed = {s.id for s in start.screens if only is not None and s.id not in only and not s.stale}
    work = Work(Chart(start), limits, passed)
    phones = [Phone(device, package, detector.offline(), avoid, limits.scrolls) for device in devices]

    def report() -> AppMap:
        with work.turn:
            app_map, left = work.chart.as_map(), len(work.left())
        if work.began:
            save(app_map)
        progress(f"crawling {app}", work.done, work.done + left)
        return app_map

    try:
        with ThreadPoolExecutor(len(devices)) as threads:
            futures = [threads.submit(Explorer(work, phone).run) for phone in phones]
            try:
                while wait(futures, SAVE_EVERY_S, FIRST_EXCEPTION).not_done:
                    report()
                    if any(future.done() and future.exception() for future in futures):
                        break
            except KeyboardInterrupt:
                log.warning("Stopping after this tap. The map is saved, and the same command carries on.")
                raise
            finally:
                work.stop()
    finally:
        app_map = report()
    losses = [loss for future in futures if (loss := future.result())]
    if len(losses) == len(devices):
        raise DeviceError(losses[0])
    for loss in losses:
        log.warning("The crawl went on without a phone. %s", loss)
    return app_map


def afresh(app_map: AppMap) -> AppMap:
    """To be crawled again from the start. Its screens keep their ids, descriptions and aliases."""
    screens = tuple(screen.model_copy(update={"stale": True}) for screen in app_map.screens)
    return AppMap(**app_map.model_dump(exclude={"screens"}), screens=screens)
