"""The phones registered in a workspace."""

from dataclasses import dataclass
from functools import lru_cache

from pydantic import TypeAdapter

from device_farm.device import DeviceInfo
from device_farm.drivers.connect import Route
from device_farm.store.database import Database
from device_farm.tasks.task import RiskLevel

MIGRATIONS = [
    ["CREATE TABLE devices (hardware_id TEXT PRIMARY KEY, name TEXT UNIQUE, registration TEXT NOT NULL)"]
]


@dataclass(frozen=True)
class Registration:
    route: Route
    info: DeviceInfo
    """What the phone said when it was last added, checked or given an app."""
    tags: tuple[str, ...] = ()
    declared_accounts: tuple[str, ...] = ()
    """Those that the phone cannot list, such as a sign-in inside an app."""
    paused: bool = False
    max_risk: RiskLevel = "high"
    """It takes no task of a higher risk."""

    @property
    def name(self) -> str:
        return self.route.name

    @property
    def address(self) -> str:
        return self.route.address

    @property
    def accounts(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.info.accounts, *self.declared_accounts)))


_REGISTRATION = TypeAdapter(Registration)
# A running command reads them all every second or two.
_parsed = lru_cache(2048)(_REGISTRATION.validate_json)


class Devices:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, phone: Registration) -> None:
        """Another phone that had its address is no longer listed, but `known` still has it."""
        with self._database.transaction():
            self._database.run("UPDATE devices SET name = NULL WHERE name = ?", phone.name)
            self._database.run(
                "INSERT OR REPLACE INTO devices VALUES (?, ?, ?)",
                *(phone.info.hardware_id, phone.name, _REGISTRATION.dump_json(phone).decode()),
            )

    def update(self, hardware_id: str, **changes: object) -> None:
        """Change these fields alone, so that what another command did meanwhile stands."""
        for name, value in changes.items():
            self._database.run(
                "UPDATE devices SET registration = json_set(registration, ?, json(?)) WHERE hardware_id = ?",
                *(f"$.{name}", TypeAdapter(type(value)).dump_json(value).decode(), hardware_id),
            )

    def all(self) -> list[Registration]:
        rows = self._database.run("SELECT registration FROM devices WHERE name IS NOT NULL ORDER BY name")
        return [_parsed(row) for (row,) in rows]

    def known(self) -> dict[str, Registration]:
        """By hardware id, with those that have lost their address."""
        rows = self._database.run("SELECT hardware_id, registration FROM devices")
        return {hardware_id: _REGISTRATION.validate_json(row) for hardware_id, row in rows}

    def remove(self, hardware_id: str) -> None:
        self._database.run("DELETE FROM devices WHERE hardware_id = ?", hardware_id)
