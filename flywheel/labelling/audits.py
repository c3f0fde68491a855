"""How far the judges can be trusted."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from anomaly_taxonomy.judges.panel import falls_in
from anomaly_taxonomy.judges.settings import JudgeSettings
from anomaly_taxonomy.records import PERSON, REPLAY
from device_farm.store.database import under
from flywheel.bench.inference import Estimate, wilson
from flywheel.collecting.suites import Suites
from flywheel.config import Config
from flywheel.workspace import Workspace

ALL = "all"
_CURE = (
    "Training learns its mistakes: give verdicts with `flywheel anomalies label`, then see "
    "`flywheel anomalies audit`."
)

_LABELS = f"('{PERSON}', 'model')"
# The judges' last verdict on each episode, and the standing outcome if a person judged the whole episode.
_JUDGED = f"""
    SELECT key, machine.record, iif(
        standings.judge = '{PERSON}',
        (SELECT outcome FROM verdicts WHERE id = standings.verdict
            AND json_array_length(record, '$.opinions')),
        NULL)
    FROM episodes JOIN standings USING (id) JOIN verdicts AS machine ON machine.id = iif(
        standings.judge IN {_LABELS},
        (SELECT max(id) FROM verdicts WHERE episode = key
            AND json_extract(record, '$.judge') NOT IN {_LABELS}),
        standings.verdict)
    WHERE actor != '{REPLAY}'"""


@dataclass(frozen=True)
class Agreement:
    judge: str
    model: str
    """Empty if it judged by rule."""
    against: str
    """`state` or `people`."""
    agreed: int
    too_lenient: int
    """It passed what they failed."""
    too_strict: int
    abstained: int
    rate: Estimate | None
    """Of those on which it did not abstain."""


@dataclass(frozen=True)
class FalsePasses:
    judge: str
    """Those who decided, or `all`."""
    passes: int
    drawn: int
    checked: int
    """Of those drawn."""
    false: int
    rate: Estimate | None


@dataclass(frozen=True)
class Audit:
    agreements: list[Agreement]
    false_passes: list[FalsePasses]


def is_drawn(key: str, settings: JudgeSettings) -> bool:
    """Whether this episode, if it passed, is in the random sample that people check."""
    return falls_in(settings.audit_share, "audit", key)


def audit(workspace: Workspace, scope: str | None = None) -> Audit:
    """The false-pass rate is from the random sample alone: people choose to look at the odd passes."""
    settings = workspace.config().judges
    said: defaultdict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
    passes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for key, verdict, person in _judged(workspace, scope):
        opinions = verdict.get("opinions", ())
        state = next((opinion["says"] for opinion in opinions if opinion["judge"] == "state"), None)
        for opinion in opinions:
            for against, truth in (("state", state), ("people", person)):
                if truth in ("pass", "fail") and against != opinion["judge"]:
                    kind = "agreed" if opinion["says"] == truth else opinion["says"]
                    said[opinion["judge"], opinion.get("model", ""), against][kind] += 1
        if verdict["outcome"] == "pass":
            drawn = is_drawn(key, settings)
            checked = drawn and person is not None
            for counts in (passes[ALL], passes[verdict["judge"]]):
                counts["passes"] += 1
                counts["drawn"] += drawn
                counts["checked"] += checked
                counts["false"] += checked and person != "pass"
    return Audit(
        [
            Agreement(
                *who,
                n["agreed"],
                n["pass"],
                n["fail"],
                n["abstain"],
                _rate(n["agreed"], n.total() - n["abstain"]),
            )
            for who, n in sorted(said.items())
        ],
        [
            FalsePasses(judge, **n, rate=_rate(n["false"], n["checked"]))
            for judge, n in sorted(passes.items())
        ],
    )


def unaudited(workspace: Workspace, config: Config) -> list[str]:
    """A warning for each model that has decided episodes with no state check, and that few have checked."""
    (decided, checked), needed = _decided_and_checked(workspace), config.judges.audited_after
    return [
        f"The judge {model} has decided {count:,} episodes with no state check, and people have checked "
        f"{checked[model]} of its opinions ({needed} needed). {_CURE}"
        for model, count in sorted(decided.items())
        if checked[model] < needed
    ]


def about_to_reward(workspace: Workspace, config: Config, suites: Suites) -> list[str]:
    """A warning before agentic RL, which learns from the judge's verdicts as soon as they are given."""
    unchecked = sum(not template.task(0).has_goal_checks for template in suites.trained)
    if not (config.judge and config.agentic_rl.iterations and unchecked):
        return []
    (_, checked), needed = _decided_and_checked(workspace), config.judges.audited_after
    count = checked[config.judge.model] if config.judge.model else max(checked.values(), default=0)
    warning = (
        f"The judge will give agentic RL its rewards for {unchecked:,} templates with no state check, and "
        f"people have checked {count} of its opinions ({needed} needed); `flywheel rollout` gets some. "
        + _CURE
    )
    return [warning] if count < needed else []


def _decided_and_checked(workspace: Workspace) -> tuple[Counter[str], Counter[str]]:
    """By model."""
    decided: Counter[str] = Counter()
    checked: Counter[str] = Counter()
    for _, verdict, person in _judged(workspace, None):
        spoke = [opinion for opinion in verdict.get("opinions", ()) if opinion["says"] != "abstain"]
        models = {opinion["model"] for opinion in spoke if "model" in opinion}
        if person in ("pass", "fail"):
            checked.update(models)
        elif verdict["outcome"] != "undetermined" and all(opinion["judge"] != "state" for opinion in spoke):
            decided.update(models)
    return decided, checked


def _judged(workspace: Workspace, scope: str | None) -> Iterator[tuple[str, dict[str, Any], str | None]]:
    run = workspace.database.run
    rows = run(_JUDGED) if scope is None else run(f"{_JUDGED} AND {under('key')}", scope.rstrip("/"))
    for key, record, person in rows.fetchall():
        yield key, json.loads(record), None if person == "undetermined" else person


def _rate(count: int, total: int) -> Estimate | None:
    return wilson(count, total) if total else None
