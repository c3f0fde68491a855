"""Android in the Zoo: a row for each step, with its reasoning and the elements that a detector found."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import PureWindowsPath
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field
from pydantic_core import from_json

from anomaly_taxonomy.assess import Assessment
from device_farm.actions import Action
from device_farm.screen import Element, Screen
from training.data.imports.images import Images
from training.data.imports.recording import (
    DETECTED,
    IMPOSSIBLE,
    UNKNOWN_ACTION,
    Found,
    Shown,
    Skip,
    around,
    demonstration,
    swipe,
    touch,
)
from training.data.imports.rows import Row, checked
from training.data.imports.splits import Splits

SOURCE = "aitz"

_TYPE, _GESTURE = 3, 4
_PLAIN = {
    5: Action("key", key="back"),
    6: Action("key", key="home"),
    7: Action("key", key="enter"),
    10: Action("done"),
    11: IMPOSSIBLE,
}
_LONGEST_TAP = 0.04
"""A finger that moves further has swiped, as the data set's own scorer has it."""

T = TypeVar("T")
_Length = Annotated[float, Field(ge=-1e6, le=1e6)]
_Quoted = Annotated[T, BeforeValidator(lambda given: from_json(given) if isinstance(given, str) else given)]


class _Step(Row):
    step_id: int
    instruction: str
    image_path: str
    image_full_path: str = ""
    result_action_type: int
    result_action_text: str = ""
    result_touch_yx: _Quoted[tuple[float, float]] = (-1, -1)
    result_lift_yx: _Quoted[tuple[float, float]] = (-1, -1)
    ui_positions: _Quoted[list[tuple[_Length, _Length, _Length, _Length]]] = []
    """Top, left, height and width: in pixels, or in some copies in fractions of the screen."""
    ui_text: _Quoted[list[str]] = []
    ui_types: _Quoted[list[str]] = []
    coat_action_think: str = ""


def from_steps(rows: Iterable[tuple[str, Any]], images: Images, splits: Splits) -> Iterator[Found]:
    episodes = defaultdict(list)
    for where, row in rows:
        episodes[str(row.get("episode_id")), str(row.get("instruction"))].append((where, row))
    for its_rows in episodes.values():
        yield Found(its_rows[0][0], partial(_episode, [row for _, row in its_rows], images, splits))


def _episode(rows: Sequence[object], images: Images, splits: Splits) -> Assessment:
    by_number = {step.step_id: step for step in (checked(_Step, row) for row in rows)}
    steps = [by_number[number] for number in sorted(by_number)]
    # The path ends SPLIT/SUBSET/EPISODE/FILE.
    splits.require_train(*PureWindowsPath(steps[0].image_full_path).parts[-4:-3])
    if steps[-1].step_id - steps[0].step_id >= len(steps):
        raise Skip("some of its steps are missing")
    return demonstration(SOURCE, steps[0].instruction, [_shown(step, images) for step in steps])


def _shown(step: _Step, images: Images) -> Shown:
    screen, action = images.screen(step.image_path), _action(step)
    if elements := tuple(_elements(step, screen)):
        screen = replace(screen, elements=elements, missing="")
    bounds = None
    if action.kind == "tap" and (element := screen.element_at(action.x or 0, action.y or 0)):
        # A detected box hugs a word or an icon, and the control reaches further.
        box, near = screen.box(element), around(action, screen)
        bounds = min(box[0], near[0]), min(box[1], near[1]), max(box[2], near[2]), max(box[3], near[3])
    return Shown(screen, action, bounds, step.coat_action_think)


def _action(step: _Step) -> Action:
    if step.result_action_type == _TYPE:
        return Action("type", text=step.result_action_text)
    if step.result_action_type == _GESTURE:
        (y, x), (y2, x2) = step.result_touch_yx, step.result_lift_yx
        tap = touch("tap", x, y, (1, 1))
        return tap if math.dist((x, y), (x2, y2)) <= _LONGEST_TAP else swipe(x, y, x2, y2)
    if step.result_action_type not in _PLAIN:
        raise Skip(UNKNOWN_ACTION, f"type {step.result_action_type}")
    return _PLAIN[step.result_action_type]


def _elements(step: _Step, screen: Screen) -> Iterator[Element]:
    fractions = all(value <= 1 for position in step.ui_positions for value in position)
    across, down = screen.size if fractions else (1, 1)
    for (y, x, height, width), text, kind in zip(
        step.ui_positions, step.ui_text, step.ui_types, strict=False
    ):
        bounds = round(x * across), round(y * down), round((x + width) * across), round((y + height) * down)
        if kind == "TEXT":
            yield Element(bounds, text, role=DETECTED)
        else:
            icon = kind.removeprefix("ICON_").replace("_", " ").lower()
            yield Element(bounds, description=icon, role=DETECTED, clickable=True)
