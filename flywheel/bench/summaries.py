"""What `flywheel bench list` and `show` say of a round."""

from dataclasses import dataclass

from flywheel.bench.quotas import Counts, tally
from flywheel.bench.rounds import Round
from flywheel.workspace import Workspace


@dataclass(frozen=True)
class RoundSummary:
    bench: str
    round: int
    hash: str
    kind: str
    """`evolving`, `fixed` or `imported`."""
    tasks: int
    anchors: int
    retired: int
    """Tasks of the round before that left as mastered."""
    difficulty: float | None
    expected: float | None
    """The success that was forecast for the best policy."""
    counts: Counts
    quotas: Counts
    shortfalls: list[str]
    models: list[str]
    """Those that have sat it."""


def list_rounds(workspace: Workspace) -> list[RoundSummary]:
    store = workspace.benches
    return [
        summary_of(workspace, store.round(name, n)) for name in store.names() for n in store.numbers(name)
    ]


def get_round(workspace: Workspace, *, bench: str | None = None, round: int | None = None) -> Round:
    """By default the newest."""
    return workspace.benches.round(bench, round)


def summary_of(workspace: Workspace, round_: Round) -> RoundSummary:
    sittings = workspace.benches.sittings(round_.bench)
    return RoundSummary(
        *(round_.bench, round_.number, round_.hash, round_.kind, len(round_.entries)),
        *(sum(entry.anchor for entry in round_.entries), len(round_.retired), round_.difficulty),
        *(round_.expected, tally(entry.task for entry in round_.entries), round_.quotas),
        list(round_.shortfalls),
        list(dict.fromkeys(sitting.model for sitting in sittings if sitting.round == round_.number)),
    )
