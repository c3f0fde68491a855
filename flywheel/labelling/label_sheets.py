"""Labels as CSV and JSON Lines, to be read or edited elsewhere and brought back."""

import json
import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, NonNegativeInt, PositiveInt, ValidationInfo, field_validator

from anomaly_taxonomy.records import PERSON, Outcome
from anomaly_taxonomy.taxonomy import causes
from anomaly_taxonomy.teacher import TEACHER
from device_farm.errors import InputError
from device_farm.store.atomic import write_file
from device_farm.tables import JSON_LINES, TABLES, read_table
from device_farm.user_files import user_path
from device_farm.versions import require_readable
from flywheel.browsing.filters import ATTEMPTS, require_known
from flywheel.labelling.labels import Decision, Labels, Stale, Standing, require_seen
from flywheel.labelling.rulings import Label, correction_of
from flywheel.progress import Progress, silent
from flywheel.spreadsheet import as_it_was, csv_text
from flywheel.workspace import Workspace
from training.dialects.dialect import MalformedReply
from training.dialects.elements import ElementsDialect

_SAID = ("verdict", "step", "cause", "action", "reflection", "normal", "reject")
_COLUMNS = (
    *("key", "entry", "source", "reviewer", *_SAID),
    *("instruction", "when", "replaced", "verdict_by", "cause_by", "action_by", "sheet_version"),
)
_MOST_NAMED = 10


class _Row(BaseModel):
    key: str
    source: Literal["person", "model", "rule"]
    entry: NonNegativeInt | None = None
    reviewer: str | None = None
    verdict: Outcome | None = None
    step: NonNegativeInt | None = None
    cause: str | None = None
    action: str | None = None
    reflection: str | None = None
    normal: bool | None = None
    reject: bool | None = None
    sheet_version: PositiveInt = 1
    # Passed over, and named so that they are not taken for misspellings.
    verdict_by: Any = None
    cause_by: Any = None
    action_by: Any = None

    @field_validator("source", "verdict", "cause", mode="before")
    @classmethod
    def _in_any_case(cls, value: Any, info: ValidationInfo) -> Any:
        name = re.sub(r"[\s-]+", "_", str(value)).casefold()
        if info.field_name == "cause":
            return next((cause for cause in causes() if cause.casefold() == name), value)
        return name


@dataclass
class ImportedLabels:
    by_people: int = 0
    by_models: int = 0
    unchanged: int = 0
    outdated: list[str] = field(default_factory=list)
    """Rows that were not edited, and whose episodes have changed since. They were left out."""

    def __str__(self) -> str:
        left = [f"{line}, so this row was left out" for line in self.outdated[:_MOST_NAMED]]
        counts = f"by people {self.by_people:,}, by models {self.by_models:,}"
        old = f"unchanged {self.unchanged:,}, outdated {len(self.outdated):,}"
        return "\n".join([*left, f"New labels: {counts}. Other rows: {old}."])


def export_labels(
    workspace: Workspace,
    path: str | Path,
    scope: str | None = None,
    *,
    cause: str | None = None,
    people: bool = False,
    progress: Progress = silent,
) -> int:
    """A row for each failure, undetermined verdict and label, or only `people`'s. Gives their count."""
    path, labels = _sheet(path, (".csv", *JSON_LINES)), Labels(workspace)
    require_known("a cause", cause, causes())
    wanted = "" if people else " OR judge = 'model' OR cause NOT NULL OR outcome = 'undetermined'"
    where = f"(judge = '{PERSON}'{wanted}) AND {ATTEMPTS} AND (?2 IS NULL OR cause = ?2)"
    keys, rows = workspace.ledger.select("key", None, scope, where, "ORDER BY id", cause), []
    for done, (key,) in enumerate(keys):
        progress("exporting", done, len(keys))
        rows.append(_row(labels.standing(key, screenshots=False)))
    if path.suffix.lower() in JSON_LINES:
        text = "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)
    else:
        text = csv_text(_COLUMNS, ([row[column] for column in _COLUMNS] for row in rows))
    write_file(path, text.encode())
    return len(rows)


def import_labels(
    workspace: Workspace, path: str | Path, *, reviewer: str | None = None, progress: Progress = silent
) -> ImportedLabels:
    """Stores the rows that say something new: all of them or, if any is stale or bad, none."""
    path, labels, result = _sheet(path, TABLES), Labels(workspace, reviewer), ImportedLabels()
    rows, lines, faults = read_table(path, _Row), dict[str, int](), []
    decisions: list[Decision] = []
    for done, (line, row) in enumerate(rows):
        progress("importing", done, len(rows))
        require_readable(path, row.sheet_version)
        if path.suffix.lower() not in JSON_LINES:
            row = row.model_copy(update={k: as_it_was(v) for k, v in row if isinstance(v, str)})
        try:
            if (first := lines.setdefault(row.key, line)) != line:
                raise InputError(f"{row.key} is on line {first} too; keep one of them")
            decision = _decision(labels, row)
        except _Outdated as stale:
            result.outdated.append(f"{path}:{line}: {stale}")
        except InputError as error:
            faults.append(f"{path}:{line}: {error}")
            if len(faults) == _MOST_NAMED:
                break
        else:
            decisions += [decision] if decision else []
            result.unchanged += not decision
            result.by_people += bool(decision) and row.source == PERSON
            result.by_models += bool(decision) and row.source != PERSON
    if faults:
        raise InputError("\n".join([*faults, "Nothing was imported."]))
    try:
        labels.store(decisions)
    except Stale as error:
        raise InputError(f"{path}:{lines[error.key]}: {error}\nNothing was imported.") from error
    return result


