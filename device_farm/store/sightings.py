"""What a workspace last heard of each phone on the farm, and what its user has said of them since."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import TypeAdapter

from device_farm.fleet.messages import Memory, PhoneStatus
from device_farm.store.database import Database

MIGRATIONS = [
    [
        """CREATE TABLE sightings (
            hardware_id TEXT PRIMARY KEY, status TEXT, seen_at REAL NOT NULL DEFAULT 0,
            paused INTEGER NOT NULL DEFAULT 0, resumed REAL NOT NULL DEFAULT 0)"""
    ]
]
_STATUS = TypeAdapter(PhoneStatus)


@dataclass(frozen=True)
class Sighting:
    status: PhoneStatus | None
    seen_at: float
    """0 once the command that saw it has ended."""
    paused: bool
    """For a phone that a host lends. A registered one's pause is in its registration."""
    resumed: float

    @property
    def memory(self) -> Memory:
        known = self.status.memory if self.status else Memory()
        return known if known.resumed >= self.resumed else Memory(resumed=self.resumed)


class Sightings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> dict[str, Sighting]:
        return {
            id_: Sighting(status and _STATUS.validate_json(status), seen_at, bool(paused), resumed)
            for id_, status, seen_at, paused, resumed in self._database.run("SELECT * FROM sightings")
        }

    def any_lent(self) -> bool:
        return bool(self._database.value("SELECT 1 FROM sightings WHERE json_extract(status, '$.lent')"))

    def add(self, statuses: Iterable[PhoneStatus], *, live: bool = True) -> None:
        with self._database.transaction():
            for status in statuses:
                self._database.run(
                    "INSERT INTO sightings (hardware_id, status, seen_at) VALUES (?1, ?2, ?3) "
                    "ON CONFLICT DO UPDATE SET status = ?2, seen_at = ?3",
                    *(status.id, _STATUS.dump_json(status).decode(), time.time() if live else 0),
                )

    def pause(self, hardware_id: str) -> None:
        self._database.run("UPDATE sightings SET paused = 1 WHERE hardware_id = ?", hardware_id)

    def resume(self, hardware_id: str, *, unpause: bool = True) -> None:
        self._database.run(
            "INSERT INTO sightings (hardware_id, resumed) VALUES (?1, ?2) "
            "ON CONFLICT DO UPDATE SET paused = paused AND NOT ?3, resumed = ?2",
            *(hardware_id, time.time(), unpause),
        )

    def remove(self, hardware_id: str) -> None:
        self._database.run("DELETE FROM sightings WHERE hardware_id = ?", hardware_id)
