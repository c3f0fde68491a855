"""A folder that holds a user's phones, episodes, samples and checkpoints."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Self

from anomaly_taxonomy.assess import Assessment
from anomaly_taxonomy.ledger import Ledger
from device_farm.errors import InputError
from device_farm.fleet.cluster import hosts_have_joined
from device_farm.store.database import Database
from device_farm.store.devices import Devices
from device_farm.store.episodes import Episodes
from device_farm.store.sightings import Sightings
from device_farm.user_files import user_path
from flywheel.bench.store import Benches
from flywheel.config import Config, load_config
from flywheel.learning.lineage import Lineage
from flywheel.migrations import MIGRATIONS
from flywheel.running.history import History

CONFIG_FILE = "flywheel.yaml"


class Workspace:
    """Opens `folder`, else $FLYWHEEL_WORKSPACE, else ./flywheel-workspace.

    With `create=False`, a workspace that does not exist reads as empty and is not made.
    """

    def __init__(self, folder: str | Path | None = None, *, create: bool = True) -> None:
        self.folder = user_path(
            folder or os.environ.get("FLYWHEEL_WORKSPACE") or "flywheel-workspace"
        ).resolve()
        file = self.folder / "flywheel.db"
        try:
            if create:
                self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{self.folder} cannot be a workspace: {error.strerror}") from error
        self.database = Database(file if create or file.exists() else Path(":memory:"), MIGRATIONS)
        self.devices = Devices(self.database)
        self.episodes = Episodes(self.database, self.folder / "screenshots")
        self.ledger = Ledger(self.database)
        self.history = History(self.database)
        self.benches = Benches(self.database)
        self.lineage = Lineage(self.database)
        self.runs = self.folder / "runs"

    def config(self, source: str | Path | None = None, overrides: Sequence[str] = ()) -> Config:
        """From a file or a preset's name; else from the workspace's own file, if it has one."""
        own = self.folder / CONFIG_FILE
        load = partial(load_config, source or (own if own.exists() else None), overrides)
        registered = self.has_phones()
        config = load(registered=registered)
        return load(registered=True) if config.farm.cluster and not registered else config

    def has_phones(self) -> bool:
        """Its own, or those that hosts lend it, also while those hosts are away."""
        return bool(self.devices.all()) or Sightings(self.database).any_lent() or hosts_have_joined()

    def record(self, assessment: Assessment) -> None:
        """An episode and all that follows from it are stored together, or not at all."""
        # One that a power cut undid would be played again, and some must not be.
        with self.database.transaction(flushed=assessment.episode.irreversible):
            self.episodes.add(assessment.episode)
            self.ledger.add(assessment)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()
