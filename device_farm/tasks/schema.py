"""The format of a task file."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from device_farm.device import Platform
from device_farm.tasks.checks import Check, Pattern
from device_farm.tasks.task import Apps, Call, Entries, Move, Plan, RiskLevel, Script, Split
from device_farm.versions import Versioned
from device_farm.yaml_files import Many, Schema, Word

Value = str | dict[str, str]
"""A parameter's value; `{name.field}` reads a mapping."""


def _as_source(given: Any) -> Any:
    return (
        {"values": given} if isinstance(given, list) else {"pool": given} if isinstance(given, str) else given
    )


class Source(Schema):
    """Where a parameter's values come from. A bare list means `values`, and a bare name a `pool`."""

    values: tuple[Value, ...] = ()
    pool: str | None = None
    range: tuple[int, int] | None = None
    """Whole numbers, both ends included."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.values) + (self.pool is not None) + (self.range is not None) != 1:
            raise ValueError("a parameter needs a list of values, a pool's name, or `range: [first, last]`")
        if self.range and not 0 <= self.range[1] - self.range[0] < 10**12:
            raise ValueError("a range runs from its lowest number to its highest, and holds under 10^12")
        return self


Sources = dict[str, Annotated[Source, BeforeValidator(_as_source)]]


class Ambiguity(Schema):
    instruction: str
    reply: str
    """What the user says when asked."""


class Constraint(Schema):
    """One more demand, and what enforces it."""

    say: str
    """A sentence that follows the instruction."""
    checks: Many[Check] = ()
    vetoes: Many[Check] = ()
    may_change: dict[str, Pattern | None] = {}
    teardown: Entries = ()
    before: tuple[Move, ...] = ()
    """Steps before the solution's."""
    after: tuple[Move, ...] = ()
    """Steps after the solution's, and before its answer."""

    @model_validator(mode="after")
    def _enforced(self) -> Self:
        if not (self.checks or self.vetoes):
            raise ValueError("a constraint needs a check or a veto, or nothing would enforce it")
        return self


class Distractors(Schema):
    setup: Entries = Field(min_length=1)
    teardown: Entries = ()


class Harder(Schema):
    """The author's help with making harder benchmark tasks. Training never uses it."""

    implicit: Many[str] = ()
    """Wordings that state the need, and not the action."""
    ambiguous: Many[Ambiguity] = ()
    constraints: Many[Constraint] = ()
    distractors: Many[Distractors] = ()


class TemplateSpec(Script):
    id: str = Field(pattern=r"^[\w.-]+$")
    instruction: Many[str] = Field(min_length=1)
    """One wording, or several."""
    params: Sources = {}
    """Each combination is one instance."""
    extras: Sources = {}
    """Drawn afresh for each task, such as look-alike rows. They do not make a new instance."""
    max_steps: int | None = Field(None, ge=1, le=1000)
    split: Split | None = None
    """Puts every instance in one split, in place of the hash."""
    weight: int = Field(1, ge=1, le=10_000)
    """How often it is drawn for training, against the others."""
    harder: Harder = Harder()
    notes: Many[str] = ()
    """What whoever runs it should know. `tasks` commands and `bench run --fixed` print them."""

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        if both := self.params.keys() & self.extras.keys():
            raise ValueError(f"{self.id} has {min(both)!r} in both params and extras; rename one")
        return self


class Provocation(Plan):
    """A plan before its `{variant}` and `{step}` are drawn."""

    variants: tuple[str, ...] = Field(("",), min_length=1)
    unseen_variants: tuple[str, ...] = ()
    weight: float = Field(1, gt=0)
    """How often it is drawn, against the others."""


class TaskFile(Versioned):
    """Everything but `templates` is shared with the files that include this one."""

    include: Many[str] = ()
    apps: Apps = {}
    needs: Many[str] = ()
    models: Many[str] = ()
    platforms: Many[Platform] = ()
    phone_tags: Many[Word] = ()
    accounts: Many[Word] | None = None
    risk: RiskLevel | None = None
    pools: dict[str, Annotated[tuple[Value, ...], Field(min_length=1)]] = {}
    probes: dict[str, str | Call] = {}
    may_change: dict[str, Pattern | None] = {}
    setup: Entries = ()
    start: Many[Check] = ()
    teardown: Entries = ()
    provocations: tuple[Provocation, ...] = ()
    templates: tuple[TemplateSpec, ...] = ()
