"""The ways in which real Android phones misbehave, which a served phone can be asked to show."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace

from device_farm.errors import InputError
from device_farm.sim.system import System
from device_farm.yaml_files import suggest

ANDROID_QUIRKS = {
    "unauthorized": "Nobody has accepted the prompt to allow USB debugging.",
    "frozen": "It stays listed as a device, and answers nothing.",
    "drop-before-write": "The connection drops once, before an input lands.",
    "drop-after-write": "The connection drops once, after an input lands and before it is answered.",
    "drop-during-read": "The connection drops once, while the tree is read.",
    "http-error": "uiautomator2's server answers one tap with HTTP 500, after it has landed.",
    "lost-release": "uiautomator2 answers `false` to a touch that landed, as if its window had closed.",
    "no-uiautomator2": "uiautomator2's server dies as it starts.",
    "no-clipboard": "The clipboard stays empty, whatever is copied to it.",
    "inject-events": "Every input is refused for lack of the INJECT_EVENTS permission, as on Xiaomi phones.",
    "drops-text": "The first text is dropped without a word, as by a keyboard enabled a moment ago.",
    "silent-monkey": "`monkey` reports a launch that did not happen.",
    "foldable": "`screencap` prints a warning first, and captures the panel that is off.",
    "protected-black": "Screenshots are black.",
    "protected-error": "Screenshots fail with an error line.",
    "cut-screenshot": "Screenshots stop half way.",
    "asleep": "The screen is off until KEYCODE_WAKEUP.",
    "locked": "It asks for its PIN, and inputs do nothing.",
    "video": "Pixels never rest, and `uiautomator dump` exits 0 on `could not get idle state`.",
    "ticking": "As `video`, with a counter that keeps the tree from resting too.",
    "late-animation": "The screen starts to change 0.25 s after an input has returned.",
    "null-root": "The first tree after each input has no root.",
    "stack-trace": "`uiautomator dump` prints a stack trace before a good tree.",
    "late-dump": "One `uiautomator dump` times out, and leaves its file behind all the same.",
    "cut-tree": "Trees stop half way.",
    "class-tags": "Trees use class names as tags, as Appium's do.",
    "flutter": "Labels are in `content-desc`, not in `text`.",
    "game": "The tree is one surface with no text.",
    "status-bar": "Trees also hold the status bar's window, which says “No internet”.",
    "second-display": "uiautomator2's trees also hold a larger window that is on another display.",
    "secure-folder": "`pm list packages` fails unless it is given a user, as on Samsung phones.",
    "no-focus-line": "`dumpsys window` names no window in focus.",
    "null-focus": "`dumpsys window` first lists a display whose focus is null.",
    "override-size": "`wm size` gives a larger physical size, then the override that is in force.",
    "no-battery": "The battery is not present, and its level is 0.",
    "hot": "The battery is at 47 °C, and the system is throttling.",
}


class Hangup(Exception):
    """The phone drops its whole connection, with no answer."""


def require_known(names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{name!r} is not a quirk of this phone; {suggest(name, list(known))}")


def switch_on(system: System, names: Collection[str]) -> None:
    require_known(names, ANDROID_QUIRKS)
    system.quirks.update(names)
    system.locked |= "locked" in names
    if "video" in names or "ticking" in names:
        system.display.restless = "tree" if "ticking" in names else "pixels"
    if "late-animation" in names:
        system.display.timing.profile = replace(system.display.timing.profile, lag_s=0.25)


def once(system: System, name: str) -> bool:
    """Whether the phone has this quirk, which it then loses."""
    found = name in system.quirks
    system.quirks.discard(name)
    return found


@contextmanager
def injecting(system: System) -> Iterator[None]:
    """Around an input from `input` or from uiautomator2. Raises PermissionError in Java's words."""
    if "inject-events" in system.quirks:
        raise PermissionError(
            "java.lang.SecurityException: Injecting input events requires the caller (or the source of the "
            "instrumentation, if any) to have the INJECT_EVENTS permission."
        )
    if once(system, "drop-before-write"):
        raise Hangup
    with system.display.input():
        yield
    system.display.between_windows = "null-root" in system.quirks
    if once(system, "drop-after-write"):
        raise Hangup
