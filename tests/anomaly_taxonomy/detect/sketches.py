"""Screens from sketches: `text | [button] | <field> | <*password> | #id | - list row | (spinner)`."""

from device_farm.episodes.records import Prefix, Reply, Step
from device_farm.screen import Element, Screen

SIZE = (1080, 2400)


def window(sketch, bounds=(0, 0, *SIZE), package="com.example.app"):
    left, top, right, bottom = bounds
    parts = [part.strip() for part in sketch.split("|")]
    height = (bottom - top) // len(parts)
    elements = [Element(bounds, role="android.widget.FrameLayout", package=package)]
    for at, part in enumerate(parts):
        box = (left, top + at * height, right, top + (at + 1) * height)
        if part.startswith("- ") and not (at and parts[at - 1].startswith("- ")):
            elements.append(Element(box, role="androidx.recyclerview.widget.RecyclerView", depth=1))
        elements.append(Element(box, package=package, **{"depth": 1} | _traits(part)))
    return tuple(elements)


def _traits(part):
    if part.startswith("- "):
        return {"text": part[2:], "role": "android.widget.TextView", "clickable": True, "depth": 2}
    if part.startswith("["):
        return {"text": part[1:-1], "role": "android.widget.Button", "clickable": True}
    if part.startswith("<"):
        hint, _, text = part[1:-1].lstrip("*").partition("=")
        return {"hint": hint, "text": text, "editable": True, "focused": True, "password": part[1] == "*"}
    if part.startswith("#"):
        return {"resource_id": f"app:id/{part[1:]}", "clickable": True}
    if part == "(spinner)":
        return {"role": "android.widget.ProgressBar"}
    return {"text": part, "role": "android.widget.TextView"}


def page(sketch, package="com.example.app"):
    return Screen(SIZE, package, window(sketch, package=package))


def dialog(sketch, package="com.example.app"):
    return Screen(SIZE, package, window(sketch, (60, 800, 1020, 1600), package))


def prefix(screen, *steps, instruction="Take a photo"):
    """Each step is a screen, an action and optionally the user's answer."""
    taken = tuple(Step(seen, Reply("test", "", action), *answer) for seen, action, *answer in steps)
    return Prefix(instruction, taken, screen)
