"""One phone's share of a crawl: going to a screen, tapping, and charting what came of it."""

import logging
from collections import Counter

from device_farm.episodes.guard import is_launcher
from device_farm.errors import DeviceError
from flywheel.maps.crawl.chart import Tap
from flywheel.maps.crawl.phone import Phone
from flywheel.maps.crawl.work import Work
from flywheel.maps.records import MapElement
from flywheel.maps.screens.recognise import best, describe, marks_of

_MOST_UNKNOWN = 6
"""How many screens that the map lacks a phone backs out of, before the app is started afresh."""

log = logging.getLogger(__name__)


class Explorer:
    def __init__(self, work: Work, phone: Phone) -> None:
        self._work, self._chart, self._phone = work, work.chart, phone

    def run(self) -> str:
        """Gives why the phone was lost, if it was."""
        tap, here = None, None
        try:
            self._begin()
            while tap := self._work.take(here):
                here = tap.screen
                try:
                    self._try(tap)
                finally:
                    self._work.release(tap)
            if (last := self._here()) and last != self._chart.root and self._phone.back():
                self._note_back(last)
            self._phone.close()
        except DeviceError as error:
            return f"At {tap.label!r} on the screen {tap.screen}: {error}" if tap else str(error)
        return ""

    def _begin(self) -> None:
        self._phone.restart()
        if not self._phone.view.items and not self._phone.view.title:
            raise DeviceError("The app's first screen has no UI tree and no words, so it cannot be mapped")
        with self._work.turn:
            root = self._chart.screens.get(self._chart.root)
            if self._work.began or (root and not root.stale):
                self._work.began = True
                if self._here() is None:
                    raise DeviceError(
                        "The app opens on a screen that the map lacks. Give every phone the same version and "
                        "language of it; if it has changed, crawl with --fresh"
                    )
                return
            seen = describe(self._phone.screen)
            self._chart.root = id_ = self._chart.place(seen) or self._chart.add(seen, None)
            # The others have nothing to do until this is known, so they may as well wait.
            self._chart.fill(id_, self._phone.survey(), None)
            self._work.began = True

    def _try(self, tap: Tap) -> None:
        phone, work = self._phone, self._work
        if not self._go(tap.screen):
            work.give_up(tap.screen)
            return
        if not (item := phone.reveal(self._chart.element(tap), self._chart.screens[tap.screen])):
            if not self._chart.element(tap).fixed or work.is_no_accident(tap):
                work.note(tap, outcome="it was not found again", fixed=False)
            return
        if why := phone.why_skipped(item):
            work.note(tap, skipped=why)
            return
        before, view = phone.screen, phone.view
        try:
            phone.tap(item)
        except DeviceError:
            if work.is_no_accident(tap):  # Else it could take every phone in turn.
                work.note(tap, outcome="a phone was lost at it")
            raise
        if item.mapped.label != tap.label and item.mapped.listed:
            work.note(tap, fixed=False)
        if phone.finding:
            self._stop_at(tap, phone.finding.cause)
        elif mishap := self._mishap(moved=not phone.screen.looks_like(before)):
            if not phone.cleared or work.is_no_accident(tap):
                work.note(tap, outcome=mishap)
        elif not self._land(tap):
            if flipped := phone.put_back(view):
                log.warning("%r on the screen %s: %s", tap.label, tap.screen, flipped)
                work.note(tap, outcome=flipped)
            else:
                with work.turn:
                    self._chart.changed_in_place(tap)

    def _mishap(self, moved: bool) -> str:
        phone = self._phone
        if phone.cleared and (phone.is_outside or not moved):
            return f"it brings up {phone.cleared}"
        if phone.is_outside:
            return "it closes the app" if is_launcher(phone.screen.app) else f"it opens {phone.screen.app}"
        if not moved:
            return "nothing happens"
        return (
            "" if phone.view.items or phone.view.title else "it opens a screen with no UI tree and no words"
        )

    def _land(self, tap: Tap) -> bool:
        """Charts the screen that it has led to. False if that is the one that it was on."""
        seen = describe(self._phone.screen)
        with self._work.turn:
            if (id_ := self._chart.place(seen, tap)) == tap.screen:
                return False
            id_ = id_ or self._chart.add(seen, tap)
            is_new = self._chart.screens[id_].stale
        surveyed = self._phone.survey() if is_new else seen
        with self._work.turn:
            if not (self._chart.screens[id_].stale and self._work.is_full()):
                self._chart.fill(id_, surveyed, tap)
                self._chart.link(tap, id_)
        return True

    def _stop_at(self, tap: Tap, cause: str) -> None:
        """It is charted once the phone has got away from it, and it has come up at this tap twice."""
        seen = describe(self._phone.screen)
        elements = tuple(e.model_copy(update={"skipped": f"the screen is {cause}"}) for e in seen.elements)
        seen = seen.model_copy(update={"anomaly": cause, "elements": elements})
        self._phone.back()
        back = self._here()
        self._go(tap.screen)
        if self._work.is_no_accident(tap):
            with self._work.turn:
                walls = [screen for screen in self._chart.screens.values() if screen.anomaly == cause]
                same = best(walls, marks_of(seen))
                id_ = same.id if same else self._chart.add(seen.model_copy(update={"back": back}), tap)
                self._chart.fill(id_, seen, None)
                self._chart.link(tap, id_)

    def _here(self) -> str | None:
        if self._phone.finding or self._phone.is_outside:
            return None
        seen = marks_of(describe(self._phone.screen))
        with self._work.turn:
            found = best((s for s in self._chart.screens.values() if not s.anomaly), seen)
        return found.id if found else None

    def _go(self, goal: str) -> bool:
        """By Back and by known taps, and only if those fail from a cold start."""
        if self._walk(goal, backwards=True):
            return True
        self._phone.restart()
        return self._walk(goal, backwards=False)

    def _walk(self, goal: str, *, backwards: bool) -> bool:
        phone, chart, here = self._phone, self._chart, self._here()
        visits: Counter[str | None] = Counter()
        while here != goal:
            visits[here] += 1
            if visits[here] > (2 if here else _MOST_UNKNOWN):
                return False
            if phone.is_outside and not phone.finding:
                if is_launcher(phone.screen.app) or not phone.back() or phone.is_outside:
                    phone.open()
                here = self._here()
                continue
            step = here and self._step(here, goal, backwards)
            if here and step:
                item = phone.reveal(step, chart.screens[here])
                if item is None or phone.why_skipped(item):
                    return False
                phone.tap(item)
                here = self._here()
            elif phone.back():
                here = self._note_back(here)
            else:
                return False
        return True

    def _step(self, here: str, goal: str, backwards: bool) -> MapElement | None:
        """None for Back, which is tried once on every screen, to learn where it leads."""
        with self._work.turn:
            chart, depths = self._chart, self._chart.depths()
            known = here == chart.root or here in self._work.backed_from or chart.screens[here].back
            if backwards and not known and depths.get(goal, 0) <= depths.get(here, 0):
                return None
            return chart.first_step(here, goal, backwards=backwards)

    def _note_back(self, was: str | None) -> str | None:
        here = self._here()
        with self._work.turn:
            if was and was != here and was not in self._work.backed_from:
                self._work.backed_from.add(was)
                if here and was != self._chart.root:
                    self._chart.change(was, back=here)
        return here
