"""Rules: which cues together make a cause."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from anomaly_taxonomy.detect.cues import Cues, bundled
from anomaly_taxonomy.detect.reading import Reading
from anomaly_taxonomy.taxonomy import NORMAL, screen_cause
from device_farm.episodes.records import Advice
from device_farm.once import once
from device_farm.yaml_files import Many, Schema, read_yaml


class Rule(Schema):
    cause: Annotated[str, AfterValidator(lambda name: screen_cause(name) or NORMAL)]
    """Or `normal`, which stops the search."""
    when: Many[Annotated[Many[str], Field(min_length=1)]] = Field(min_length=1)
    """One cue of each group must show."""
    unless: Many[str] = ()
    max_texts: int = Field(30, ge=0)
    """A layer with more texts than this is a page in use, whatever it mentions."""
    alone: bool = False
    """The first group's cue must stand in the middle of a page that is bare there."""
    centred: bool = False
    """Or in the very centre of a page, however full."""
    confidence: float = Field(0.8, gt=0, le=1)
    """How specific the cues are. It ranks findings and is not a measured probability."""
    advice: Advice | None = None
    """In place of the cause's own."""

    @property
    def cues(self) -> set[str]:
        return set(self.unless).union(*self.when)

    def holds(self, reading: Reading) -> bool:
        shown = reading.shown.keys()
        return (
            reading.texts <= self.max_texts
            and not any(map(shown.isdisjoint, self.when))
            and shown.isdisjoint(self.unless)
            and not (self.alone and reading.alone.isdisjoint(self.when[0]))
            and not (self.centred and reading.centred.isdisjoint(self.when[0]))
        )

    def evidence(self, reading: Reading) -> str:
        seen = (next(reading.shown[cue] for cue in group if cue in reading.shown) for group in self.when)
        return " / ".join(" ".join(text[:100].split()) for text in dict.fromkeys(seen))


class Rulebook:
    """Rules in their order, with the cues that they name."""

    def __init__(self, cues: Cues, rules: Sequence[Rule]) -> None:
        self.cues, self.rules = cues, rules
        # The rules that each cue can start, so that a plain screen tries hardly any.
        self._by_cue: dict[str, list[int]] = {}
        for at, rule in enumerate(rules):
            for cue in rule.when[0]:
                self._by_cue.setdefault(cue, []).append(at)

    def first(self, reading: Reading) -> Rule | None:
        candidates = sorted({at for cue in reading.shown for at in self._by_cue.get(cue, ())})
        return next((self.rules[at] for at in candidates if self.rules[at].holds(reading)), None)


@once
def bundled_rules() -> Rulebook:
    return Rulebook(bundled(), read_yaml(Path(__file__).parent / "knowledge/rules.yaml", tuple[Rule, ...]))
