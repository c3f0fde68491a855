"""What real iPhones do that a driver must cope with, each as a switch."""

from collections.abc import Collection

from device_farm.errors import InputError
from device_farm.yaml_files import suggest

IOS_QUIRKS = {
    "locked": "The phone is locked, and answers 200 to gestures that do nothing.",
    "dropped_writes": "Reads work, and every input is answered with 200 and dropped.",
    "false_launch": "A launch is answered with 200, and nothing opens.",
    "dead_wda": "The port is open, and every connection is closed unanswered.",
    "zero_window": "The window's size is given as 0 by 0.",
    "tap_error": "A tap lands, and is answered with an error.",
    "old_wda": "Version 5: taps go to /wda/tap/0, and the tree has no placeholders or bundle id.",
    "session_goes_home": "Starting a session sends the phone to its home screen.",
    "session_expires": "The session ends after each input.",
    "app_crash": "An app crashes at the first tap in it.",
    "slow_source": "The tree takes 5 s longer unless `visible` and `accessible` are left out.",
    "slow_w3c_drag": "A W3C action takes 19 s.",
    "deep_tree": "Pages lie over 50 levels deep, where the tree is cut off unless the session asks for more.",
    "infinite_rect": "The tree holds elements with infinite rectangles.",
    "no_tree": "The tree is refused with an error.",
    "cut_xml": "The tree is cut off.",
    "cut_png": "The screenshot is cut off.",
    "screenshot_error": "The screenshot is refused with an error.",
    "black_screenshot": "The screenshot is black.",
    "focus_error": "Asking which element has the focus fails.",
    "smart_punctuation": "Straight quotes are typed as curly ones.",
    "video": "The screen never rests.",
    "hot": "The system reports a serious thermal state.",
    "drop_reads": "Every other read loses its connection.",
    "drop_before_write": "The connection is lost before an input lands.",
    "drop_after_write": "The connection is lost after an input has landed.",
}


def checked(quirks: Collection[str]) -> set[str]:
    for name in quirks:
        if name not in IOS_QUIRKS:
            raise InputError(f"{name!r} is not a quirk of an iPhone; {suggest(name, list(IOS_QUIRKS))}")
    return set(quirks)
