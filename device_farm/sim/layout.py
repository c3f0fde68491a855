"""Lays a page out as a UI tree. Lengths are in dp, of which a screen's short side has 360."""

from functools import cache
from typing import Any, NamedTuple

from device_farm.screen import Element
from device_farm.sim.catalogue import LAUNCHER, Effect, Page, Widget, apps
from device_farm.sim.scope import Scope

Bounds = tuple[int, int, int, int]
Line = tuple[Widget, Scope]

LINE = 56
_STATUS_BAR, _NAVIGATION_BAR, _MARGIN, _ICON, _DETAIL, _APP, _APPS_ACROSS = 32, 24, 16, 48, 24, 96, 4
_HEIGHTS = {"text": 40, "image": 140, "field": 64}
_ROLES = {
    "text": "TextView", "item": "TextView", "button": "Button", "icon": "ImageButton", "field": "EditText",
    "switch": "Switch", "check": "CheckBox", "radio": "RadioButton", "image": "ImageView",
    "slider": "SeekBar", "progress": "ProgressBar",
}  # fmt: skip
_IDS = {"text": "message", "item": "title", "field": "input", "switch": "switch_widget", "check": "checkbox"}
_UP = Widget(icon="Navigate up", id="up", do=(Effect(back=1),))


class Control(NamedTuple):
    """A part of the screen that answers a touch."""

    bounds: Bounds
    widget: Widget
    scope: Scope


