"""Finds somewhere harmless to tap and type on a phone of any make and language: a search field."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from device_farm.actions import HOME, Action
from device_farm.device import Device, DeviceInfo
from device_farm.errors import ActionRefused
from device_farm.screen import Element, Screen

SETTINGS = {"android": "com.android.settings", "ios": "com.apple.Preferences"}

_CONTACTS = (
    "com.android.contacts",
    "com.google.android.contacts",
    "com.samsung.android.app.contacts",
    "com.huawei.contacts",
    "com.hihonor.contacts",
    "com.apple.MobileAddressBook",
)
_LABEL = re.compile(
    r"search|suche|recherche|busca|cerca|pesquis|zoek|szukaj|sök|поиск|пошук|بحث|खोज|ค้นหา|tìm kiếm|"
    r"telusuri|搜索|搜尋|検索|검색",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Search:
    """A search that has been tapped. If no field is on the screen after that, nothing may be typed."""

    app: str
    control: Element
    """What was tapped."""
    after: Screen
    landed: bool
    """The tap changed the screen by more than it changes by itself."""


def open_fresh(device: Device, app: str) -> Screen:
    device.stop_app(app)
    device.observe(screenshot=False)  # Its old window must have gone, or would pass for the new one.
    device.act(Action("open_app", app=app))
    return device.observe(screenshot=False)


def search_control(screen: Screen) -> Element | None:
    """Ids and roles are in English in any locale; a label serves where there is neither."""

    def searches(element: Element) -> bool:
        code = f"{element.short_id} {element.role}".casefold()
        if element.password or element.checkable or re.search("voice|mic|speech|scan", code):
            return False
        labels = element.name, element.hint
        return (element.editable or element.clickable) and (
            "search" in code or any(map(_LABEL.match, labels))
        )

    found = [element for element in screen.elements or () if element.enabled and searches(element)]
    return min(found, key=lambda element: not element.editable, default=None)


def typed(screen: Screen) -> list[str]:
    """What the screen's fields hold."""
    return [element.text for element in screen.elements or () if element.editable]


def changes(device: Device, action: Action) -> tuple[Screen, bool]:
    """The screen after an action, and whether that did more than a clock or a video does unaided."""

    def distance(one: Screen, other: Screen) -> int:
        return len(set(one.elements or ()) ^ set(other.elements or ()))

    earlier, before = device.observe(screenshot=False), device.observe(screenshot=False)
    device.act(action)
    after = device.observe(screenshot=False)
    return after, not after.looks_like(before) and distance(before, after) > distance(earlier, before)


@contextmanager
def search_field(device: Device, info: DeviceInfo) -> Iterator[Search | None]:
    """Tap the search field of Settings, or else of Contacts; None if neither has one.

    It leaves the apps stopped, which forgets what was typed, and the phone on its home screen.
    """
    opened: list[str] = []
    found: Search | None = None
    try:
        for app in (SETTINGS[info.platform], *(app for app in _CONTACTS if app in info.apps)):
            try:
                before = open_fresh(device, app)
            except ActionRefused:
                continue
            opened.append(app)
            # Anything else in front is a prompt or a lock screen, and not ours to touch.
            if before.app == app and (control := search_control(before)):
                after, landed = changes(device, before.touch(control).action)
                # Stock Android's Settings hands its search to an app of its own.
                opened += [after.app] if after.app != app and "settings" in after.app else []
                found = Search(app, control, after, landed)
                if typed(after) or not landed:
                    break
        yield found
    finally:
        for app in reversed(opened):
            device.stop_app(app)
        device.act(HOME)