class _Outdated(InputError):
    """A stale row that loses nothing by being left out."""


def _sheet(path: str | Path, suffixes: tuple[str, ...]) -> Path:
    if (path := user_path(path)).suffix.lower() not in suffixes:
        raise InputError(f'{path}: name it .csv or .jsonl; in Excel, save a sheet as "CSV UTF-8"')
    return path


def _row(standing: Standing) -> dict[str, Any]:
    assessment, label, made = standing.assessment, standing.label, standing.made
    verdict, diagnosis, sample = assessment.verdict, assessment.diagnosis, correction_of(assessment)
    heard = any(o.model and o.says != "abstain" for o in verdict.opinions)
    modelled = verdict.judge != PERSON and (heard or made.reviewer)  # The reviewer imported a model's.
    cause_by = diagnosis.source if diagnosis else None
    action_by = sample.source if sample else cause_by if label.action else None
    parts = {"model" if modelled else verdict.judge, cause_by, action_by} - {None}
    screen = assessment.episode.screens[label.step or 0] if label.action else None
    earlier = standing.entries[: standing.entries.index(made)]
    return {
        "key": assessment.episode.key,
        "entry": standing.entry.number,
        "source": PERSON if parts == {PERSON} else "model" if parts & {"model", TEACHER} else "rule",
        "reviewer": made.reviewer or None,
        "verdict": verdict.outcome,
        "step": label.step,
        "cause": label.cause,
        "action": ElementsDialect().write(label.action, screen) if label.action and screen else None,
        "reflection": label.reflection,
        "normal": label.normal,
        "reject": label.reject,
        "instruction": assessment.episode.task.instruction,
        "when": datetime.fromtimestamp(made.at, UTC).isoformat(timespec="seconds"),
        "replaced": earlier[-1].number if earlier else None,
        "verdict_by": verdict.judge,
        "cause_by": cause_by,
        "action_by": action_by,
        "sheet_version": 1,
    }


def _edits(row: _Row, standing: Standing) -> set[str]:
    """An empty cell is no edit. Reading a sheet trims its cells, and evens out their line ends."""

    def plain(value: object) -> list[str]:
        return str(value).split()

    stood = _row(standing)
    edits = {n for n in _SAID if getattr(row, n) is not None and plain(getattr(row, n)) != plain(stood[n])}
    return edits | ({"source"} if row.source == PERSON != stood["source"] else set())


def _decision(labels: Labels, row: _Row) -> Decision | None:
    """None if the row says what stands."""
    standing = labels.standing(row.key)
    if not _edits(row, standing):
        return None
    exported = standing if row.entry is None else labels.standing(row.key, row.entry)
    if not (edits := _edits(row, exported)):
        raise _Outdated(f"{row.key} has changed since the export")
    if row.source == "rule":
        raise InputError(
            f"its {min(edits)} is not what the rules said; in the column source, write person or model"
        )
    decision = labels.decide(exported, _label(row, edits, exported), row.source)
    by_a_person = standing.entry.verdict.judge == PERSON
    same = decision.ruled.label == standing.label and standing.made.reviewer
    if same and by_a_person == (row.source == PERSON) and (edits != {"source"} or exported != standing):
        return None  # The sheet has been imported before.
    if row.entry in (standing.entry.number, standing.entry.restores or -1) or not (row.entry or by_a_person):
        named = row.reviewer if row.reviewer != exported.made.reviewer else None
        return decision._replace(reviewer=named or decision.reviewer)
    require_seen(row.key, standing.entry, row.entry)
    raise InputError(
        f"{standing.made.reviewer}'s label stands on {row.key}; "
        f"to replace it, write {standing.entry.number} in a column entry"
    )


def _label(row: _Row, edits: set[str], exported: Standing) -> Label:
    """The row as it reads; but a reflection that was not edited goes with the lesson that was."""
    stood, screens = exported.label, exported.assessment.episode.screens
    if "verdict" in edits and row.verdict in ("interrupted", "undetermined"):
        raise InputError(f"a label's verdict is pass, fail or environment_error, and never {row.verdict}")
    verdict: Any = row.verdict if "verdict" in edits or stood.step is None else None
    label = Label(
        None if verdict == "undetermined" else verdict,
        normal=bool(row.normal) and ("normal" in edits or "verdict" not in edits),
        reject=stood.reject if row.reject is None else row.reject,
    )
    if not edits & {"step", "cause", "action", "reflection"}:
        return label
    step, action = stood.step if row.step is None else row.step, None
    if row.action and edits & {"step", "action"}:
        if step is None or step >= len(screens):
            raise InputError(f"say in the column step which of 0 to {len(screens) - 1} the action is for")
        try:
            action = ElementsDialect().parse(row.action, screens[step])
        except MalformedReply as error:
            raise InputError(f"action: {error}; write one such as `tap Save` or `key back`") from error
    elif row.action:
        action = stood.action
    reflection = row.reflection if "reflection" in edits else None
    return replace(label, step=step, cause=row.cause, action=action, reflection=reflection)
