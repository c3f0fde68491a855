"""Reads what Android's shell commands print."""

import re

from device_farm.drivers.images import PNG_END, PNG_START, check_image
from device_farm.errors import DeviceError

WAKEFULNESS = "dumpsys power | grep mWakefulness"

_COMPONENT = r"([\w.]+)/[\w.$]+"
_STATES = (
    "device|offline|unauthorized|authorizing|connecting|no permissions|host|recovery|rescue|sideload|"
    "bootloader|detached|unknown"
)


def devices(adb_devices: str) -> list[tuple[str, str]]:
    """Each serial with its state. A wireless serial can hold a space."""
    return re.findall(rf"^(\S.*?)[ \t]+({_STATES})(?!\S)", adb_devices, re.MULTILINE)


def properties(getprop: str) -> dict[str, str]:
    return dict(re.findall(r"^\[([^\]\n]+)\]: \[(.*)\]\r?$", getprop, re.MULTILINE))


def packages(pm_list: str) -> dict[str, str]:
    """Each package's version code, from `pm list packages --show-versioncode`."""
    return dict(re.findall(r"^package:(\S+)(?: versionCode:(\d+))?", pm_list, re.MULTILINE))


def accounts(dumpsys_account: str) -> tuple[str, ...]:
    names = re.findall(r"^\s*Account \{name=(.*), type=[^}]*\}", dumpsys_account, re.MULTILINE)
    return tuple(dict.fromkeys(names))


def displays(surface_flinger: str) -> list[str]:
    return re.findall(r"^Display (\d+) ", surface_flinger, re.MULTILINE)


def components(pm_brief: str) -> list[str]:
    """The `package/activity` lines of `pm resolve-activity --brief` or `pm query-activities --brief`."""
    return [line for line in map(str.strip, pm_brief.splitlines()) if re.fullmatch(_COMPONENT, line)]


def natural_size(wm_size: str) -> tuple[int, int] | None:
    """Width and height when the screen is not turned. An override is printed last, and wins."""
    sizes = re.findall(r"^(?:Physical|Override) size: (\d+)x(\d+)", wm_size, re.MULTILINE)
    return (int(sizes[-1][0]), int(sizes[-1][1])) if sizes else None


def is_sideways(dump: bytes) -> bool:
    """Whether a UI tree was taken a quarter turn from the screen's natural position."""
    return re.search(rb'<hierarchy [^>]{0,200}?rotation="[13]"', dump) is not None


def foreground(dumpsys: str) -> str:
    """The package in front, from `dumpsys window` or `dumpsys activity activities`; empty if none is."""
    for label in ("mCurrentFocus", "ResumedActivity", "mFocusedApp"):
        # Other displays, and the state at the last freeze, are printed first.
        if found := re.findall(rf"{label}[=:].*? {_COMPONENT}", dumpsys):
            return str(found[-1])
    return ""


def is_awake(dumpsys_power: str) -> bool | None:
    found = re.search(r"mWakefulness=(\w+)", dumpsys_power)
    return found[1] == "Awake" if found else None


def is_locked(window_policy: str) -> bool | None:
    found = re.search(r"KeyguardServiceDelegate\s+showing=(true|false)", window_policy)
    return found[1] == "true" if found else None


def is_hot(thermalservice: str) -> bool | None:
    """From the status MODERATE up. Android 9 has no such service."""
    found = re.search(r"^Thermal Status: (\d+)", thermalservice, re.MULTILINE)
    return int(found[1]) >= 2 if found else None


def boot_id(said: str) -> str | None:
    found = re.search(r"^[0-9a-f-]{36}", said, re.MULTILINE)
    return found[0] if found else None


def battery(dumpsys_battery: str) -> tuple[float | None, float | None]:
    """The charge from 0 to 1, and the temperature in °C; None for what the phone does not have."""
    if re.search(r"^\s*present: false", dumpsys_battery, re.MULTILINE):
        return None, None
    lines = re.findall(r"^\s*(level|scale|temperature): (-?\d+)", dumpsys_battery, re.MULTILINE)
    values = {name: int(value) for name, value in reversed(lines)}
    charge = values["level"] / (values.get("scale") or 100) if "level" in values else None
    return charge, values["temperature"] / 10 if "temperature" in values else None


def screenshot(screencap: bytes) -> tuple[bytes, tuple[int, int]]:
    """The PNG in what `screencap -p` printed, and its size. Raises ValueError if it shows nothing."""
    # A foldable prints a warning about its several displays first.
    start, end = screencap.find(PNG_START), screencap.rfind(PNG_END)
    if start < 0:
        said = gist(screencap.decode(errors="replace")) or "nothing"
        raise ValueError(f"screencap printed {said}; the screen may be protected")
    if end < start:
        raise ValueError("the PNG is cut off")
    png = screencap[start : end + len(PNG_END)]
    return png, check_image(png)


def refuses_input(serial: str) -> DeviceError:
    return DeviceError(
        f"{serial} refuses taps (INJECT_EVENTS). On the phone, turn on "
        "Developer options > USB debugging (Security settings), then restart it."
    )


def gist(output: str) -> str:
    """The start of a command's output on one line, for an error message."""
    return " ".join(output[:300].split())
