"""Parses WebDriverAgent's page source: XML, its JSON format, or a whole reply that holds either."""

import json
from typing import Any, TypeAlias

from lxml import etree

from device_farm.drivers.tree_xml import check_size, parse_xml

Node: TypeAlias = etree._Element

_PREFIX = "XCUIElementType"
_DEEPEST = 200
_FLAGS = {"isEnabled": "enabled", "isVisible": "visible"}


def kind_of(node: Node) -> str:
    return str(node.tag).removeprefix(_PREFIX)


def depth_of(root: Node) -> int:
    """How many levels lie below the root."""
    depth, level = 0, list(root)
    while level:
        depth, level = depth + 1, [child for node in level for child in node]
    return depth


def parse(data: bytes) -> Node:
    """The outermost element. Raises ValueError, with the reason, for anything but a whole iOS tree."""
    check_size(data)
    data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
    return _from_json(data) if data.startswith(b"{") else _from_xml(data)


def _from_xml(data: bytes) -> Node:
    root = parse_xml(data)
    if root.tag == "AppiumAUT" and len(root):
        root = root[0]
    if not str(root.tag).startswith(_PREFIX):
        raise ValueError(f"it is not an iOS UI tree: its root is <{str(root.tag)[:80]}>, with no elements")
    if depth_of(root) > _DEEPEST:
        raise ValueError(f"it is over {_DEEPEST} levels deep, which no UI tree is")
    return root


def _from_json(data: bytes) -> Node:
    try:
        found = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the JSON is cut off or damaged: {error}") from error
    if "rect" not in found:
        found = found.get("value")
    if isinstance(found, str):
        return _from_xml(found.lstrip().encode())
    if isinstance(found, dict) and "error" in found:
        raise ValueError(f"it is an error from WebDriverAgent: {str(found.get('message'))[:200]}")
    try:
        return _node(found, 0)
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError("it is not a UI tree: an element of one has a `type` and a `rect`") from error


def _node(found: dict[str, Any], depth: int) -> Node:
    if depth > _DEEPEST:
        raise ValueError(f"it is over {_DEEPEST} levels deep, which no UI tree is")
    node = etree.Element(_PREFIX + found["type"].removeprefix(_PREFIX))
    words = {key: found.get(key) for key in ("name", "label", "value", "placeholderValue", "traits")}
    for key, value in (words | found["rect"]).items():
        if value is not None:
            node.set(key, str(value))
    for flag, key in _FLAGS.items():
        if flag in found:
            node.set(key, "true" if found[flag] in ("1", 1) else "false")
    node.extend([_node(child, depth + 1) for child in found.get("children") or ()])
    return node
