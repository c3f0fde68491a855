"""The virtual phone's operating system: which window is on top, and what an input does to it."""

import time

from device_farm.screen import Element
from device_farm.sim import conditions, interruptions
from device_farm.sim.catalogue import LAUNCHER, App, Effect, apps
from device_farm.sim.display import Display
from device_farm.sim.draw import Scene
from device_farm.sim.layout import LINE, Control, Window, holds
from device_farm.sim.scope import Scope
from device_farm.sim.state import Frame, Interruption, State, insert, new_frame, new_state
from device_farm.sim.timing import Profile, Timing

MAKER, MODEL, RELEASE, SDK, LOCALE = "Flywheel", "Virtual Phone", "14", "34", "en-US"
BATTERY, TEMPERATURE_C = 0.8, 25.0


class System:
    """Points are in pixels. Whoever changes `state` from outside calls `changed`."""

    def __init__(self, serial: str, size: tuple[int, int], real_time: bool, profile: Profile) -> None:
        self.serial, self.natural_size, self.real_time = serial, size, real_time
        self.display = Display(self, Timing(profile, serial))
        self.locked = False
        self.quirks: set[str] = set()
        self.clipboard: str | None = None
        self.u2_port: int | None = None
        """Where uiautomator2's server listens, while it runs."""
        self.state: State = new_state()
        self._window: Window | None = None
        self._drawn_over: Interruption | None = None

    @property
    def app(self) -> App:
        """The app in front, which an interruption may cover."""
        return apps()[self.state["foreground"]]

    @property
    def rotation(self) -> int:
        """In quarter turns."""
        return {"1": 1, "2": 2, "3": 3}.get(self.state["settings"]["system"].get("user_rotation", ""), 0)

    @property
    def size(self) -> tuple[int, int]:
        """As shown."""
        return self.natural_size[::-1] if self.rotation % 2 else self.natural_size

    def changed(self) -> None:
        self._window = None

    def interruption(self) -> Interruption | None:
        if condition := conditions.showing(self.state, locked=self.locked):
            return condition
        return interruptions.showing(self.state, time.time() if self.real_time else self.state["clock"])

    def window(self) -> Window:
        """The top one."""
        showing = self.interruption()
        if self._window is None or showing is not self._drawn_over:
            self._drawn_over = showing
            self._window = self._covering(showing) if showing else self._page(len(self._stack) - 1)
        return self._window

    def scene(self) -> Scene:
        window = self.window()
        beneath: list[Element] = []
        if window.floats:
            pages = (self._page(depth) for depth in reversed(range(len(self._stack))))
            beneath = next(page for page in pages if not page.floats).elements
        return Scene(
            tuple(window.elements), self.size, self.app.accent, tuple(beneath), tuple(window.masked.items())
        )

    def wait(self) -> None:
        if self.real_time:
            time.sleep(1)
        else:
            self.state["clock"] += 1

    def touch(self, x: float, y: float, *, long: bool = False) -> None:
        window = self.window()
        control = window.control_at(x, y)
        if showing := self._drawn_over:
            if control and not interruptions.variant_of(showing).freezes:
                interruptions.press(self.state, showing, control.widget.label)
                conditions.answer(
                    self.state, interruptions.variant_of(showing).buttons.get(control.widget.label, "")
                )
                self.changed()
            return
        if control:
            self._press(control, long)
        elif window.floats and not holds(window.elements[0].bounds, x, y):
            self._back()
        self._count()

    def swipe(self, x: float, y: float, x2: float, y2: float) -> None:
        if self.interruption():
            return
        if abs(y2 - y) > abs(x2 - x):
            window = self.window()
            lines = round((y - y2) / window.dp / LINE)
            self._stack[-1]["scroll"] = min(max(window.scroll + lines, 0), window.last_scroll)
        self._count()

    def type(self, text: str) -> None:
        if self.interruption():
            return
        if focus := self._stack[-1]["focus"]:
            scope = self._scope(self._stack[-1])
            scope.set(focus, scope.get(focus) + text)
        self._count()

    def key(self, key: str) -> None:
        """`back`, `home`, `enter`, `recents`, `delete` or `clear`."""
        if showing := self.interruption():
            if key == "back" and interruptions.variant_of(showing).freezes:
                showing["stage"] = "cleared"
            return
        focus = self._stack[-1]["focus"]
        if key == "back":
            self._back()
        elif key in ("home", "recents"):
            self.state["foreground"] = LAUNCHER
            self._stack[1:] = [new_frame("recents")] if key == "recents" else []
        elif key in ("delete", "clear") and focus:
            scope = self._scope(self._stack[-1])
            scope.set(focus, scope.get(focus)[:-1] if key == "delete" else "")
        elif key == "enter" and focus:
            for control in self.window().controls:
                if control.widget.bind == focus:
                    self._apply(control.widget.do, control.scope)
        self._count()

    def launch(self, package: str) -> None:
        if not self.interruption():
            self._resume(package)
            self._count()

    def stop(self, package: str) -> None:
        if package != LAUNCHER:
            self.state["stacks"].pop(package, None)
            if revoked := self.state["revoked"].get(package):
                revoked.update(dict.fromkeys(revoked, False))
            if self.state["foreground"] == package:
                self.state["foreground"] = LAUNCHER
            self.changed()

    @property
    def _stack(self) -> list[Frame]:
        return self.state["stacks"][self.state["foreground"]]

    def _scope(self, frame: Frame) -> Scope:
        return Scope(self.state, self.app, frame, frame["row"])

    def _page(self, depth: int) -> Window:
        app, frame = self.app, self._stack[depth]
        return Window(app.pages[frame["page"]], self._scope(frame), self.size, app.package, up=depth > 0)

    def _covering(self, showing: Interruption) -> Window:
        variant = interruptions.variant_of(showing)
        if variant.freezes:
            window = self._page(len(self._stack) - 1)
            if variant.text:
                window.add_hint(variant.text)
            return window
        package = variant.package or self.app.package
        return Window(variant.page, self._scope(new_frame("")), self.size, package, up=False)

    def _count(self) -> None:
        """An input has reached the app."""
        interruptions.count_input(self.state)
        self.changed()
        self.interruption()  # Its time starts now, not at the next look.

    def _resume(self, package: str) -> None:
        del self.state["stacks"][LAUNCHER][1:]
        self.state["stacks"].setdefault(package, [new_frame("main")])
        self.state["foreground"] = package

    def _back(self) -> None:
        if len(self._stack) > 1:
            self._stack.pop()
        else:
            self.stop(self.state["foreground"])

    def _press(self, control: Control, long: bool) -> None:
        _, widget, scope = control
        if widget.kind == "field":
            scope.frame["focus"] = widget.bind
        elif long and widget.hold:
            self._apply(widget.hold, scope)
        else:
            if widget.bind and widget.radio:
                scope.set(widget.bind, widget.value or scope.fill(widget.radio))
            elif widget.bind:
                scope.set(widget.bind, "0" if scope.get(widget.bind) == "1" else "1")
            self._apply(widget.do, scope)

    def _apply(self, effects: tuple[Effect, ...], scope: Scope) -> None:
        for effect in effects:
            if effect.insert:
                uri = scope.app.tables[effect.insert].uri
                row = insert(self.state, uri, {key: scope.fill(text) for key, text in effect.values.items()})
                scope = scope._replace(row=[uri, row["_id"]])
            for reference, text in effect.set.items():
                scope.set(reference, scope.fill(text))
            if effect.delete:
                uri = scope.app.tables[effect.delete].uri
                gone = scope.select(uri, effect.where)
                self.state["tables"][uri] = [row for row in self.state["tables"][uri] if row not in gone]
            for _ in range(effect.back):
                self._back()
            if effect.open:
                self._stack.append(new_frame(effect.open, scope.row))
            if effect.launch:
                self._resume(effect.launch)
