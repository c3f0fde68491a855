"""A screen as the agent gets it."""

import io
import os
from collections.abc import Sequence
from pathlib import Path

from PIL import Image
from pydantic import ValidationError

from device_farm.device import Device
from device_farm.drivers.captures import read_capture
from device_farm.drivers.connect import Route, tidy
from device_farm.episodes.chores import Chores
from device_farm.episodes.records import Prefix
from device_farm.errors import DeviceError, InputError
from device_farm.screen import Screen
from device_farm.tasks.task import Chore, Task
from device_farm.yaml_files import explain
from flywheel.devices.phones import connected, holding, holding_unknown, list_devices, matching, slot_of
from flywheel.workspace import Workspace
from training.dialects.elements import ElementsDialect

_SUFFIXES = (".xml", ".json", ".png", ".jpg", ".jpeg", ".uix", ".txt")
_VERBS = ("open_app", "stop_app", "tap", "double_tap", "long_press", "type", "key", "scroll")


def get_screen(workspace: Workspace, source: str | Path, *, after: Sequence[str] = ()) -> Screen:
    """From a capture file, a registered phone, or the address of one that is not registered.

    A phone first takes the steps in `after`, written as in a task's setup: `tap: Save`. No guard applies.
    """
    steps = [_step(text) for text in after]
    name = str(source)
    looks_like_file = "://" not in name and (os.sep in name or name.lower().endswith(_SUFFIXES))
    if isinstance(source, Path) or looks_like_file or (name and os.path.exists(name)):  # noqa: PTH110
        if steps:
            raise InputError(f"{name} is a file; only a phone can take steps")
        return read_capture(Path(source))
    # A phone has one UiAutomator, so even a look can spoil another command's step.
    if matching(workspace.devices.all(), name):
        with holding(slot_of(list_devices(workspace, [name])[0])) as hold:
            return _after(steps, hold.device)
    route = Route(tidy(name))
    try:
        with holding_unknown(route), connected(route) as device:
            return _after(steps, device)
    except DeviceError as error:
        if ":" in name or steps:
            raise
        raise InputError(f"{name} is not a file or a registered phone, and {error}") from error


def _step(text: str) -> Chore:
    """What follows the verb is plain text, as it is copied from a screen."""
    verb, _, what = map(str.strip, text.partition(":"))
    if verb not in _VERBS or not what:
        raise InputError(f"{text!r} is not a step such as 'tap: Save'; the verbs are {', '.join(_VERBS)}")
    try:
        return Chore.model_validate({verb: what})
    except ValidationError as error:
        raise InputError(explain(error)[1]) from error


def _after(steps: list[Chore], device: Device) -> Screen:
    if steps:
        task = Task(template="look", instruction="", split="train", max_steps=1)
        Chores(device, device.info(), task).set_up(steps)
    return device.observe()


def screen_lines(screen: Screen) -> list[str]:
    """The lines about it in the text model's prompt."""
    [message] = ElementsDialect().prompt(Prefix("", (), screen))
    return str(message["content"]).split("\n")[1:]


def save_screenshot(screen: Screen, path: str | Path) -> None:
    """In the format that the name asks for, whichever the phone sent."""
    path = Path(path)
    if screen.screenshot is None:
        raise InputError(
            f"There is nothing to save as {path}: {screen.missing or 'a UI tree has no picture'}"
        )
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{path}: end the screenshot's name in .png or .jpg")
    try:
        Image.open(io.BytesIO(screen.screenshot)).convert("RGB").save(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
