"""Brings data sets into a workspace, and writes its samples out."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from anomaly_taxonomy.assess import Assessment
from device_farm.errors import InputError
from device_farm.store.atomic import new_folder
from device_farm.store.disk import require_room
from device_farm.user_files import user_path
from flywheel.config import Config
from flywheel.learning.samples import Samples
from flywheel.progress import Progress, silent
from flywheel.running.runs import alone_in
from flywheel.workspace import Workspace
from training.data.exporting import Format, row_of, write_datasets, write_sharegpt
from training.data.imports.images import MISSING
from training.data.imports.recording import IMPORTED, Skip
from training.data.imports.sharegpt import UNREAD_REPLY
from training.data.imports.sources import Source
from training.data.imports.splits import BY_NAME
from training.dialects.known import load_dialect
from training.dialects.settings import DialectSettings

_CURES = {
    MISSING: "name their folder with --images",
    UNREAD_REPLY: "name the replies' dialect with --dialect",
    BY_NAME: "if the name misleads, say --as-train",
}


@dataclass(frozen=True)
class Skipped:
    reason: str
    episodes: int
    first: str
    """Where the first of them is."""

    def __str__(self) -> str:
        cure = f"; {_CURES[self.reason]}" if self.reason in _CURES else ""
        return f"{self.episodes} skipped: {self.reason} (first: {self.first}){cure}"


@dataclass(frozen=True)
class ImportResult:
    episodes: int
    """Those that were added."""
    samples: int
    already_stored: int
    skipped: list[Skipped]


@dataclass(frozen=True)
class ExportResult:
    folder: Path
    format: Format
    dialect: str
    samples: dict[str, int]
    """By kind."""
    left_out: int
    """Samples whose screens the dialect cannot show."""


def import_data(
    workspace: Workspace,
    paths: str | Path | Sequence[str | Path],
    *,
    images: str | Path | None = None,
    dialect: str | None = None,
    as_train: bool = False,
    progress: Progress = silent,
) -> ImportResult:
    """From files or folders of AndroidControl, AITZ, ShareGPT or our own exports.

    All of it is read and checked before any is stored. `dialect` is that of ShareGPT's replies; `as_train`
    takes files whose names suggest a test split.
    """
    spoken = load_dialect(DialectSettings(name=dialect)) if dialect else None
    folder = user_path(images) if images else None
    sources = [
        Source(Path(os.path.normpath(user_path(path).absolute())), folder, spoken, as_train)
        for path in ([paths] if isinstance(paths, str | Path) else paths)
    ]
    files = [(source, file) for source in sources for file in source.files()]
    # Read twice, since one long transaction would lock out a run beside it.
    with alone_in(workspace.runs / IMPORTED):
        checking = _Pass(workspace, files, "checking files", progress)
        size = sum(len(step.screen.screenshot or b"") for new in checking for step in new.episode.steps)
        if not checking.keys and not checking.already_stored:
            why = "\n".join(map(str, checking.skipped())) or "There are no rows."
            raise InputError(f"Nothing was imported. {why}")
        require_room(workspace.folder, size)
        for new in _Pass(workspace, files if checking.keys else [], "storing files", progress):
            workspace.record(new)
    return ImportResult(len(checking.keys), checking.samples, checking.already_stored, checking.skipped())


class _Pass:
    """Gives each episode that the workspace lacks, and counts the rest."""

    def __init__(
        self, workspace: Workspace, files: Sequence[tuple[Source, Path]], work: str, progress: Progress
    ) -> None:
        self._episodes, self._files, self._work, self._progress = workspace.episodes, files, work, progress
        self.keys: set[str] = set()
        self.samples = self.already_stored = 0
        self._skips: Counter[str] = Counter()
        self._firsts: dict[str, str] = {}

    def __iter__(self) -> Iterator[Assessment]:
        for done, (source, file) in enumerate(self._files):
            for found in source.read(file):
                self._progress(self._work, done, len(self._files))
                try:
                    made = found.read()
                    if made.episode.key in self.keys:
                        raise Skip("it repeats an earlier episode")
                except Skip as skip:
                    self._skips[skip.reason] += 1
                    self._firsts.setdefault(
                        skip.reason, ", ".join(filter(None, (found.where, skip.example[:300])))
                    )
                    continue
                if self._stored(made):
                    self.already_stored += 1
                else:
                    self.keys.add(made.episode.key)
                    self.samples += len(made.samples)
                    yield made

    def skipped(self) -> list[Skipped]:
        return [Skipped(reason, count, self._firsts[reason]) for reason, count in self._skips.most_common()]

    def _stored(self, made: Assessment) -> bool:
        """An export of this very workspace is stored already, under the key in its `detail`."""
        episode = made.episode
        if self._episodes.keys(episode.key):
            return True
        origin = self._episodes.get(episode.detail) if episode.detail else None
        if origin is None or origin.task.instruction != episode.task.instruction:
            return False
        history = [step.action for step in episode.steps[:-1]]
        return [step.action for step in origin.steps[: len(history)]] == history


def export_data(
    workspace: Workspace,
    config: Config,
    out: str | Path,
    *,
    format: Format = "datasets",
    samples: str | None = None,
    progress: Progress = silent,
) -> ExportResult:
    """The samples under a scope, or all, in the config's dialect."""
    folder, dialect = user_path(out).resolve(), load_dialect(config.model.dialect)
    if folder.exists():
        raise InputError(f"{out} exists already; name a new folder")
    pool = Samples(workspace, dialect, None if samples is None else [samples])
    if not (chosen := pool.all()):
        cure = (
            "Set model.dialect" if pool.unfit else "`flywheel rollout` and `flywheel data import` give some"
        )
        raise InputError(f"There are no samples to export {pool.where}. {cure}")

    def rows() -> Iterator[dict[str, object]]:
        episode = None
        for done, sample in enumerate(chosen):
            progress("exporting samples", done, len(chosen))
            if episode is None or episode.key != sample.episode:
                episode = workspace.episodes.get(sample.episode, screenshots=True)
            assert episode
            yield row_of(sample, episode, dialect)

    with new_folder(folder) as partial:
        {"datasets": write_datasets, "sharegpt": write_sharegpt}[format](rows(), partial)
    return ExportResult(folder, format, dialect.name, dict(Counter(s.kind for s in chosen)), pool.unfit)
