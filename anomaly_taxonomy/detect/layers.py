"""Splits a screen into what floats on top and the page beneath."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from anomaly_taxonomy.detect.cues import bundled
from device_farm.screen import Element, Screen, family

_BAR_HEIGHT = 0.08
_APP_BAR = 0.2
_SCRIM_AREA = 0.8
_CANVAS_AREA = 0.6


class Layer(NamedTuple):
    elements: Sequence[Element]
    floats: bool
    """It is a dialog, a sheet or the like, and no page."""


def layers(screen: Screen) -> Iterator[Layer]:
    """Front to back, without the system's bars and the keyboard."""
    windows = [window for window in _windows(screen.elements or ()) if not _is_furniture(window[0], screen)]
    # Dumps list windows in no fixed order, but a smaller one that can be seen is on top.
    windows = sorted(windows, key=lambda window: window[0].area, reverse=True)[::-1]
    for window in windows:
        if _floats(window[0], screen):
            yield Layer(window, floats=True)
            continue
        if panel := _panel(window):
            yield Layer(panel, floats=True)
        if cover := _cover(window):
            yield Layer(cover, floats=_has_no_app_bar(cover, screen))
        yield Layer(window, floats=window is not windows[-1] and _has_no_app_bar(window, screen))


def is_mute(screen: Screen) -> bool:
    """Whether the tree says nothing of what is shown: there is none, or a game or a web view hides it."""
    least, said = screen.size[0] * screen.size[1] * _CANVAS_AREA, False
    for window in _windows(screen.elements or ()):
        if _is_furniture(window[0], screen):
            continue
        said = said or any(e.text or e.description or e.editable for e in window)
        for at, element in enumerate(window):
            if element.role.endswith("WebView") and element.area > least:
                if not any(e.text or e.description for e in family(window, at)[1:]):
                    return True
                break
    return not said


def _windows(elements: Sequence[Element]) -> list[Sequence[Element]]:
    starts = [at for at, element in enumerate(elements) if element.depth == 0 or at == 0]
    return [elements[start:end] for start, end in zip(starts, [*starts[1:], len(elements)], strict=False)]


def _is_furniture(root: Element, screen: Screen) -> bool:
    owner = bundled().in_name("packages", root.package)
    is_bar = "system_ui" in owner and root.area < screen.size[0] * screen.size[1] * _BAR_HEIGHT
    return is_bar or root.on_keyboard


def _floats(root: Element, screen: Screen) -> bool:
    left, top, _, bottom = root.bounds
    width, height = screen.size
    # On its side, a phone's cut-out pushes whole pages off the left edge.
    inset = left > 0 and (top > 0 or height > width)
    return inset or bottom - top < height * 0.8


def _has_no_app_bar(cover: Sequence[Element], screen: Screen) -> bool:
    """Then it is a scrim with something on it, and not the next page."""
    top = min((e.bounds[1] for e in cover if e.text or e.description), default=0)
    return top > screen.size[1] * _APP_BAR


def _panel(window: Sequence[Element]) -> Sequence[Element]:
    """The last subtree that calls itself a dialog and says something."""
    found: Sequence[Element] = ()
    at = 0
    while at < len(window):
        element, step = window[at], 1
        if "panel" in bundled().in_name("ids", element.short_id) or "panel" in bundled().in_name(
            "roles", element.role
        ):
            panel = family(window, at)
            step = len(panel)
            if step > 1 and any(inner.text or inner.description for inner in panel):
                found = panel
        at += step
    return found


def _cover(window: Sequence[Element]) -> Sequence[Element]:
    """All that is drawn from the last view that fills the window on, if that view hides earlier text."""
    texts = [at for at, element in enumerate(window) if element.text or element.description]
    if not texts:
        return ()
    least = window[0].area * _SCRIM_AREA
    start = next((at for at in range(texts[-1], texts[0], -1) if window[at].area >= least), 0)
    _, top, _, bottom = window[start].bounds
    hidden = sum(
        at < start and top <= window[at].bounds[1] and window[at].bounds[3] <= bottom for at in texts
    )
    return window[start:] if hidden >= 3 else ()
