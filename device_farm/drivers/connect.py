"""Chooses the driver for an address."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from device_farm.device import Device, Platform
from device_farm.drivers.android import AndroidPhone, Driver
from device_farm.drivers.ios import IosPhone
from device_farm.errors import InputError


@dataclass(frozen=True)
class Route:
    """How a phone is reached. Raises InputError for one that could reach none."""

    address: str
    """An adb serial, HOST:PORT, or the http://HOST:PORT of an iPhone's WebDriverAgent."""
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
        if self.platform == "ios":
            if not _is_web_address(self.address):
                raise InputError(f"{self.address} is not an iPhone's address; write it as http://HOST:8100")
            if self.driver != "auto" or self.adb_server:
                raise InputError(f"{self.address} is an iPhone; a driver and an adb server are for Android")
            if odd := [app for app in self.apps if not re.fullmatch(r"[\w.-]{1,255}", app, re.ASCII)]:
                raise InputError(f"{odd[0][:80]!r} is not a bundle id, such as com.example.shop")
        elif self.apps:
            raise InputError(f"{self.address} is an Android phone, which lists its own apps; declare none")

    @property
    def platform(self) -> Platform:
        return platform_of(self.address)

    @property
    def name(self) -> str:
        """Two adb servers may each have an `emulator-5554`."""
        return f"{self.address}@{self.adb_server}" if self.adb_server else self.address

    def connect(self) -> Device:
        if self.platform == "ios":
            return IosPhone(self.address, apps=self.apps)
        return AndroidPhone(self.address, driver=self.driver, adb_server=self.adb_server)


def platform_of(address: str) -> Platform:
    return "ios" if "://" in address else "android"


def tidy(address: str) -> str:
    """An address as it is stored, however it was pasted."""
    return address.strip().rstrip("/")


def _is_web_address(address: str) -> bool:
    try:
        url = urlsplit(address)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
