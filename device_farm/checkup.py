"""Tests whether a phone is fit for work, and names the cure where it is not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from device_farm.actions import SCROLLS, Action
from device_farm.device import Device, DeviceInfo, Health
from device_farm.drivers.android_text import as_dumped
from device_farm.errors import ActionRefused, DeviceError, UntypableText
from device_farm.search_field import SETTINGS, changes, open_fresh, search_field, typed

FLAT, LOW = 0.1, 0.3
WARM_C, HOT_C = 40.0, 45.0
PLAIN, UNICODE = "Qz7's", "你好é😀"

_CURES = {
    "android": {
        "lock": "Unlock it, set Screen lock to None, and turn on Developer options > Stay awake.",
        "capture": "Wake and unlock it, and leave any app that forbids screenshots.",
        "tree": "Stop any other tool that uses UiAutomator on it, such as Appium, and restart it.",
        "input": "In Developer options, turn on USB debugging (Security settings) on a Xiaomi, or Disable "
        "permission monitoring on an OPPO, OnePlus or realme; then restart it.",
        "typing": "Switch its keyboard to a plain English one, with no autocorrection.",
    },
    "ios": {
        "lock": "Unlock it, and set Display & Brightness > Auto-Lock to Never.",
        "capture": "Unlock it, and restart WebDriverAgent.",
        "tree": "Restart WebDriverAgent.",
        "input": "Turn on Settings > Developer > Enable UI Automation, and restart WebDriverAgent; "
        "if that fails, restart the phone.",
        "typing": "In Settings > General > Keyboard, turn off Auto-Correction and Smart Punctuation.",
    },
}


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["pass", "warn", "fail", "skip"]
    detail: str
    cure: str = ""


def failed(name: str, error: Exception, cure: str = "Check its cable or network, and restart it.") -> Check:
    """A driver's error gives the cause in its first sentence, and any cure after that."""
    cause, *own_cure = re.split(r"\. (?=[A-Z])", str(error), maxsplit=1)
    return Check(name, "fail", cause.rstrip("."), own_cure[0] if own_cure else cure)


def check_phone(device: Device, info: DeviceInfo) -> list[Check]:
    """It opens Settings, types in a search field, and ends on the home screen. Hold the phone first."""
    cures = _CURES[info.platform]
    try:
        health = device.health()
    except DeviceError as error:
        return [failed("connection", error)]
    checks = [_lock(health, cures["lock"]), _battery(health), _heat(health), *_reading(device, cures)]
    if blocked := [c.name for c in checks if c.status != "pass" and c.name in ("lock", "tree")]:
        return checks + [
            Check(name, "skip", f"the {blocked[0]} check did not pass") for name in ("input", "typing")
        ]
    writing: dict[str, Check] = {}
    try:
        for check in _writing(device, info, cures):
            writing[check.name] = check
    except (DeviceError, ActionRefused) as error:
        name = "typing" if "input" in writing and writing["input"].status == "pass" else "input"
        writing[name] = failed(name, error, cures[name])
    writing.setdefault("typing", Check("typing", "skip", "the input check failed"))
    return checks + list(writing.values())


def _lock(health: Health, cure: str) -> Check:
    if health.locked or not health.awake:
        return Check("lock", "fail", "it is locked" if health.locked else "its screen is off", cure)
    return Check("lock", "pass", "awake" if health.locked is None else "awake and unlocked")


def _battery(health: Health) -> Check:
    if health.battery is None:
        return Check("battery", "skip", "it reports no battery")
    if health.battery >= LOW:
        return Check("battery", "pass", f"{health.battery:.0%}")
    cure = "Charge it. A hub without its own power supply cannot keep up with a lit screen."
    return Check("battery", "fail" if health.battery < FLAT else "warn", f"{health.battery:.0%}", cure)


def _heat(health: Health) -> Check:
    degrees, cure = health.temperature_c, "Let it cool, take off its case, dim its screen, and give it a fan."
    detail = "not throttling" if degrees is None else f"{degrees:.0f} °C"
    if health.hot or (degrees or 0) >= HOT_C:
        return Check("heat", "fail", "it is throttling" if health.hot else detail, cure)
    if degrees is None and health.hot is None:
        return Check("heat", "skip", "it reports no temperature")
    return Check("heat", "warn", detail, cure) if (degrees or 0) >= WARM_C else Check("heat", "pass", detail)


def _reading(device: Device, cures: dict[str, str]) -> Iterator[Check]:
    try:
        screen = device.observe()
    except DeviceError as error:
        yield failed("capture", error, cures["capture"])
        yield Check("tree", "skip", "the screen cannot be read")
        return
    if screen.screenshot is None:
        yield Check("capture", "fail", screen.missing, cures["capture"])
    else:
        yield Check("capture", "pass", "{}x{}".format(*screen.size))
    if screen.elements is None:
        yield Check("tree", "fail", screen.missing, cures["tree"])
    else:
        yield Check("tree", "pass", f"{len(screen.elements)} elements in {screen.app}")


def _writing(device: Device, info: DeviceInfo, cures: dict[str, str]) -> Iterator[Check]:
    with search_field(device, info) as search:
        if search is None:
            landed, did = _scrolls(device, SETTINGS[info.platform]), "a swipe in Settings"
        else:
            landed, did = search.landed, f"a tap in {search.app}"
        if not landed:
            yield Check("input", "fail", f"{did} changed nothing", cures["input"])
            return
        yield Check("input", "pass", f"{did} changed the screen")
        if search is None or not typed(search.after):
            cure = "Open Settings and Contacts once by hand, and answer their prompts."
            yield Check("typing", "warn", "not tested: Settings and Contacts show no search field", cure)
        else:
            yield _typing(device, info, cures["typing"])


def _scrolls(device: Device, app: str) -> bool:
    return open_fresh(device, app).app == app and changes(device, SCROLLS["down"])[1]


def _typing(device: Device, info: DeviceInfo, cure: str) -> Check:
    for text, expected in ((PLAIN, PLAIN), (UNICODE, PLAIN + UNICODE)):
        try:
            device.act(Action("type", text=text))
        except UntypableText as error:
            if text == PLAIN:
                raise
            if info.driver == "adb":
                cure = "For Chinese or emoji, use `flywheel devices add ADDRESS --driver uiautomator2`."
                return Check("typing", "warn", "plain adb types only ASCII", cure)
            cure = "Restart the phone and check again; until then, give it tasks whose text is ASCII."
            return Check("typing", "warn", str(error).rstrip("."), cure)
        held = typed(device.observe(screenshot=False))
        if not any(is_as_typed(shown, expected, info) for shown in held):
            return Check("typing", "fail", f"typed {expected!r}, and the field holds {''.join(held)!r}", cure)
    return Check("typing", "pass", f"{expected} arrived")


def is_as_typed(shown: str, text: str, info: DeviceInfo) -> bool:
    """Whether a field shows the text, as nearly as its driver's tree can."""
    return bool(as_dumped(text).fullmatch(shown)) if info.driver == "uiautomator2" else shown == text
