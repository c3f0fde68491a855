"""What a repair changes in a map. Ids, aliases and descriptions stay."""

from collections.abc import Iterable

from flywheel.maps.records import AppMap, MapElement, MapScreen
from flywheel.maps.ways import Edge, first_ways, links

_SAME_PAGE = 0.6


def is_whole(old: MapScreen, seen: MapScreen, broken: Edge) -> bool:
    """Whether it shows at least half of what else it had."""
    others = {e.label for e in old.elements if e.fixed and e.label != broken.label}
    return 2 * len(others & _labels(seen)) >= max(len(others), 1)


def resurveyed(app_map: AppMap, id_: str, seen: MapScreen, broken: Edge) -> AppMap:
    """What is new on the screen is left to be tapped, and so is the broken edge. Nothing else is lost."""
    old = app_map.by_id[id_]
    known = {e.label: e for e in old.elements if (id_, e.label, e.leads_to) != broken}

    def joined(now: MapElement) -> MapElement:
        was = known.get(now.label)
        if was and was.shape and was.kind == now.kind:
            return was.model_copy(update=now.model_dump(include={"center", "scrolls", "listed", "shape"}))
        leads_to = was.leads_to if was and not was.shape and now.kind == "button" else None
        fixed = now.fixed and not (old.title_varies and now.kind == "text")
        written = {
            "skipped": now.skipped or (was.skipped if was else ""),
            "aliases": _aliases(old, now.label),
        }
        return now.model_copy(update={"leads_to": leads_to, "fixed": fixed, **written})

    unseen = (e for e in known.values() if e.label not in _labels(seen) and (e.leads_to or e.aliases))
    about = {"title": "" if old.title_varies else seen.title, "tab": seen.tab, "floats": seen.floats}
    new = old.model_copy(update={**about, "elements": (*map(joined, seen.elements), *unseen)})
    return _with(app_map, (new if screen is old else screen for screen in app_map.screens))


def rejoined(old: AppMap, new: AppMap, broken: Edge) -> AppMap:
    """After the crawl. The screen that was cut off keeps its id, and the row to it its aliases."""
    lost = old.by_id[broken.to]
    if broken.to not in first_ways(new):
        added = [screen for screen in new.screens if screen.id not in old.by_id and not screen.anomaly]
        twins = [screen for screen in added if _likeness(screen, lost) >= _SAME_PAGE] or [
            screen for screen in added if screen.title == (lost.title or broken.label)
        ]
        if twins:
            new = _renamed(new, max(twins, key=lambda screen: _likeness(screen, lost)), lost, broken)
    way = first_ways(new).get(broken.to)
    if not way:
        return _with(old, new.screens)
    door, aliases = way[-1], _aliases(old.by_id[broken.source], broken.label)
    leads_there = any(edge.to == broken.to for edge, _ in links(new, new.by_id[broken.source]))

    def row(id_: str, element: MapElement) -> MapElement:
        if (id_, element.label) == door[:2]:
            return element.model_copy(update={"aliases": element.aliases or aliases})
        return element.model_copy(update={"aliases": ()}) if (id_, element.label) == broken[:2] else element

    def mended(screen: MapScreen) -> MapScreen:
        has_moved = (screen.id, screen.back) == (broken.to, broken.source) and not leads_there
        elements = tuple(row(screen.id, element) for element in screen.elements)
        return screen.model_copy(
            update={"back": door.source if has_moved else screen.back, "elements": elements}
        )

    return _with(old, map(mended, new.screens))


def _renamed(app_map: AppMap, twin: MapScreen, lost: MapScreen, broken: Edge) -> AppMap:
    """The crawl took the lost screen, with its new title or its new rows, for another."""

    def name(id_: str | None) -> str | None:
        return lost.id if id_ == twin.id else id_

    def pointed(screen: MapScreen) -> MapScreen:
        elements = tuple(e.model_copy(update={"leads_to": name(e.leads_to)}) for e in screen.elements)
        return screen.model_copy(update={"back": name(screen.back), "elements": elements})

    aliases = (*lost.aliases, *({lost.title} - {"", twin.title, *lost.aliases}))
    heir = lost.model_copy(update={"aliases": aliases})
    kept = (heir if screen.id == lost.id else screen for screen in app_map.screens if screen is not twin)
    return resurveyed(_with(app_map, map(pointed, kept)), lost.id, twin, broken)


def _with(app_map: AppMap, screens: Iterable[MapScreen]) -> AppMap:
    """Not by `model_copy`, which would keep `by_id`."""
    return AppMap(**app_map.model_dump(exclude={"screens"}), screens=tuple(screens))


def _labels(screen: MapScreen) -> set[str]:
    return {element.label for element in screen.elements}


def _likeness(one: MapScreen, other: MapScreen) -> float:
    return len(_labels(one) & _labels(other)) / max(len(_labels(one) | _labels(other)), 1)


def _aliases(screen: MapScreen, label: str | None) -> tuple[str, ...]:
    return next((element.aliases for element in screen.elements if element.label == label), ())
