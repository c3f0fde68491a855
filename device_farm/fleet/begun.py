"""Notes of the episodes under way that may pay, send or delete, so that a kill never has one repeated."""

from pathlib import Path

from device_farm.episodes.guard import may_be_irreversible
from device_farm.episodes.records import Job
from device_farm.store.atomic import write_file
from device_farm.tasks.task import digest


class Begun:
    """With no folder it notes nothing: for phones that die with their command."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def phone_of(self, job: Job) -> str | None:
        """The phone on which an earlier command began the job."""
        return note.read_text("utf-8") if (note := self._note(job)) and note.exists() else None

    def add(self, job: Job, phone: str) -> None:
        if note := self._note(job):
            write_file(note, phone.encode())

    def remove(self, job: Job) -> None:
        if note := self._note(job):
            note.unlink(missing_ok=True)

    def _note(self, job: Job) -> Path | None:
        if self._folder is None or not may_be_irreversible(job.task):
            return None
        return self._folder / f"{digest(job.key, job.task.instruction):016x}"
