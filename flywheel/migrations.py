"""Every part of a workspace that has a version, with the migrations that lead to today's."""

from anomaly_taxonomy import ledger
from device_farm.store import devices, episodes, sightings
from device_farm.store.database import Migrations
from flywheel.bench import store
from flywheel.learning import lineage
from flywheel.running import history

MIGRATIONS: Migrations = {
    # The files that never leave the workspace. Add an empty migration when their layout or content changes.
    "files": [[]],
    "devices": devices.MIGRATIONS,
    "sightings": sightings.MIGRATIONS,
    "episodes": episodes.MIGRATIONS,
    "ledger": ledger.MIGRATIONS,
    "history": history.MIGRATIONS,
    "bench": store.MIGRATIONS,
    "lineage": lineage.MIGRATIONS,
    "labels": [
        [
            # `lead` is the entry of the episode on which the decision was taken: its own, or a look-alike's.
            """CREATE TABLE labels (
                entry INTEGER PRIMARY KEY REFERENCES verdicts (id),
                lead INTEGER NOT NULL REFERENCES verdicts (id), record TEXT NOT NULL)""",
            "CREATE INDEX labels_by_lead ON labels (lead)",
        ]
    ],
    "screen_labels": [
        [
            """CREATE TABLE screen_labels (
                id INTEGER PRIMARY KEY, likeness TEXT NOT NULL, cause TEXT, person TEXT NOT NULL,
                origin TEXT NOT NULL, at REAL NOT NULL, withdrawn INTEGER NOT NULL DEFAULT 0)""",
            "CREATE INDEX screen_labels_by_origin ON screen_labels (origin)",
        ]
    ],
    "timings": [["CREATE TABLE timings (scope TEXT PRIMARY KEY, seconds REAL NOT NULL)"]],
}
