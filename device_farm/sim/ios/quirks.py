"""What real iPhones do that a driver must cope with, each as a switch."""

from collections.abc import Collection

from device_farm.errors import InputError
from device_farm.yaml_files import suggest

IOS_QUIRKS = {
    "locked": "The phone is locked, and answers 200 to gestures that do nothing.",
    "dropped-writes": "Reads work, and every input is answered with 200 and dropped.",
    "false-launch": "A launch is answered with 200, and nothing opens.",
    "dead-wda": "The port is open, and every connection is closed unanswered.",
    "zero-window": "The window's size is given as 0 by 0.",
    "tap-error": "A tap lands, and is answered with an error.",
    "old-wda": "Version 5: taps go to /wda/tap/0, and the tree has no placeholders or bundle id.",
    "session-goes-home": "Starting a session sends the phone to its home screen.",
    "session-expires": "The session ends after each input.",
    "app-crash": "An app crashes at the first tap in it.",
    "slow-source": "The tree takes 5 s longer unless `visible` and `accessible` are left out.",
    "slow-w3c-drag": "A W3C action takes 19 s.",
    "deep-tree": "Pages lie over 50 levels deep, where the tree is cut off unless the session asks for more.",
    "infinite-rect": "The tree holds elements with infinite rectangles.",
    "no-tree": "The tree is refused with an error.",
    "cut-xml": "The tree is cut off.",
    "cut-png": "The screenshot is cut off.",
    "screenshot-error": "The screenshot is refused with an error.",
    "black-screenshot": "The screenshot is black.",
    "focus-error": "Asking which element has the focus fails; only a keyboard in the tree tells.",
    "smart-punctuation": "Straight quotes are typed as curly ones.",
    "video": "The screen never rests.",
    "hot": "The system reports a serious thermal state.",
    "drop-reads": "Every other read loses its connection.",
    "drop-before-write": "The connection is lost before an input lands.",
    "drop-after-write": "The connection is lost after an input has landed.",
}


def checked(quirks: Collection[str]) -> set[str]:
    for name in quirks:
        if name not in IOS_QUIRKS:
            raise InputError(f"{name!r} is not a quirk of an iPhone; {suggest(name, list(IOS_QUIRKS))}")
    return set(quirks)
