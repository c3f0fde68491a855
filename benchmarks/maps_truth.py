"""What a virtual app really holds, from the phone's own state. It uses none of the crawler's reading."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from device_farm.actions import Action
from device_farm.episodes.guard import risk_of
from device_farm.sim.catalogue import apps
from device_farm.sim.layout import Control
from device_farm.sim.phone import VirtualPhone
from flywheel.maps.records import AppMap


class Reach(NamedTuple):
    safe: set[str]
    left_out: dict[str, str]
    """Every other page of the app, and why."""


def page_of(phone: VirtualPhone) -> str:
    """The name, in its app's definition, of the page in front."""
    state = phone.system.state
    return state["stacks"][state["foreground"]][-1]["page"]


def data_of(phone: VirtualPhone) -> dict[str, Any]:
    """All that outlasts the closing of an app, but for the server that the driver puts on the phone."""
    state: dict[str, Any] = dict(phone.snapshot())
    state["files"].pop("/data/local/tmp/u2.jar", None)
    return {name: state[name] for name in ("tables", "settings", "files", "revoked", "radios_cut")}


def reach(phone: VirtualPhone, package: str) -> Reach:
    """Presses every control of every page, with every record, on copies of the phone.

    A page is safely reachable if taps and scrolls lead to it, none of which the guard forbids, and none of
    which changes the data. What the crawler's own list of words would make it skip is no excuse.
    """
    start, data, why = _opened(phone, package), data_of(phone), dict[str, str]()
    queue, seen = deque([start]), {_place(start)}
    while queue:
        for here, control in _controls(queue.popleft()):
            label, tap = control.scope.fill(control.widget.label), _tap(here, control)
            for effect in control.widget.hold:
                why.setdefault(effect.open or "", "it takes a long press")
            (there := here.fork()).act(tap)
            if there.system.state["foreground"] != package:
                continue
            if risk := risk_of(tap, here.observe(screenshot=False)):
                why[page_of(there)] = f"the guard forbids {label!r} ({risk})"
            elif data_of(there) != data:
                why[page_of(there)] = f"{label!r} changes the data"
            elif _place(there) not in seen:
                seen.add(_place(there))
                queue.append(there)
    safe = {page for page, _ in seen}
    other = "no tap opens it with this data: it takes a record that there is not, or typing"
    return Reach(safe, {page: why.get(page, other) for page in apps()[package].pages if page not in safe})


def pages_of(app_map: AppMap, phone: VirtualPhone) -> tuple[dict[str, str], list[str]]:
    """The page that each screen is, by following the map on copies; and the edges that lead elsewhere."""
    first = app_map.screens[0].id
    phones, queue, wrong = {first: _opened(phone, app_map.package)}, deque([first]), []
    while queue:
        id_ = queue.popleft()
        shown = {c.scope.fill(c.widget.label): (here, c) for here, c in _controls(phones[id_])}
        for element in app_map.by_id[id_].elements:
            if element.leads_to is None:
                continue
            if element.label not in shown:
                wrong += [f"{id_} > {element.label}"] if element.fixed else []
                continue
            here, control = shown[element.label]
            (there := here.fork()).act(_tap(here, control))
            if element.leads_to not in phones:
                phones[element.leads_to] = there
                queue.append(element.leads_to)
            elif page_of(there) != page_of(phones[element.leads_to]):
                wrong.append(f"{id_} > {element.label}")
    return {id_: page_of(there) for id_, there in phones.items()}, wrong


def _opened(phone: VirtualPhone, package: str) -> VirtualPhone:
    copy = VirtualPhone(size=phone.size)
    copy.restore(phone.snapshot())
    copy.stop_app(package)
    copy.act(Action("open_app", app=package))
    return copy


def _place(phone: VirtualPhone) -> tuple[str, str]:
    state = phone.system.state
    return page_of(phone), str(state["stacks"][state["foreground"]][-1]["row"])


def _controls(phone: VirtualPhone) -> Iterator[tuple[VirtualPhone, Control]]:
    """Each once, with a phone that is scrolled to it."""
    seen = set()
    for scroll in range(phone.system.window().last_scroll + 1):
        here = phone.fork()
        here.system.state["stacks"][here.system.state["foreground"]][-1]["scroll"] = scroll
        for control in here.system.window().controls:
            if (key := (id(control.widget), str(control.scope.row))) not in seen:
                seen.add(key)
                yield here, control


def _tap(phone: VirtualPhone, control: Control) -> Action:
    (left, top, right, bottom), (width, height) = control.bounds, phone.system.size
    return Action("tap", (left + right) / 2 / width, (top + bottom) / 2 / height)
