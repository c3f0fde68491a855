"""phoneshell's results.json, both ways, and its JSONL logs of runs."""

import difflib
import json
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from device_farm.errors import InputError
from device_farm.tables import TYPO
from device_farm.user_files import read_json
from device_farm.versions import require_readable
from device_farm.yaml_files import explain
from flywheel.bench.scores import grouped, scores_of
from flywheel.bench.trials import Trial

MAX_BYTES = 256_000_000
FORMAT, VERSION = "phone-flywheel results", 1

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Amount = Annotated[float, Field(ge=0, le=1e15)]

_THEIR_NAMES = {"task": "task_id", "unscored": "skip_reason", "steps": "turns", "cost": "cost_usd"}
_log = logging.getLogger(__name__)


class _Row(BaseModel):
    """A Trial's fields, some under phoneshell's names, and a few of phoneshell's own."""

    model_config = ConfigDict(
        alias_generator=lambda name: _THEIR_NAMES.get(name, name),
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
    )

    model: Name
    task: Name
    passed: bool | None = None
    skipped: bool | None = None
    unscored: str | None = None
    scaffold: bool | None = None
    device_os: str | None = None
    steps: int | None = Field(None, ge=0, le=10**9)
    seconds: Amount | None = None
    cost: Amount | None = None
    started_at: Amount | None = None

    instance: Name | None = None
    """The whole of a task's name, where `task_id` is its template's."""
    trial: int | None = None
    """Tells trials of one task from runs that replace each other."""
    progress: float | None = Field(None, ge=0, le=1)
    false_completion: bool | None = None
    overrun: bool | None = None
    side_effects: bool | None = None
    right_hand_off: bool | None = None
    needless_hand_off: bool | None = None
    cause: Name | None = None
    axes: dict[Literal["scenario", "complexity", "interaction"], Name] | None = None
    round: int | None = Field(None, ge=0, le=10**9)
    difficulty: float | None = None
    simulated: bool | None = None
    app_versions: dict[str, str] | None = None
    spoiled: int | None = Field(None, ge=0, le=10**9)
    episode: str | None = None

    @model_validator(mode="after")
    def _has_a_result(self) -> Self:
        if self.passed is None and not self.skipped:
            raise ValueError("passed: it must be true or false, unless skipped is true")
        return self

    def as_trial(self) -> Trial:
        known = self.model_dump(
            exclude={"skipped", "scaffold", "device_os", "instance", "trial"}, exclude_none=True
        )
        known |= {"task": self.instance or self.task, "unscored": ""}
        if self.skipped:
            known |= {"passed": None, "unscored": self.unscored or "skipped"}
        if self.scaffold:
            known["model"] += " (scaffold)"
        if self.device_os:  # Apple's apps have the system's version.
            known["app_versions"] = {"iOS": self.device_os, **(self.app_versions or {})}
        if self.steps == 0:  # What phoneshell writes when a time-out lost the agent's own count.
            known |= {"steps": None, "cost": None}
        return Trial(**known)


def read_results(path: Path) -> list[Trial]:
    """As in phoneshell, a later run of a model on a task replaces an earlier one. A skipped one does not."""
    trials: dict[object, Trial] = {}
    replaced, keys = 0, set[str]()
    for place, given in _rows(path):
        if not isinstance(given, dict):
            raise InputError(f"{place}: a run must be an object with task_id, model and passed")
        given = {key.lower(): value for key, value in given.items()}
        keys.update(given)
        try:
            row = _Row.model_validate(given)
        except ValidationError as error:
            raise InputError(f"{place}: {explain(error)[1]}") from error
        trial = row.as_trial()
        key = trial.model, trial.task, trial.round, trial.simulated, row.trial
        if earlier := trials.get(key):
            skipped = earlier.passed is None or trial.passed is None
            replaced += not skipped
            kept = earlier if trial.passed is None and earlier.passed is not None else trial
            trial = replace(kept, spoiled=earlier.spoiled + trial.spoiled + skipped)
        trials[key] = trial
    if not trials:
        raise InputError(f"{path} holds no runs")
    known = {field.alias or name for name, field in _Row.model_fields.items()}
    for other in sorted(keys - known):
        if near := difflib.get_close_matches(other, known - keys, 1, TYPO):
            _log.warning(f"{path}: the key {other!r} is passed over; did you mean {near[0]!r}?")
    if replaced:
        _log.warning(f"{path}: {replaced} runs are replaced by later ones; to keep all, number each `trial`")
    return list(trials.values())


def results_json(trials: Sequence[Trial]) -> str:
    """What is unknown is left out. phoneshell's readers ignore the fields that it does not have."""
    board = {
        score.model: {
            "skipped": sum(score.unscored.values()),
            "tasks": score.tasks,
            "passed": round(score.success * score.tasks, 2),
            "pass_rate": round(100 * score.success, 1),
            "avg_turns": score.steps,
            "avg_seconds": score.seconds,
            "total_cost_usd": score.cost and score.cost * score.tasks,
        }
        for score in scores_of(trials)
        if score.success is not None
    }
    templates = {task: template for template, task in sole_instances(trials).items()}
    runs, tried = [], Counter[object]()
    for trial in trials:
        tried[key := (trial.model, trial.task, trial.round)] += 1
        row = {
            _THEIR_NAMES.get(name, name): value for name, value in vars(trial).items() if value is not None
        }
        row |= {"passed": bool(trial.passed), "skipped": trial.passed is None, "trial": tried[key]}
        if trial.task in templates:
            row |= {"task_id": templates[trial.task], "instance": trial.task}
        runs.append(json.dumps(row | {"checks": [], "scaffold": False}))
    rows = ",\n".join(runs)
    head = f'"format": "{FORMAT}", "version": {VERSION}'
    return f'{{{head},\n"board": {json.dumps(board, indent=1)},\n"runs": [\n{rows}\n]}}\n'


def sole_instances(trials: Sequence[Trial]) -> dict[str, str]:
    """The task of each template that has one only. phoneshell knows such a task by its template's id."""
    instances = grouped(trials, lambda trial: trial.task.rpartition("#")[0] or None)
    return {template: own[0].task for template, own in instances.items() if len({t.task for t in own}) == 1}


def _rows(path: Path) -> Iterator[tuple[str, Any]]:
    """Each with its place, for errors."""
    too_large = f"{path} is over {MAX_BYTES // 10**6} MB; split it by model"
    for line, document in read_json(path, MAX_BYTES, too_large):
        if isinstance(document, dict) and document.keys() & {"runs", "board"}:
            if document.get("format") == FORMAT:
                require_readable(path, document.get("version"), VERSION)
            if not isinstance(document := document.get("runs"), list):
                raise InputError(f'{path} is not a results file: it needs a list of "runs"')
        if isinstance(document, list):
            yield from ((f"{path}: run {number}", row) for number, row in enumerate(document, 1))
        else:
            yield f"{path}:{line}", document
