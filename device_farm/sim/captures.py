"""Trees and screenshots as Android's tools write them, quirks included."""

import io
import re
from xml.etree import ElementTree

from PIL import Image

from device_farm.screen import Element
from device_farm.sim.quirks import Hangup, once
from device_farm.sim.system import System

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TWO_HALVES = re.compile("[\U00010000-\U0010ffff]")
"""uiautomator2 checks Java's 16-bit characters one by one, and so takes both halves for invalid."""
_SYSTEM_UI = "com.android.systemui"


def image(system: System, quality: int | None = None, *, panel_off: bool = False) -> bytes | None:
    """A PNG, or a JPEG of this quality; None if the system refuses."""
    data = system.display.frame(quality)
    if "protected-error" in system.quirks:
        return None
    if panel_off or system.quirks & {"protected-black", "asleep"}:
        file = io.BytesIO()
        Image.new("RGB", system.size).save(file, "PNG" if quality is None else "JPEG")
        return file.getvalue()
    return data[: len(data) // 2] if "cut-screenshot" in system.quirks else data


def hierarchy(system: System, *, uiautomator2: bool = False) -> str | None:
    """None between two windows, unless uiautomator2 can list the status bar."""
    if once(system, "drop-during-read"):
        raise Hangup
    with system.display.timing.turn:
        masked, elements = system.window().masked, _elements(system)
    if system.display.between_windows:
        system.display.between_windows = False
        elements = _status_bar(system) if uiautomator2 else []
        if not elements:
            return None
    parents = [ElementTree.Element("hierarchy", rotation=str(system.rotation))]
    for element in elements:
        del parents[element.depth + 1 :]
        text = "•" * masked.get(element.bounds, 0) if element.password else element.text
        node = _node(element, len(parents[-1]), text)
        if uiautomator2:
            node |= {"visible-to-user": "true", "drawing-order": "0", "display-id": "0"}
        tag = node.pop("class") if "class-tags" in system.quirks else "node"
        parents.append(ElementTree.SubElement(parents[-1], tag, node))
    if uiautomator2 and "second-display" in system.quirks:
        other = Element((0, 0, 3840, 2160), "Desktop", role="android.view.View", package="com.example.desk")
        ElementTree.SubElement(parents[0], "node", _node(other, 0, other.text) | {"display-id": "2"})
    if uiautomator2:
        ElementTree.indent(parents[0])
    xml = document(_NOT_XML.sub(".", ElementTree.tostring(parents[0], encoding="unicode")), uiautomator2)
    xml = _TWO_HALVES.sub("..", xml) if uiautomator2 else xml
    return xml[: len(xml) // 2] if "cut-tree" in system.quirks else xml


def document(root: str, indented: bool) -> str:
    xml = "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>" + "\n" * indented + root
    return xml.replace("\n", "\r\n")


def _elements(system: System) -> list[Element]:
    elements = list(system.display.tree())
    if "flutter" in system.quirks:
        elements = [
            e if e.editable else e._replace(text="", description=e.text or e.description) for e in elements
        ]
    if "game" in system.quirks:
        window = elements[0]._replace(bounds=(0, 0, *system.size))
        elements = [window, window._replace(role="android.view.SurfaceView", depth=1)]
    return _status_bar(system) + elements


def _status_bar(system: System) -> list[Element]:
    if "status-bar" not in system.quirks:
        return []
    width = system.size[0]
    bar = Element((0, 0, width, 72), role="android.widget.FrameLayout", package=_SYSTEM_UI)
    return [bar, bar._replace(bounds=(width - 200, 12, width - 150, 60), description="No internet", depth=1)]


def _node(element: Element, index: int, text: str) -> dict[str, str]:
    flags = {
        "checkable": element.checkable,
        "checked": element.checked,
        "clickable": element.clickable,
        "enabled": element.enabled,
        "focusable": element.clickable or element.scrollable,
        "focused": element.focused,
        "scrollable": element.scrollable,
        "long-clickable": element.editable,
        "password": element.password,
        "selected": element.selected,
    }
    return {
        "index": str(index),
        "text": text or element.hint,
        "resource-id": element.resource_id,
        "class": element.role,
        "package": element.package,
        "content-desc": element.description,
        **{name: str(flag).lower() for name, flag in flags.items()},
        "bounds": "[{},{}][{},{}]".format(*element.bounds),
        "hint": element.hint,
    }
