"""Gathers trials from results files and from a workspace's benchmarks."""

from collections.abc import Collection, Sequence, Sized
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from device_farm.errors import InputError
from device_farm.tables import JSON_LINES
from device_farm.user_files import user_path
from device_farm.yaml_files import suggest
from flywheel.bench.reports.results_file import read_results, sole_instances
from flywheel.bench.trials import Trial

LIMITS = {"models": 200, "tasks": 50_000, "sittings of a round": 500, "values on the axes": 500}
PHONES = {True: "virtual", False: "physical"}

_identity = attrgetter("model", "task", "simulated", "started_at")


def read_trials(
    sources: Sequence[str | Path] = (),
    *,
    folder: str | Path | None = None,
    virtual: Sequence[str | Path] = (),
    physical: Sequence[str | Path] = (),
) -> tuple[str, list[Trial]]:
    """A title, and the trials. A source is a results file, or else a benchmark of the workspace in `folder`.

    `virtual` and `physical` are sources too, for files that do not say which phones they are from.
    """
    marked = {None: sources, True: virtual, False: physical}
    given = dict.fromkeys((str(source), simulated) for simulated, some in marked.items() for source in some)
    titles: list[str] = []
    trials: list[Trial] = []
    for source, simulated in given or [("", None)]:
        title, found = _read(source, folder)
        if simulated is not None:
            found = [replace(trial, simulated=simulated) for trial in found]
        # An export beside its own benchmark, or beside a later export, holds the same trials again.
        seen = {_identity(t) for t in trials if t.started_at}
        trials += [t for t in found if _identity(t) not in seen]
        titles.append(title)
    title = ", ".join(titles)
    sizes: tuple[Sized, ...] = (
        {t.model for t in trials},
        {t.task for t in trials},
        {(t.model, t.round) for t in trials},
        {place for t in trials for place in t.axes.items()},
    )
    for (what, limit), distinct in zip(LIMITS.items(), sizes, strict=True):
        if len(distinct) > limit:
            raise InputError(
                f"{title}: {len(distinct):,} {what} are more than the {limit:,} that a report can take"
            )
    sole = sole_instances(trials)
    return title, [replace(trial, task=sole[trial.task]) if trial.task in sole else trial for trial in trials]


def chosen(
    trials: Sequence[Trial], rounds: Collection[int] = (), models: Collection[str] = ()
) -> list[Trial]:
    """Of these rounds and models, or of all."""
    known = list(dict.fromkeys(trial.model for trial in trials))
    if unknown := [model for model in models if model not in known]:
        raise InputError(f"There are no results for {unknown[0]}; {suggest(unknown[0], known)}")
    trials = [trial for trial in trials if not models or trial.model in models]
    sat = sorted({trial.round for trial in trials if trial.round is not None})
    if unsat := [number for number in rounds if number not in sat]:
        raise InputError(
            f"There are no results for round {unsat[0]}; the rounds sat are {sat or 'not named'}"
        )
    return [trial for trial in trials if not rounds or trial.round in rounds]


def split_by_phone(trials: Sequence[Trial]) -> Sequence[Trial]:
    """Where both kinds of phone were used, a model counts as one model on each."""
    if not set(PHONES) <= {trial.simulated for trial in trials}:
        return trials
    return [
        t if t.simulated is None else replace(t, model=f"{t.model} ({PHONES[t.simulated]})") for t in trials
    ]


def _read(source: str, folder: str | Path | None) -> tuple[str, list[Trial]]:
    path = user_path(source)
    if path.is_file() or path.suffix.lower() in (".json", *JSON_LINES) or len(path.parts) > 1:
        return path.name, read_results(path)

    from flywheel.bench.results import trials_of
    from flywheel.bench.store import Benches
    from flywheel.workspace import Workspace

    with Workspace(folder, create=False) as workspace:
        name = Benches(workspace.database).round(source or None).bench
        if not (trials := trials_of(workspace, name)):
            raise InputError(f"No model has sat {name} yet; start with `flywheel bench run`")
        return name, trials
