"""Reads a phone's state, as the text that an episode keeps of it."""

import json
from collections.abc import Sequence

from device_farm.device import Device
from device_farm.episodes import phoneshell
from device_farm.errors import DeviceError
from device_farm.tasks import hooks
from device_farm.tasks.checks import Check
from device_farm.tasks.task import Task


def read_state(device: Device, task: Task, checks: Sequence[Check], *, ended: bool = False) -> dict[str, str]:
    """Every probe, and what these checks' functions say, so that judging needs the record alone."""
    state = {}
    for name, probe in task.probes.items():
        if not isinstance(probe, str):
            state[name] = _as_lines(hooks.call(probe.call, device, task.values))
            continue
        status, state[name] = device.shell(probe)
        # grep ends with 1 when nothing matches, which is an answer; a complaint is not.
        if status and (status != 1 or state[name].strip() not in ("", "0")):
            raise DeviceError(f"The probe {name} ended with status {status}: {state[name].strip()[:300]}")
    for hook in dict.fromkeys(check.call for check in checks if check.call):
        said = hooks.call(hook, device, task.values)
        if said not in (True, False):
            raise DeviceError(f"{hooks.short(hook)} returned {said!r:.80}; a check returns True or False")
        state[hook] = "true" if said else "false"
    for theirs in dict.fromkeys(check.phoneshell for check in checks if check.phoneshell):
        state[str(theirs)] = _as_line(phoneshell.holds(theirs, device, may_scroll=ended))
    return state


def _as_lines(value: object) -> str:
    """Text as it is; a line for each item of a collection, so that `may_change` can tell them apart."""
    if isinstance(value, dict):
        return "\n".join(f"{key}={_as_line(item)}" for key, item in value.items())
    return "\n".join(map(_as_line, value)) if isinstance(value, list | tuple | set) else _as_line(value)


def _as_line(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
