"""What a killed stage carries on from. One file says which versions and groups count."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, with_config

from device_farm.store.atomic import new_folder, write_file
from device_farm.store.disk import writing
from training.stages.agentic.curriculum import Tallies
from training.stages.agentic.groups import Ticket
from training.stages.stage import METRICS, log_file

_FILE = "journal.json"


def weights_in(work: Path, version: int) -> Path:
    return work / f"version-{version}"


def optimizer_in(work: Path, version: int) -> Path:
    return work / f"optimizer-{version}"


@with_config(ConfigDict(ser_json_inf_nan="constants"))
@dataclass
class Journal:
    next_group: int
    version: int | None = None
    """The newest that is saved whole. Later folders are an update that was cut short."""
    tickets: list[Ticket] = field(default_factory=list)
    """Groups that have started, and that `version` has not learned from."""
    learning: list[int] = field(default_factory=list)
    """The numbers of those that the trainer has."""
    offered: int = 0
    """How many tasks the curriculum has been offered."""
    tallies: Tallies = field(default_factory=dict)
    dropped_in_a_row: int = 0
    log: list[dict[str, float]] = field(default_factory=list)

    @classmethod
    def read(cls, work: Path) -> "Journal | None":
        return _JOURNAL.validate_json((work / _FILE).read_bytes()) if (work / _FILE).exists() else None

    def write(self, work: Path) -> None:
        write_file(work / _FILE, _JOURNAL.dump_json(self, exclude_defaults=True))

    def tidy(self, work: Path, keep_start: bool) -> None:
        """Remove the folders that it no longer needs. Call it while the trainer is idle."""
        needed = {weights_in(work, ticket.version) for ticket in self.tickets}
        if self.version is not None:
            needed |= {weights_in(work, self.version), optimizer_in(work, self.version)}
            needed |= {weights_in(work, 0)} if keep_start else set()
        for folder in work.glob("*"):
            if folder.is_dir() and folder not in needed:
                shutil.rmtree(folder)

    def finish(self, work: Path, out: Path) -> None:
        """The newest version becomes the stage's checkpoint."""
        with writing(out), new_folder(out) as partial:
            shutil.copytree(weights_in(work, self.version or 0), partial, dirs_exist_ok=True)
            (partial / METRICS).write_bytes(log_file(self.log)[METRICS])
        shutil.rmtree(work)


_JOURNAL = TypeAdapter(Journal)
