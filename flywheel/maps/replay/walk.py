"""One journey through a map: what is in the way, where each edge led, and which to take next."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from anomaly_taxonomy.detect.screen import Finding
from anomaly_taxonomy.taxonomy import causes
from device_farm.actions import BACK, WAIT, Action, Target
from device_farm.episodes.guard import is_launcher, is_system, risk_of
from device_farm.episodes.records import Prefix
from device_farm.screen import Screen
from flywheel.maps.records import MapScreen
from flywheel.maps.replay.search import Search, shows_row
from flywheel.maps.screens.moves import past, way_out
from flywheel.maps.screens.reading import Item, view_of
from flywheel.maps.screens.recognise import locate
from flywheel.maps.screens.words import says, why_avoided
from flywheel.maps.ways import Arrived, Broken, Edge, Fault, Goal, Restart, Ways, links

if TYPE_CHECKING:
    from flywheel.maps.replay.navigator import Navigator

_RESTART_COST = 3
"""In inputs: it takes two, and an app is slow to start."""
_LIMITS = {"open": 3, "restart": 2, "escape": 8, "cover": 30, "tap": 3, "back": 2}
_SAME_COVER, _PATIENCE, _ESCAPES_TO_A_RESTART = 8, 2, 2
_MOST_ROWS_TRIED = 2
_OF_THE_PHONE = ("PASSWORD_REQUIRED", "TEMPORARY_TAKEOVER", "TAKEOVER_EXIT")


class Walk:
    """One journey. Each step that `look` gives is taken to have been made, unless it is `overruled`."""

    def __init__(
        self, navigator: "Navigator", goal: Goal, *, may_restart: bool = False, through: Edge | None = None
    ) -> None:
        self._navigator, self._map, self._goal = navigator, navigator.app_map, goal
        self._detector, self._may_restart = navigator.detector.offline(), may_restart
        self._ways = Ways(self._map, goal, through)
        self._taken = 0
        self.broken: dict[Edge, Broken] = {}
        self.doing = ""
        """The last step, in words."""
        self.overruled()

    def overruled(self) -> None:
        self._tries: Counter[tuple[str, Edge | None]] = Counter()
        self._covers: Counter[str] = Counter()
        self._shut: set[Edge] = set()
        """Not worth trying, though no fault: a Back that led elsewhere, and the siblings of a broken row."""
        self._search: Search | None = None
        self._pending: Edge | None = None
        """The edge whose landing has yet to be checked."""
        self._doubted: Edge | None = None
        """It led to an unknown screen, which may yet prove to be a pop-up."""
        self._backed_from: Screen | None = None
        self._stranger = self._disturbed = False
        self._waits, self._tapped = 0, ""
        self._tapped_among: tuple[Item, ...] = ()

    def look(self, prefix: Prefix) -> Target | Arrived | Broken | Restart:
        screen = prefix.screen
        if self._goal.screen not in self._map.by_id or self._ways.rows is None:
            return self._no_way()
        here, finding = self._located(screen), self._detector.find(screen)
        step = (
            (finding and self._face(prefix, finding, here))
            or self._land(screen, here)
            or self._on(screen, here)
        )
        if isinstance(step, Target) and (risk := risk_of(step.action, screen)):
            return Broken("guard", _guarded(risk))
        return step

    def _located(self, screen: Screen) -> MapScreen | None:
        """Where the screen alone leaves a doubt, the way there settles it."""
        here, edge = locate(self._map, screen), self._pending
        if edge is None:
            return here
        due = self._map.by_id[edge.to]
        if here is None:
            is_ours = screen.app in (self._map.package, self._map.app) and not view_of(screen).floats
            is_its_page = edge.label and due.title_varies and shows_row(screen, self._tapped)
            return due if is_ours and is_its_page else None
        # Some maps hold one screen twice.
        same = here.title == due.title and {e.label for e in here.elements} == {e.label for e in due.elements}
        return due if same and (here.tab, here.floats) == (due.tab, due.floats) else here

    def _face(self, prefix: Prefix, finding: Finding, here: MapScreen | None) -> Target | Broken | None:
        """None for a finding that is not in the way."""
        cause, screen = causes()[finding.cause], prefix.screen
        of_the_page = cause.tactic == "hand_off" and cause.advice is None
        if here and (finding.doubtful or cause.name == "RESULT_NOT_FOUND"):
            return None
        mapped = here is not None and here.anomaly == cause.name
        if mapped and here and here.id == self._goal.screen:
            return None
        if not self._pending and (of_the_page or (mapped and cause.name == "LOGIN_REQUIRED")):
            return None  # The phone was left there, and Back is no way round it.
        if self._is_other(screen) and cause.name not in _OF_THE_PHONE and not self._tries["open", None]:
            return None
        self._disturbed, self._search = self._disturbed or cause.name != "loading", None
        # What the instruction says of permissions is a model's to weigh.
        target = past(finding, replace(prefix, instruction=""), self._detector)
        self._covers[cause.name] += 1
        if target and self._covers[cause.name] <= _SAME_COVER and self._may("cover"):
            self.doing = f"{'wait out' if target.action.kind == 'wait' else 'dismiss'} {cause.name}"
            return target
        return Broken(
            "anomaly", f"{cause.name} is in the way ({finding.evidence})", self._pending, cause.name
        )

    def _land(self, screen: Screen, here: MapScreen | None) -> Target | None:
        """Checks where the last edge led. A wait, if it is too soon to say."""
        if (edge := self._pending) is None:
            if here and self._doubted and here.id == self._doubted.to:
                del self.broken[self._doubted]  # What Back closed was lying over the right screen.
                self._taken = self._ways.after(self._taken, self._doubted)
            self._doubted = None if here else self._doubted
            return None
        stayed = here is not None and here.id == edge.source
        if here and here.id == edge.to:
            self._taken = self._ways.after(self._taken, edge)
            self._covers.clear()
        elif edge.label is None:
            if not stayed:
                self._shut.add(edge)
        elif is_launcher(screen.app) or (self._disturbed and (stayed or here is self._map.screens[0])):
            pass  # A pop-up took the tap, or the app crashed.
        elif (stayed or here is None) and self._waits < _PATIENCE:
            # A slow page may yet come, so its row is never pressed again.
            self._waits, self.doing = self._waits + 1, "wait"
            return Target(WAIT)
        else:
            self._astray(edge, screen, here)
        self._pending = None
        return None

    def _astray(self, edge: Edge, screen: Screen, here: MapScreen | None) -> None:
        if here and here.id == edge.source:
            if view_of(screen).items == self._tapped_among:
                self._break(edge, "dead", "tapping it does nothing")
            else:  # It may have become a toggle, so no repair tries it again.
                self._break(edge, "acts", "tapping it changed its own screen; check what that did")
            return
        unknown = f"a screen that the map lacks ({view_of(screen).title or screen.summary()})"
        landing = here.id if here else screen.app if self._is_other(screen) else unknown
        self._break(edge, "astray", f"it leads to {landing}")
        self._doubted = None if here else edge

    def _on(self, screen: Screen, here: MapScreen | None) -> Target | Arrived | Broken | Restart:
        if here:
            self._note_rows(screen, here)
            if (here.id, self._taken) == (self._goal.screen, len(self._ways.rows or ())):
                return Arrived(here)
        while True:
            avoided = self._shut.union(self.broken)
            afresh = self._ways.shortest(self._map.screens[0].id, 0, avoided)
            way = self._ways.shortest(here.id, self._taken, avoided) if here else None
            if here is None or way is None:
                return self._recover(screen) if afresh or self._doubted else self._no_way()
            if any(map(self._refuses, way.edges)):
                continue
            if afresh and afresh.cost + _RESTART_COST < way.cost and (restart := self._restart()):
                return restart
            if target := self._take(way.edges[0], screen, here):
                return target

    def _note_rows(self, screen: Screen, here: MapScreen) -> None:
        for at, row in enumerate(self._ways.rows or ()):
            if here.id == row.to and shows_row(screen, str(row.label)) and at <= self._taken:
                self._taken = max(self._taken, at + 1)
            elif here.id == row.source or (here.id == row.to and not self._tries["tap", row]):
                self._taken = min(self._taken, at)

    def _refuses(self, edge: Edge) -> bool:
        """A crawl leaves such a label alone, so a person or another program has put it in the map."""
        label = edge.label
        if label is None or label in (*self._navigator.allow, *self._goal.via):
            return False
        asked = any(words.casefold() in label.casefold() for words in self._map.avoid)
        opens = says("opens", label) or says("closes", label)
        if why := "the map says to avoid it" if asked else "" if opens else why_avoided(label):
            self.broken[edge] = Broken(
                "guard", f"it is not tapped, as {why}; if it only opens a screen, --allow it", edge
            )
        return bool(why)

    def _take(self, edge: Edge, screen: Screen, here: MapScreen) -> Target | None:
        """None if it proves that it cannot be taken."""
        if edge.label is None:
            if not self._may("back", edge):
                self._shut.add(edge)
                return None
            self._pending, self._search = edge, None
            return self._back(screen)
        if self._search is None or self._search.edge != edge:
            exact = edge in (self._ways.rows or ())
            self._search = Search(here, edge, exact, {e.label for e in self.broken if e.source == here.id})
        search, self._stranger = self._search, False
        item = search.item(screen)
        if item is None and (scroll := search.scroll(screen)):
            self.doing = f"scroll {scroll.action.direction} for {edge.label!r}"
            return scroll
        self._search, self._stranger = None, item is None and search.is_content
        if (item := item or search.stranger(screen, self._map.avoid)) is None:
            self._break(edge, "missing", f"{here.id} has no {edge.label!r}")
            self._shut |= {edge._replace(label=row.label) for row in search.rows}
            return None
        if not self._stranger:
            edge = edge._replace(label=search.label)
        target = screen.touch(item.element)
        if item.mapped.kind not in search.kinds:
            self._break(edge, "changed", f"it is now a {item.mapped.kind}")
        elif risk := risk_of(target.action, screen):
            self.broken[edge] = Broken("guard", _guarded(risk), edge)
        elif not item.element.enabled:
            self.broken[edge] = Broken("content", "it is disabled", edge)
        elif not self._may("tap", edge):
            self.broken[edge] = Broken(
                "lost", "the app closes, or something gets in the way, each time", edge
            )
        elif not self._refuses(edge):
            self._pending, self._waits, self._disturbed, self._backed_from = edge, 0, False, None
            self._tapped, self.doing = item.mapped.label, f"tap {item.mapped.label!r}"
            self._tapped_among = view_of(screen).items
            return target
        return None

    def _recover(self, screen: Screen) -> Target | Broken | Restart:
        """From where the map knows no way."""
        self._search = None
        if screen.app and screen.app not in (self._map.package, self._map.app) and not is_system(screen.app):
            if not self._may("open"):
                return Broken("lost", f"{self._map.app} does not open; {screen.app} stays in front")
            self.doing = f"open {self._map.app}"
            return Target(Action("open_app", app=self._navigator.app or self._map.package))
        is_due = self._tries["escape", None] >= _ESCAPES_TO_A_RESTART * (1 + self._tries["restart", None])
        if is_due and (restart := self._restart()):
            return restart
        if not self._may("escape"):
            return Broken("lost", f"the map lacks the screen that shows {screen.summary()}")
        return self._back(screen)

    def _back(self, screen: Screen) -> Target:
        """By the key; or, once that has done nothing, by the screen's own way out."""
        stuck = self._backed_from is not None and screen.looks_like(self._backed_from)
        self._backed_from = screen
        way = way_out(screen) if stuck else None
        self.doing = f"tap {way.mapped.label!r}" if way else "back"
        return screen.touch(way.element) if way else Target(BACK)

    def _restart(self) -> Restart | None:
        if not (self._may_restart and self._may("restart")):
            return None
        self._taken, self._search, self._doubted, self.doing = 0, None, None, f"restart {self._map.app}"
        return Restart()

    def _no_way(self) -> Broken:
        through = f" through {', '.join(map(repr, self._goal.via))}" if self._goal.via else ""
        last = next(reversed(self.broken.values()), None)
        return last or Broken("lost", f"the map has no way to {self._goal.screen}{through}")

    def _break(self, edge: Edge, kind: Fault, reason: str) -> None:
        """That a row of the user's has gone says nothing about the app."""
        self.broken[edge] = Broken("content" if self._stranger else kind, reason, edge)
        doors = {door for door, _ in links(self._map, self._map.by_id[edge.source]) if door.to == edge.to}
        if len(doors & self.broken.keys()) >= _MOST_ROWS_TRIED:
            self._shut |= doors

    def _may(self, step: str, edge: Edge | None = None) -> bool:
        self._tries[step, edge] += 1
        return self._tries[step, edge] <= _LIMITS[step]

    def _is_other(self, screen: Screen) -> bool:
        ours = screen.app in ("", self._map.package, self._map.app)
        return not (ours or is_system(screen.app) or is_launcher(screen.app))


def _guarded(risk: str) -> str:
    return f"the guard stopped a touch that would {risk.replace('_', ' ')}"
