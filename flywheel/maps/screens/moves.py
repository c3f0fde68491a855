"""The moves that a crawl and a replay share: past an obstacle, along a list, and out of a screen."""

from anomaly_taxonomy.detect.detector import Detector
from anomaly_taxonomy.detect.screen import Finding
from anomaly_taxonomy.respond import control, respond
from device_farm.actions import INPUTS, Action, Box, Target
from device_farm.episodes.records import Prefix
from device_farm.screen import Screen
from flywheel.maps.screens.reading import Item, view_of
from flywheel.maps.screens.words import says

_REFUSALS = ("necessary_only", "reject", "later", "close")


def past(finding: Finding, prefix: Prefix, detector: Detector) -> Target | None:
    """As in an episode; but None where that would be to ask, to hand off, or to agree to a notice."""
    if finding.cause == "consent_notice":
        return control(prefix.screen, _REFUSALS, detector)
    target = respond(prefix, finding, detector)
    return target if target and target.action.kind in (*INPUTS, "wait") else None


def swipe(direction: str, box: Box) -> Action:
    """Scrolls a list by half its height."""
    left, top, right, bottom = box
    x, high, low = (left + right) / 2, top + (bottom - top) / 4, bottom - (bottom - top) / 4
    return Action("swipe", x, low, x, high) if direction == "down" else Action("swipe", x, high, x, low)


def way_out(screen: Screen) -> Item | None:
    """Its own arrow or Cancel, for where Back does nothing."""
    buttons = (item for item in view_of(screen).items if item.mapped.kind == "button")
    return next((item for item in buttons if item.up or says("closes", item.mapped.label)), None)
