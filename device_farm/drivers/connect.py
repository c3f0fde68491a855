"""Chooses the driver for an address."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit, uses_netloc

from device_farm.device import Device, Platform
from device_farm.drivers.android import AndroidPhone, Driver
from device_farm.drivers.ios import IosPhone
from device_farm.errors import DeviceError, InputError
from device_farm.plugins import advertised, anchored, load_class

ENTRY_POINTS = "phone_flywheel.devices"

_BUNDLED = {"mobilegym": "device_farm.drivers.mobilegym:MobileGymPhone"}
_METHODS = ("info", "observe", "act", "shell", "stop_app", "health", "close")


@dataclass(frozen=True)
class Route:
    """How a phone is reached. Raises InputError for one that could reach none."""

    address: str
    """An adb serial, HOST:PORT, the http://HOST:PORT of an iPhone's WebDriverAgent, or mobilegym://HOST:PORT.

    For a `Device` of the user's, SCHEME://WHERE: the scheme is an entry point, `module:Class` or
    `file.py:Class`, and the class is given WHERE.
    """
    driver: Driver = "auto"
    adb_server: str | None = None
    apps: dict[str, str] = field(default_factory=dict)
    """An iPhone's apps and their versions, which WebDriverAgent cannot list."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\S(.{0,253}\S)?", self.address) or not self.address.isprintable():
            raise InputError(
                f"{self.address[:80]!r} is not an address; give a serial from `adb devices`, HOST:PORT, "
                "or http://HOST:8100 for an iPhone"
            )
        if self.platform == "own":
            if self.driver != "auto" or self.adb_server:
                raise InputError(
                    f"{self.address} has a driver of its own, and takes no other, nor an adb server"
                )
        elif self.platform == "ios":
            if not _is_web_address(self.address):
                raise InputError(f"{self.address} is not an iPhone's address; write it as http://HOST:8100")
            if self.driver != "auto" or self.adb_server:
                raise InputError(f"{self.address} is an iPhone; a driver and an adb server are for Android")
            if odd := [app for app in self.apps if not re.fullmatch(r"[\w.-]{1,255}", app, re.ASCII)]:
                raise InputError(f"{odd[0][:80]!r} is not a bundle id, such as com.example.shop")
        elif self.apps:
            raise InputError(f"{self.address} is an Android phone, which lists its own apps; declare none")

    @property
    def platform(self) -> Platform | Literal["own"]:
        return platform_of(self.address)

    @property
    def name(self) -> str:
        """Two adb servers may each have an `emulator-5554`."""
        return f"{self.address}@{self.adb_server}" if self.adb_server else self.address

    def connect(self) -> Device:
        if self.platform == "own":
            return _own_device(self.address)
        if self.platform == "ios":
            return IosPhone(self.address, apps=self.apps)
        return AndroidPhone(self.address, driver=self.driver, adb_server=self.adb_server)

    def glance(self) -> bytes:
        """A screenshot that starts and changes nothing, which a driver of the user's cannot promise."""
        if self.platform == "own" or not isinstance(device := self.connect(), AndroidPhone | IosPhone):
            raise DeviceError(f"{self.name} can be read only by its holder")
        return device.glance()


def platform_of(address: str) -> Platform | Literal["own"]:
    """Whose driver it calls for. A user's own device tells its platform once it is reached."""
    scheme, found, _ = address.partition("://")
    if not found:
        return "android"
    # Any common scheme is taken for an attempt at an iPhone's address.
    return "ios" if scheme.lower() in uses_netloc and scheme not in advertised(ENTRY_POINTS) else "own"


def tidy(address: str) -> str:
    """An address as it is stored, however it was pasted."""
    scheme, found, where = address.strip().partition("://")
    if scheme in ("http", "https"):  # The page by which people try WebDriverAgent in a browser.
        where = where.rstrip("/").removesuffix("/status")
    return f"{anchored(scheme, Path())}://{where.rstrip('/')}" if found else scheme.rstrip("/")


def _own_device(address: str) -> Device:
    scheme, _, where = address.partition("://")
    reference = (_BUNDLED | advertised(ENTRY_POINTS)).get(scheme, scheme)
    if ":" not in reference:
        raise DeviceError(
            f"No driver for {scheme}:// is installed here. Install the package that has it; "
            "an iPhone's address is http://HOST:8100"
        )
    try:
        device: Device = load_class(reference, _METHODS)(where)
    except (DeviceError, InputError) as error:
        raise DeviceError(str(error)) from error
    except Exception as error:
        raise DeviceError(f"{reference}({where!r}) raised {type(error).__name__}: {error}") from error
    return device


def _is_web_address(address: str) -> bool:
    try:
        url = urlsplit(address)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
