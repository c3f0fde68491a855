"""XPath over a screen's elements, under the names that uiautomator, Appium and WebDriverAgent use."""

import functools
import re

from lxml import etree

from device_farm.screen import Element, Screen
from device_farm.yaml_files import suggest

LITERAL = re.compile(r"""'[^']*'|"[^"]*\"""")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_FLAGS = ("clickable", "checkable", "checked", "focused", "selected", "scrollable", "password", "enabled")
_FUNCTIONS = (
    "contains starts-with not count normalize-space translate concat substring substring-before "
    "substring-after string-length string number boolean true false last position name local-name sum floor "
    "ceiling round text node and or div mod"
)


@functools.lru_cache(1024)
def checked_xpath(xpath: str) -> str:
    """Raises ValueError for one that could never be evaluated, or that reads what no element has."""
    bare = re.sub(r"\{[\w.]+\}", "1", LITERAL.sub("''", xpath))
    # libxml2 meets an unknown function only on a screen that gets that far.
    # Other words are matched too, or the search would start anew at each of their letters.
    for kind, pattern, known in (
        ("an attribute", r"@([\w-]+)", list(_attributes(Element((0, 0, 0, 0))))),
        ("an XPath 1.0 function", r"([A-Za-z][\w-]*)\s*\(|[A-Za-z][\w-]*", _FUNCTIONS.split()),
    ):
        for name in filter(None, re.findall(pattern, bare)):
            if name not in known:
                raise ValueError(f"{name!r} in {xpath!r} is not {kind} here; {suggest(name, known)}")
    try:
        etree.Element("hierarchy").xpath(bare)
    except (etree.XPathError, ValueError) as error:
        raise ValueError(f"{xpath!r} is not an XPath: {error}") from error
    return xpath


def literal(text: str) -> str:
    """An expression for exactly this text. XPath has no escapes."""
    if "'" not in text:
        return f"'{text}'"
    return "concat('" + text.replace("'", "', \"'\", '") + "')"


def finds(xpath: str, screen: Screen) -> bool | None:
    """Whether it selects anything, or is true. None if it cannot be evaluated."""
    # uiautomator calls every element `node`; the others name each after its class.
    as_nodes = re.search(r"(?<![\w.-])node(?![\w.-]|\s*\()", LITERAL.sub("", xpath)) is not None
    parents = [etree.Element("hierarchy")]
    for element in screen.elements or ():
        del parents[element.depth + 1 :]
        tag = "node" if as_nodes else re.sub(r"^(?![A-Za-z])|[^A-Za-z0-9_.]", "_", element.role)
        attributes = {name: _NOT_XML.sub("\ufffd", value) for name, value in _attributes(element).items()}
        parents.append(etree.SubElement(parents[-1], tag, attributes))
    try:
        return bool(parents[0].getroottree().xpath("boolean(" + _NOT_XML.sub("\ufffd", xpath) + ")"))
    except etree.XPathError:
        return None


def _attributes(element: Element) -> dict[str, str]:
    """Every element has both platforms' names, so that one XPath can serve both."""
    label = element.description if element.editable else element.text or element.description
    left, top, right, bottom = element.bounds
    return {
        "text": element.text,
        "content-desc": element.description,
        "hint": element.hint,
        "resource-id": element.resource_id,
        "class": element.role,
        "package": element.package,
        "bounds": f"[{left},{top}][{right},{bottom}]",
        "x": str(left),
        "y": str(top),
        "width": str(right - left),
        "height": str(bottom - top),
        "type": element.role,
        "name": element.resource_id or label,
        "label": label,
        "value": str(int(element.checked)) if element.checkable else element.text,
        "placeholderValue": element.hint,
        "visible": "true",
        "displayed": "true",
    } | {flag: str(getattr(element, flag)).lower() for flag in _FLAGS}
