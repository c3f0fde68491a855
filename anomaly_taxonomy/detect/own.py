"""A user's cues and rules for their own apps."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Annotated, get_args

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from anomaly_taxonomy.detect.cues import MAX_CHARACTERS, TRIMMED, Cue, Cues, Source, cues
from anomaly_taxonomy.detect.reading import SHAPES
from anomaly_taxonomy.detect.rules import Rule, Rulebook, bundled_rules
from anomaly_taxonomy.detect.wording import plain, plain_name
from device_farm.errors import InputError
from device_farm.versions import Versioned
from device_farm.yaml_files import Many, Schema, place_in, read_yaml, suggest

MOST = 1000
_ANY_TEXTS = 10_000


def _checked(phrase: str) -> str:
    if not plain_name(phrase.rpartition(":id/")[2]).strip(TRIMMED):
        raise ValueError(f"{phrase!r} has no words, so it would match anything")
    if "*" in phrase.strip("* ").partition("*")[2].partition("*")[2]:
        raise ValueError(f"{phrase!r} has more than two `*` within it; keep the words that matter")
    return phrase


Phrases = Annotated[
    Many[Annotated[str, Field(max_length=MAX_CHARACTERS), AfterValidator(_checked)]], Field(max_length=MOST)
]


class OwnCue(Schema):
    """As a Cue, but in the screen's own words, where `*` stands for a few that vary."""

    says: Phrases = ()
    labels: Phrases = ()
    fields: Phrases = ()
    ids: Phrases = ()
    roles: Phrases = ()
    packages: Phrases = ()
    in_rows: bool = False

    def added_to(self, cue: Cue) -> Cue:
        patterns = {
            source: getattr(cue, source) + tuple(_pattern(source, each) for each in getattr(self, source))
            for source in get_args(Source)
        }
        return cue.model_copy(update={**patterns, "in_rows": cue.in_rows or self.in_rows})


class OwnRule(Rule):
    max_texts: int = Field(_ANY_TEXTS, ge=0)
    confidence: float = Field(0.9, gt=0, le=1)


def _with_known_cues(rule: OwnRule, info: ValidationInfo) -> OwnRule:
    if "cues" not in info.data:  # They have a mistake of their own.
        return rule
    known = [*info.data["cues"], *cues(), *SHAPES]
    if unknown := rule.cues.difference(known):
        hint = suggest(min(unknown), known)
        cure = hint if hint.startswith("did") else "define it under `cues`"
        raise ValueError(f"{min(unknown)!r} is not a cue; {cure}")
    return rule


class Own(Versioned):
    cues: Annotated[dict[str, OwnCue], BeforeValidator(lambda given: given or {})] = Field(
        {}, max_length=MOST
    )
    """One with a bundled cue's name adds to it."""
    rules: Many[Annotated[OwnRule, AfterValidator(_with_known_cues)]] = Field((), max_length=MOST)
    """Tried before the bundled ones."""


def read_own(path: Path) -> str:
    """The file as JSON, which is small to send and can key a cache. Raises InputError with the line."""
    own = read_yaml(path, Own)
    used = set(cues()).union(*(rule.cues for rule in own.rules))
    if idle := own.cues.keys() - used:
        where = place_in(path, "cues", min(idle))
        raise InputError(f"{where}: no rule uses the cue {min(idle)!r}; add one under `rules`, or remove it")
    return own.model_dump_json(exclude_defaults=True)


@lru_cache(maxsize=4)
def rulebook_with(own_json: str) -> Rulebook:
    own = Own.model_validate_json(own_json)
    added = {name: cue.added_to(cues().get(name, Cue())) for name, cue in own.cues.items()}
    return Rulebook(Cues(cues() | added), (*own.rules, *bundled_rules().rules))


def _pattern(source: Source, phrase: str) -> str:
    words = plain_name(phrase.rpartition(":id/")[2]) if source in ("ids", "fields") else plain(phrase)
    words = words.strip(TRIMMED.replace("*", "") if source == "labels" else "* ")
    return ".{0,40}".join(map(re.escape, re.split(r"\*+", words)))
