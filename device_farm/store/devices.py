"""The phones registered in a workspace."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from device_farm.device import DeviceInfo
from device_farm.store.database import Database

_MIGRATIONS = [
    ["CREATE TABLE devices (hardware_id TEXT PRIMARY KEY, address TEXT NOT NULL UNIQUE, info TEXT NOT NULL)"]
]
_INFO = TypeAdapter(DeviceInfo)


@dataclass(frozen=True)
class Registration:
    address: str
    """An adb serial."""
    info: DeviceInfo


class Devices:
    def __init__(self, database: Database) -> None:
        database.migrate("devices", _MIGRATIONS)
        self._database = database

    def add(self, registration: Registration) -> None:
        """It replaces the same phone at another address, and another phone at this one."""
        info = registration.info
        self._database.run(
            "INSERT OR REPLACE INTO devices VALUES (?, ?, ?)",
            *(info.hardware_id, registration.address, _INFO.dump_json(info).decode()),
        )

    def all(self) -> list[Registration]:
        rows = self._database.run("SELECT address, info FROM devices ORDER BY address")
        return [Registration(address, _INFO.validate_json(info)) for address, info in rows]

    def remove(self, name: str) -> bool:
        """By address or hardware id. False if there is no such phone."""
        return self._database.run("DELETE FROM devices WHERE ?1 IN (address, hardware_id)", name).rowcount > 0
