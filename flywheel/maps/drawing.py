"""Draws a map: as a tree of text, or as a picture."""

import io
import logging
import warnings
from collections import defaultdict
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from device_farm.errors import InputError
from device_farm.store.atomic import write_file
from flywheel.maps.records import AppMap, MapScreen
from flywheel.maps.ways import first_ways, links

_FORMATS = (".png", ".svg", ".pdf")
_TALLEST_PNG = 400
_COLUMN, _BOX, _ROW = 3.7, 2.1, 0.55
"""In inches."""

log = logging.getLogger(__name__)


class Branch(NamedTuple):
    screen: MapScreen
    parent: str | None
    depth: int
    taps: tuple[str, ...]
    """The labels that lead here from the parent."""

    @property
    def tap(self) -> str:
        return f"{self.taps[0]} (+{len(self.taps) - 1})" if self.taps[1:] else "".join(self.taps)


def branches(app_map: AppMap) -> list[Branch]:
    """Each screen once, under its parent on the shortest way; then those that no way leads to."""
    ways, children = first_ways(app_map), defaultdict(list)
    for id_, way in ways.items():
        parent = way[-1].source if way else None
        taps = (
            [edge.label for edge, _ in links(app_map, app_map.by_id[parent]) if edge.to == id_]
            if parent
            else []
        )
        children[parent].append(Branch(app_map.by_id[id_], parent, len(way), tuple(map(str, taps))))
    found, pending = [], list(children[None])
    while pending:
        found.append(branch := pending.pop())
        pending += reversed(children[branch.screen.id])
    return found + [Branch(screen, None, 0, ()) for screen in app_map.screens if screen.id not in ways]


def tree_lines(app_map: AppMap) -> list[str]:
    every, lines, stems = branches(app_map), [], [""]
    last = {branch.parent: branch for branch in every}
    for branch in every:
        ends = last[branch.parent] is branch
        fork = f"{stems[branch.depth - 1]}{'└─' if ends else '├─'} {branch.tap} > " if branch.depth else ""
        if branch.depth:
            stems[branch.depth :] = [stems[branch.depth - 1] + ("   " if ends else "│  ")]
        about = _cut(branch.screen.description, 70)
        notes = "; ".join(filter(None, [*_notes(app_map, branch), about]))
        lines.append(f"{fork}{branch.screen.id}  ({notes})".replace("\n", " "))
    return lines


def draw_map(app_map: AppMap, path: str | Path) -> Path:
    """As PNG, SVG or PDF, by the name's ending. Faint lines are the taps that are on no shortest way."""
    from matplotlib import font_manager, rc_context

    path, every = Path(path), branches(app_map)
    if (suffix := path.suffix.lower()) not in _FORMATS:
        raise InputError(f"{path}: end the picture's name in {', '.join(_FORMATS)}")
    if suffix == ".png" and len(every) > _TALLEST_PNG:
        raise InputError(
            f"A PNG holds up to {_TALLEST_PNG} screens, and this map has {len(every)}; draw an .svg"
        )
    chinese = str(files("noto_cjk_sans_otc") / "NotoSansCJK-Regular.ttc")
    font_manager.fontManager.addfont(chinese)
    fonts = ["DejaVu Sans", font_manager.get_font(chinese).family_name, "sans-serif"]
    with (
        rc_context({"text.parse_math": False, "svg.fonttype": "none", "font.family": fonts, "font.size": 9}),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        write_file(path, _picture(app_map, every, suffix[1:]))
    if suffix != ".svg" and any("missing from font" in str(warning.message) for warning in caught):
        log.warning("The fonts lack some of this map's characters. An .svg leaves them to its viewer.")
    return path


def _picture(app_map: AppMap, every: list[Branch], kind: str) -> bytes:
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle

    places: dict[str, tuple[float, float]] = {}
    y = 0.35
    for before, branch in zip([None, *every], every, strict=False):
        y += 0 if before and branch.parent == before.screen.id else _ROW
        places[branch.screen.id] = 0.2 + branch.depth * _COLUMN, y
    width, height = max(x for x, _ in places.values()) + _BOX + 0.2, y + _ROW
    figure = Figure(figsize=(max(width, 6), height), dpi=100)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, max(width, 6)), ylim=(height, 0))
    axes.set_axis_off()
    axes.text(0.2, 0.35, _cut(f"{app_map.app} on {app_map.platform}", 50), size=14)
    ways, others = [], []
    for branch in every:
        screen, (x, y) = branch.screen, places[branch.screen.id]
        colour = "#fed7aa" if screen.anomaly else "#e5e7eb" if screen.floats else "#dbeafe"
        axes.add_artist(Rectangle((x, y - 0.22), _BOX, 0.44, facecolor=colour, edgecolor="#64748b", zorder=2))
        axes.text(x + 0.07, y - 0.03, _cut(screen.id, 25), size=10)
        axes.text(x + 0.07, y + 0.15, _cut("; ".join(_notes(app_map, branch)), 37), size=7, color="#475569")
        if branch.parent:
            start, above = places[branch.parent][0] + _BOX, places[branch.parent][1]
            ways.append([(start, above), (start + 0.12, above), (start + 0.12, y), (x, y)])
            axes.text(start + 0.18, y - 0.05, _cut(branch.tap, 22), size=8)
        others += [((x + _BOX, y), to) for to in {edge.to for edge, _ in links(app_map, screen)}]
    parents = {b.screen.id: (places[b.parent][0] + _BOX, places[b.parent][1]) for b in every if b.parent}
    faint = [(start, places[to]) for start, to in others if parents.get(to) != start]
    axes.add_collection(
        LineCollection(faint, colors="#cbd5e1", linewidths=0.7, linestyles="dashed", zorder=0)
    )
    axes.add_collection(LineCollection(ways, colors="#334155", linewidths=1))
    figure.savefig(image := io.BytesIO(), format=kind)
    return image.getvalue()


def _notes(app_map: AppMap, branch: Branch) -> list[str]:
    screen = branch.screen
    nowhere = sum(e.leads_to is not None and e.leads_to not in app_map.by_id for e in screen.elements)
    notes = {
        "no way here": branch.parent is None and screen is not app_map.screens[0],
        screen.anomaly or "": screen.anomaly,
        "stale": screen.stale,
        f"titled {screen.title}": screen.title and screen.title not in (*branch.taps, app_map.app, screen.id),
        f"{len(screen.elements)} element{'s' * (len(screen.elements) != 1)}": True,
        f"{nowhere} to no screen": nowhere,
    }
    return [note for note, holds in notes.items() if holds]


def _cut(text: str, cells: int) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if cell_len(text) <= cells else set_cell_size(text, cells - 1).rstrip() + "…"
