"""One phone's moves in a crawl: looking past obstacles, scrolling, and going back."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from anomaly_taxonomy.detect.detector import Detector
from anomaly_taxonomy.detect.layers import is_mute
from anomaly_taxonomy.detect.screen import Finding
from device_farm.actions import BACK, HOME, WAIT, Action
from device_farm.device import Device
from device_farm.episodes.guard import is_launcher, is_system, risk_of
from device_farm.episodes.passwords import blanked
from device_farm.episodes.records import Prefix
from device_farm.errors import ActionRefused, DeviceError
from device_farm.screen import Screen
from flywheel.maps.crawl.chart import FLIPS
from flywheel.maps.records import MapElement, MapScreen
from flywheel.maps.screens.caution import why_skipped
from flywheel.maps.screens.moves import past, swipe, way_out
from flywheel.maps.screens.reading import Item, View, view_of
from flywheel.maps.screens.recognise import describe, find_item

_TRIES = {"TEMPORARY_TAKEOVER": 60, "loading": 8, "NETWORK_ERROR": 1, "PERMISSION_REQUEST": 0}
_DISMISSALS = 3
_NORMAL = ("RESULT_NOT_FOUND", "loading")
"""An empty list is a screen like any other, and so is one whose spinner never stops."""
_ANYWHERE = ("TEMPORARY_TAKEOVER", "TAKEOVER_EXIT")
_FOR_A_PERSON = ("CAPTCHA_VERIFICATION", "MANUAL_VERIFICATION_REQUIRED", *_ANYWHERE)
"""No restart is tried on these, as that would be a way round them."""
_SHORTEST_LIST = 0.12


class Phone:
    """`screen` is what the phone shows now, and `finding` the anomaly on that which could not be cleared."""

    def __init__(
        self, device: Device, package: str, detector: Detector, avoid: Sequence[str], scrolls: int
    ) -> None:
        self._device, self._package, self._detector = device, package, detector
        self._avoid, self._scrolls = avoid, scrolls
        self.screen = Screen((1, 1))
        self.finding: Finding | None = None
        self.cleared = ""
        """The obstacle that was dismissed after the last action."""
        self._tapped: set[str] = set()
        self._spinning: set[str] = set()

    @property
    def view(self) -> View:
        return view_of(self.screen)

    @property
    def is_outside(self) -> bool:
        return self.screen.app not in ("", self._package)

    def act(self, action: Action) -> None:
        self._device.act(action)
        tries: Counter[str] = Counter()
        self.cleared = ""
        while remedy := self._look(tries):
            with suppress(ActionRefused):
                self._device.act(remedy)

    def _look(self, tries: Counter[str]) -> Action | None:
        """Gives the action that may clear what is in the way."""
        screen = self._device.observe(screenshot=False)
        self.screen = screen = blanked(self._device.observe() if is_mute(screen) else screen)
        self.finding = finding = self._finding()
        cause = finding.cause if finding else "" if self.view.items or self.view.title else "blank"
        if cause == "TAKEOVER_EXIT":
            raise DeviceError("A person has taken the phone back")
        if cause in _NORMAL:
            self.finding = None
        tries[cause] += 1
        if cause == "loading" and (self.view.title in self._spinning or tries[cause] > _TRIES[cause]):
            self._spinning |= {self.view.title} - {""}
            return None
        if not cause or tries[cause] > _TRIES.get(cause, _DISMISSALS):
            return None
        if finding is None:
            return WAIT
        target = past(finding, Prefix("", (), screen), self._detector)
        if target is None or risk_of(target.action, screen):
            return None
        self.cleared = self.cleared if target.action == WAIT else cause
        return target.action

    def _finding(self) -> Finding | None:
        """Nothing is pressed in another app. A doubt counts against a pop-up, but not against a page."""
        finding, app = self._detector.find(self.screen), self.screen.app
        if finding is None or (finding.doubtful and not self.view.floats):
            return None
        elsewhere = self.is_outside and not (is_system(app) or is_launcher(app))
        return None if elsewhere and finding.cause not in _ANYWHERE else finding

    def tap(self, item: Item) -> None:
        self._tapped.add(item.mapped.label)
        self.act(self.screen.touch(item.element).action)

    def why_skipped(self, item: Item) -> str:
        return why_skipped(item, self.screen, self._avoid)

    def open(self) -> None:
        try:
            self.act(Action("open_app", app=self._package))
        except ActionRefused as refusal:
            raise DeviceError(str(refusal)) from refusal

    def restart(self) -> None:
        """Raises DeviceError if the app cannot then be seen."""
        if not (self.finding and self.finding.cause in _FOR_A_PERSON):
            self._device.stop_app(self._package)
            self.open()
        if self.finding:
            cause, evidence = self.finding.cause, self.finding.evidence
            why = "a crawl agrees to nothing for you, so " * (cause == "consent_notice")
            raise DeviceError(f"The phone shows {cause} ({evidence}); {why}deal with that by hand")
        if self.is_outside:
            raise DeviceError(f"{self._package} does not stay open; {self.screen.app} is in front")

    def close(self) -> None:
        """Not left on some form; nor stopped, as Android then gives it no alarms and no messages."""
        self._device.stop_app(self._package)
        with suppress(ActionRefused):
            self._device.act(Action("open_app", app=self._package))
            self._device.act(HOME)

    def back(self) -> bool:
        """By the key, or else by the screen's own way out. False if nothing came of either."""
        before = self.screen
        with suppress(ActionRefused):  # An iPhone's alert has no Back.
            self.act(BACK)
        if self.screen.looks_like(before) and not self.is_outside and (way := way_out(self.screen)):
            self.tap(way)
        return not self.screen.looks_like(before)

    def survey(self) -> MapScreen:
        """The whole screen, down to its end. The rows of a list that has none are content."""
        top, found = describe(self.screen), dict[tuple[str, str], MapElement]()
        for scrolls in self._scrolling(down=True):
            # A row that has half gone by shows its second line alone.
            remnants = {top.title, *(e.value for e in found.values())} if scrolls else set()
            for item in self.view.items:
                key = item.mapped.label, item.mapped.kind
                if not (item.up or key in found or item.mapped.label in remnants):
                    changes = {"scrolls": scrolls, "skipped": self.why_skipped(item)}
                    found[key] = item.mapped.model_copy(update=changes)
        endless = {e.shape for e in found.values() if e.scrolls == self._scrolls > 0 and e.kind != "choice"}
        elements = [
            e.model_copy(update={"fixed": False}) if e.listed and e.shape in endless else e
            for e in found.values()
            if e.scrolls <= 1 or e.shape not in endless
        ]
        return top.model_copy(update={"elements": tuple(elements)})

    def reveal(self, element: MapElement, known: MapScreen) -> Item | None:
        """Scrolls to it. Where the content has changed, a row that is built like it stands in."""
        if item := find_item(element, self.screen):
            return item
        places = {e.label: e.scrolls for e in known.elements if e.listed}
        in_sight = [places[i.mapped.label] for i in self.view.items if i.mapped.label in places]
        if in_sight or element.fixed:
            down = element.scrolls >= max(in_sight, default=0)
            for way in (down, not down):
                for _ in self._scrolling(down=way):
                    if item := find_item(element, self.screen):
                        return item
        if not element.listed or (element.fixed and in_sight):
            return None
        rows = (i for i in self.view.items if i.mapped.shape == element.shape and i.mapped.listed)
        unfit = {e.label for e in known.elements if e.fixed or e.skipped or e.outcome}
        others = (i for i in rows if i.mapped.label not in unfit and not self.why_skipped(i))
        return min(others, key=lambda i: i.mapped.label in self._tapped, default=None)

    def _scrolling(self, *, down: bool) -> Iterator[int]:
        """Yields the count of scrolls so far, from 0, for as long as they bring up other rows."""
        yield 0
        for count in range(1, self._scrolls + 1):
            before = self.view
            box = self.screen.box(before.scroller) if before.scroller else (0, 0, 0, 0)
            if box[3] - box[1] < _SHORTEST_LIST:
                return
            self.act(swipe("down" if down else "up", box))
            left_it = self.finding or self.is_outside or self.view.floats != before.floats
            if left_it or _rows(self.view) == _rows(before):
                return
            yield count

    def put_back(self, before: View) -> str:
        """Undoes what a tap did to the switches and choices in sight, and says what that was."""
        for was in (i.mapped for i in before.items):
            to_restore = was.kind == "switch" or (was.kind == "choice" and was.value == "on")
            if to_restore and (now := find_item(was, self.screen)) and now.mapped.value != was.value:
                self.tap(now)
                after = find_item(was, self.screen)
                restored = after is not None and after.mapped.value == was.value
                return f"{FLIPS} {was.label!r}, which {'was' if restored else 'COULD NOT BE'} put back"
        return ""


def _rows(view: View) -> list[tuple[str, object]]:
    return [(item.mapped.label, item.mapped.center) for item in view.items if item.mapped.listed]
