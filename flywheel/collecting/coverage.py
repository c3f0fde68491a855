"""How many samples each cause has, and where collection should aim to get more."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from pydantic import TypeAdapter

from anomaly_taxonomy.ledger import REFUTED
from anomaly_taxonomy.records import REPLAY
from anomaly_taxonomy.taxonomy import causes
from device_farm.store.atomic import write_file
from flywheel.config import CorrectionSettings
from flywheel.workspace import Workspace

_MOST_EXTRA = 3
"""Beside its own weight of 1, what a cause or a template that is wholly wanted gets."""
_TRAINING = f"split = 'train' AND actor != '{REPLAY}'"


@dataclass(frozen=True)
class Aim:
    """Weights, where the usual one is 1."""

    causes: dict[str, float] = field(default_factory=dict)
    """For the provocations that bring a cause about."""
    templates: dict[str, int] = field(default_factory=dict)
    """For the templates that meet wanted causes unprovoked."""


_AIM = TypeAdapter(Aim)


def coverage(workspace: Workspace, *scopes: str) -> dict[str, Counter[str]]:
    """For each kind of device, the distinct samples of each cause; under these scopes, or all.

    Refuted samples are left out, and rewritten ones, which teach no response to a cause.
    """
    found: dict[str, dict[str, str]] = defaultdict(dict)
    where = f"samples.cause NOT NULL AND kind != 'rewritten' AND verdict NOT IN ({REFUTED})"
    for scope in scopes or (None,):
        columns = "device_kind, likeness, samples.cause"
        for kind, likeness, cause in workspace.ledger.select(columns, "samples", scope, where):
            found[kind][likeness] = cause
    return {kind: Counter(found[kind].values()) for kind in sorted(found)}


def kept_aim(
    workspace: Workspace,
    batch: str,
    settings: CorrectionSettings,
    device_kinds: Collection[str],
    scopes: Sequence[str],
    latest: Sequence[str] = (),
) -> Aim:
    """`aim`, as it stood when the batch began, so that a killed batch draws the same tasks again."""
    if not (file := workspace.runs / batch / "aim.json").exists():
        found = aim(workspace, settings, device_kinds, scopes, latest) if settings.aim else Aim()
        file.parent.mkdir(parents=True, exist_ok=True)
        write_file(file, _AIM.dump_json(found, indent=2))
    return _AIM.validate_json(file.read_bytes())


def aim(
    workspace: Workspace,
    settings: CorrectionSettings,
    device_kinds: Collection[str],
    scopes: Sequence[str],
    latest: Sequence[str] = (),
) -> Aim:
    """At the causes that these devices lack under `scopes`, or that the episodes under `latest` failed."""
    counts, failing = coverage(workspace, *scopes), _failure_rates(workspace, latest)
    wanted = {}
    for name in causes():
        fewest = min((counts.get(kind, Counter())[name] for kind in device_kinds), default=0)
        quota = settings.quota_of(name)
        wanted[name] = max(1 - fewest / quota, failing.get(name, 0)) if quota else 0
    played, met = Counter[str](), defaultdict[str, float](float)
    for scope in scopes:
        columns = "template, planned, cause, count(*)"
        for template, planned, cause, n in workspace.ledger.select(
            columns, None, scope, _TRAINING, "GROUP BY 1, 2, 3"
        ):
            played[template] += n
            met[template] += n * wanted[cause] if cause and cause != planned else 0
    return Aim(
        {name: 1 + _MOST_EXTRA * want for name, want in wanted.items()},
        {template: 1 + round(_MOST_EXTRA * met[template] / n) for template, n in played.items()},
    )


def _failure_rates(workspace: Workspace, scopes: Sequence[str]) -> dict[str, float]:
    """By planned cause. A pass that needed a teacher counts as a failure."""
    helped = "EXISTS (SELECT 1 FROM samples WHERE verdict = standings.verdict AND kind = 'takeover')"
    columns = f"planned, count(*), sum(outcome = 'fail' OR {helped})"
    where = f"{_TRAINING} AND planned NOT NULL AND outcome IN ('pass', 'fail')"
    played, failed = Counter[str](), Counter[str]()
    for scope in scopes:
        for cause, n, failures in workspace.ledger.select(columns, None, scope, where, "GROUP BY 1"):
            played[cause] += n
            failed[cause] += failures
    return {cause: failed[cause] / n for cause, n in played.items()}
