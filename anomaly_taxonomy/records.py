"""What is concluded from an episode."""

from dataclasses import dataclass, replace
from typing import Literal

from device_farm.actions import Target
from device_farm.episodes import recording
from device_farm.episodes.records import Episode, Prefix
from device_farm.tasks.task import digest

PERSON = recording.PERSON
"""As a verdict's judge, and as a diagnosis's or a sample's source."""
REPLAY = "replay"
"""The actor of a step that repeats a recorded one, or tries its correction."""
IDLE = "nothing"
"""The actor that does nothing, to show that a task is not done from the start."""

Outcome = Literal["pass", "fail", "environment_error", "interrupted", "undetermined"]
Derivation = Literal["correction", "recovery", "rewritten", "counterfactual", "takeover"]
"""The kinds of sample that are made of failures."""
SampleKind = Literal["demonstration", "passed", "imported", Derivation]
Proof = Literal["verified", "refuted", "inconclusive"]
"""What a replay showed of a correction."""


@dataclass(frozen=True)
class Opinion:
    """One judge's say."""

    judge: Literal["state", "milestones", "path", "imported"]
    """`imported` is a model's row in a sheet of labels."""
    says: Literal["pass", "fail", "abstain"]
    reason: str = ""
    veto: str = ""
    model: str = ""
    """Empty if it judged by rule."""


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    judge: str
    """Those who decided, joined by `+`; or `person`."""
    reason: str = ""
    progress: float = 0.0
    """The share of what was still to do at the start that got done."""
    goal_met: bool = False
    side_effects: tuple[str, ...] | None = None
    """The probes that changed without leave; None if the task has no probes."""
    veto: str = ""
    needless_hand_off: bool = False
    opinions: tuple[Opinion, ...] = ()
    """A person's verdict keeps those of the verdict that it overruled."""

    @property
    def scored(self) -> bool:
        """Whether it says anything about the policy."""
        return self.outcome in ("pass", "fail")


@dataclass(frozen=True)
class Diagnosis:
    step: int
    """The first key error, counted from 0. For an interrupted episode, the step it never took."""
    cause: str
    evidence: str
    source: Literal["rule", "sibling", "model", "person"] = "rule"
    doubtful: bool = False
    """The step is a guess, or the cause rests on a doubtful finding. A person should look."""


@dataclass(frozen=True)
class Sample:
    """The right actions after a prefix of an episode. Any dialect can render it."""

    episode: str
    step: int
    targets: tuple[Target, ...]
    kind: SampleKind
    source: str
    """Who knew the right action."""
    cause: str | None = None
    reflection: str = ""
    instruction: str | None = None
    """In place of the episode's own."""

    @property
    def id(self) -> str:
        """The same whenever the same lesson is drawn from the same step."""
        lesson = [repr(target.action) for target in self.targets]
        return f"{digest(self.episode, self.step, self.kind, self.instruction, lesson):016x}"

    def prefix(self, episode: Episode) -> Prefix:
        """What the learner is shown."""
        prefix = episode.prefix(self.step)
        return prefix if self.instruction is None else replace(prefix, instruction=self.instruction)
