"""Brings about an anomaly through Android's shell. Each first says which commands would undo it."""

import re
import shlex
from collections.abc import Callable, Iterable

from device_farm.device import Device, DeviceInfo
from device_farm.errors import DeviceError
from device_farm.yaml_files import suggest

Owe = Callable[[Iterable[str]], None]

_RUNTIME_SECTION = re.compile(r"^( *)runtime permissions:.*\n((?:\1 .*\n?)*)", re.MULTILINE)
_PERMISSION = re.compile(r"([\w.]+): granted=(true|false)(.*)")


def run(device: Device, command: str) -> str:
    status, output = device.shell(command)
    if status:
        raise DeviceError(f"`{command}` ended with status {status}: {output.strip()[:300]}")
    return output


def revoke(device: Device, package: str, permission: str, owe: Owe) -> None:
    """Afterwards it is as it was, even if the agent granted it."""
    permission = permission if "." in permission else f"android.permission.{permission.upper()}"
    report = _report(device, package)
    if not re.search(rf"{re.escape(permission)}(?![\w.])", report):
        known = list(_permissions(report))
        raise DeviceError(f"{package} does not ask for {permission}; {suggest(permission, known)}")
    if f"{permission}: granted=" in report and permission not in _permissions(report):
        raise DeviceError(
            f"Android does not let {permission} be taken from {package}; choose one that it asks for"
        )
    owe([_pm("grant" if _permissions(report).get(permission) else "revoke", package, permission)])
    run(device, _pm("revoke", package, permission))
    # After two refusals Android stops asking. Older versions lack this command, so it may fail.
    device.shell(_pm("clear-permission-flags", package, permission, "user-set", "user-fixed"))


def clear_app(device: Device, package: str, owe: Owe) -> None:
    """The app starts as if new. Its permissions come back afterwards; nothing can bring its data back."""
    before = _permissions(_report(device, package))
    owe(_pm("grant" if granted else "revoke", package, name) for name, granted in before.items())
    run(device, _pm("clear", package))


def cut_network(device: Device, info: DeviceInfo, owe: Owe) -> None:
    if info.networked:
        raise DeviceError("This phone is reached over its network, so that cannot be cut; plug it in by USB")
    settings = run(device, "settings list global")
    # Wi-Fi is 2 when on in spite of airplane mode. With two SIM cards, each has a setting for its data.
    radios = [
        radio
        for radio, on in (("wifi", r"wifi_on=[12]"), ("data", r"mobile_data\d*=1"))
        if re.search(rf"^{on}\s*$", settings, re.MULTILINE)
    ]
    owe(f"svc {radio} enable" for radio in radios)
    for radio in radios:
        run(device, f"svc {radio} disable")


def _report(device: Device, package: str) -> str:
    return run(device, f"dumpsys package {shlex.quote(package)}")


def _permissions(report: str) -> dict[str, bool]:
    """The first user's runtime permissions, but for those that `pm` may not change."""
    section = _RUNTIME_SECTION.search(report)
    return {
        name: granted == "true"
        for name, granted, flags in _PERMISSION.findall(section[2] if section else "")
        if not re.search("SYSTEM_FIXED|POLICY_FIXED", flags)
    }


def _pm(*words: str) -> str:
    return shlex.join(["pm", *words])