class Window:
    """One page as it shows. `up` gives it an arrow that goes back."""

    def __init__(self, page: Page, scope: Scope, size: tuple[int, int], package: str, *, up: bool) -> None:
        self.package = package
        self.floats = page.layout != "page"
        self.elements: list[Element] = []
        self.controls: list[Control] = []
        self.masked: dict[Bounds, int] = {}
        """The length of what each password field holds."""
        self.dp = min(size) / 360
        self._lay_out(page, scope, size[0] / self.dp, size[1] / self.dp, up)

    def control_at(self, x: float, y: float) -> Control | None:
        return next((control for control in self.controls if holds(control.bounds, x, y)), None)

    def add_hint(self, text: str) -> None:
        """A line of text along the window's lower edge."""
        left, _, right, bottom = (edge / self.dp for edge in self.elements[0].bounds)
        box = (left + _MARGIN, bottom - _NAVIGATION_BAR - 8, right - _MARGIN, bottom - 8)
        self._add("TextView", "snackbar_text", box, 1, text=text)

    def _lay_out(self, page: Page, scope: Scope, width: float, height: float, up: bool) -> None:
        lines = _lines(page, scope)
        footer = [widget for widget in page.footer if scope.shows(widget)]
        heights = [_height(*line) for line in lines]
        head, foot = LINE if page.title or page.actions else _MARGIN, LINE + 8 if footer else 8
        left, top, right, bottom = 0.0, float(_STATUS_BAR), width, height - _NAVIGATION_BAR
        if self.floats:
            tall = min(head + sum(heights) + foot, bottom - top)
            inset = {"dialog": 24, "banner": 8}.get(page.layout, 0)
            top = {"dialog": (height - tall) // 2, "banner": top}.get(page.layout, bottom - tall)
            left, right, bottom = inset, width - inset, top + tall
            self._add("FrameLayout", "", (left, top, right, height if page.layout == "sheet" else bottom), 0)
        else:
            self._add("FrameLayout", "", (0, 0, width, height), 0)
        if page.title or page.actions:
            self._head(page, scope, left, top, right, up and not self.floats)
        self._body(lines, heights, scope.frame["scroll"], (left, top + head, right, bottom - foot))
        share = (right - left - _MARGIN) / max(1, len(footer))
        for at, widget in enumerate(footer):
            start = left + _MARGIN + at * share
            self._widget(widget, scope, (start, bottom - LINE, start + share - _MARGIN, bottom - 8), 1)

    def _head(self, page: Page, scope: Scope, left: float, top: float, right: float, up: bool) -> None:
        actions = [widget for widget in page.actions if scope.shows(widget)]
        role, name = ("LinearLayout", "topPanel") if self.floats else ("Toolbar", "toolbar")
        self._add(role, name, (left, top, right, top + LINE), 1)
        if up:
            self._widget(_UP, scope, (left + 4, top + 4, left + 4 + _ICON, top + 4 + _ICON), 2)
        end = right - 4 - len(actions) * _ICON
        if page.title:
            box = (left + (LINE if up else _MARGIN), top + 8, end, top + LINE - 8)
            name = "alertTitle" if self.floats else "toolbar_title"
            self._add("TextView", name, box, 2, text=scope.fill(page.title))
        for at, widget in enumerate(actions):
            start = end + at * _ICON
            self._widget(widget, scope, (start, top + 4, start + _ICON, top + 4 + _ICON), 2)

    def _body(self, lines: list[Line], heights: list[int], scroll: int, box: tuple[float, ...]) -> None:
        left, top, right, bottom = box
        self.last_scroll, below = 0, sum(heights)
        while below > bottom - top and self.last_scroll < len(lines) - 1:
            below -= heights[self.last_scroll]
            self.last_scroll += 1
        self.scroll = min(scroll, self.last_scroll)
        if bottom > top:
            self._add("ListView", "list", box, 1, scrollable=self.last_scroll > 0)
        for (widget, scope), height in zip(lines[self.scroll :], heights[self.scroll :], strict=True):
            if top + height > bottom:
                break
            if widget.apps:
                self._apps(widget, scope, left, top, right)
            else:
                gap = 4 if widget.kind in ("button", "field") else 0
                self._widget(
                    widget, scope, (left + _MARGIN, top + gap, right - _MARGIN, top + height - gap), 2
                )
            top += height

    def _apps(self, widget: Widget, scope: Scope, left: float, top: float, right: float) -> None:
        packages = _on_launcher(scope) if widget.apps == "installed" else scope.state["stacks"]
        share = (right - left) / _APPS_ACROSS
        for at, package in enumerate(package for package in packages if package != LAUNCHER):
            x, y = left + at % _APPS_ACROSS * share, top + at // _APPS_ACROSS * _APP
            self._widget(_app_icon(package), scope, (x, y, x + share, y + _APP), 2)

    def _widget(self, widget: Widget, scope: Scope, box: tuple[float, ...], depth: int) -> None:
        kind, label = widget.kind, scope.fill(widget.label)
        value = scope.get(widget.bind) if widget.bind else ""
        traits: dict[str, Any] = {"clickable": kind not in ("text", "image", "progress")}
        if kind == "field":
            focused = widget.bind is not None and scope.frame["focus"] == widget.bind
            traits.update(hint=label, editable=True, focused=focused, password=widget.password)
            traits["text"] = "" if widget.password else value
        else:
            traits["description" if kind in ("icon", "image", "slider", "progress") else "text"] = label
        if kind in ("switch", "check", "radio"):
            traits.update(checkable=True, checked=value == ((widget.value or label) if widget.radio else "1"))
        if widget.needs and not all(map(scope.is_on, widget.needs)):
            traits["enabled"] = False
        elif traits["clickable"]:
            self.controls.append(Control(self._pixels(box), widget, scope))
        if widget.password:
            self.masked[self._pixels(box)] = len(value)
        left, top, right, bottom = box
        split = bottom - _DETAIL - 4 if widget.detail else bottom
        self._add(_ROLES[kind], widget.id or _IDS.get(kind, kind), (left, top, right, split), depth, **traits)
        if detail := scope.fill(widget.detail):
            self._add("TextView", "summary", (left, split, right, bottom - 4), depth, text=detail)

    def _add(self, role: str, name: str, box: tuple[float, ...], depth: int, **traits: Any) -> None:
        self.elements.append(
            Element(
                self._pixels(box),
                resource_id=name and f"{self.package}:id/{name}",
                role=f"android.widget.{role}",
                package=self.package,
                depth=depth,
                **traits,
            )
        )

    def _pixels(self, box: tuple[float, ...]) -> Bounds:
        dp = self.dp
        return round(box[0] * dp), round(box[1] * dp), round(box[2] * dp), round(box[3] * dp)


def holds(bounds: Bounds, x: float, y: float) -> bool:
    return bounds[0] <= x < bounds[2] and bounds[1] <= y < bounds[3]


def _lines(page: Page, scope: Scope) -> list[Line]:
    lines: list[Line] = []
    for widget in filter(scope.shows, page.body):
        if widget.each is None:
            lines.append((widget, scope))
        elif rows := scope.listed(widget):
            lines += [(widget.each, row) for row in rows]
        elif widget.empty:
            lines.append((_notice(widget.empty), scope))
    return lines


def _on_launcher(scope: Scope) -> list[str]:
    locale = scope.get("system.system_locales")
    return [package for package, app in apps().items() if app.icon and app.locale in (None, locale)]


def _height(widget: Widget, scope: Scope) -> int:
    if widget.apps:
        return -(-(len(_on_launcher(scope)) - 1) // _APPS_ACROSS) * _APP
    return 40 + _DETAIL if widget.detail else _HEIGHTS.get(widget.kind, LINE)


@cache
def _notice(text: str) -> Widget:
    return Widget(text=text, id="empty")


@cache
def _app_icon(package: str) -> Widget:
    return Widget(item=apps()[package].name, id="icon", do=(Effect(launch=package),))
