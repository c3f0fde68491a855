"""The settings of agentic RL. Reading them needs no torch."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from device_farm.tasks.hooks import Hook
from device_farm.yaml_files import Schema
from training.settings import USUAL_CLIPS


class ReturnSettings(Schema):
    progress: float = 0.5
    """A failure earns this times its progress."""
    side_effect_discount: float = 0.8
    false_finish_discount: float = 0.8
    overrun_discount: float = 0.5
    """For reaching the goal, then running out of steps or handing off."""
    needless_hand_off: float = -0.1
    veto: float = -1.0
    call: Hook | None = None
    """Your `file.py:function`. It gets an assessment and the return above, and gives the one to use."""


class CurriculumSettings(Schema):
    """A task weighs SR^alpha × (1 − SR)^beta, where SR is its success rate. With zeros, all weigh alike."""

    alpha: tuple[NonNegativeFloat, NonNegativeFloat] = (1.5, 0.5)
    """At the first iteration, and at the last."""
    beta: tuple[NonNegativeFloat, NonNegativeFloat] = (1.0, 2.0)
    decay: float = Field(0.9, ge=0, le=1)
    """What a task's earlier groups count for, each time that it is played again."""


class AgenticRlSettings(Schema):
    iterations: NonNegativeInt = 2
    """Each learns from one batch of groups, and makes a new version of the policy."""
    groups: PositiveInt = 32
    """In a batch. A group whose returns are all equal is dropped, and another takes its place."""
    phone_steps: PositiveInt = 800
    """For each iteration. Once so many are spent, it makes do with the groups that it has."""
    patience: PositiveInt = 100
    """The stage ends early when so many groups in a row have been dropped."""
    group_size: int = Field(4, ge=2)
    staleness: NonNegativeInt = 1
    """How many versions old a group may be when it is learned from. At 0, phones wait for each update."""
    updates: PositiveInt = 2
    """For each iteration, whose groups are dealt among them."""
    micro_batch_tokens: PositiveInt = 8192
    """In one forward pass, padding included. It changes memory use, not the update."""
    learning_rate: PositiveFloat = 5e-4
    temperature: PositiveFloat = 1.0
    algorithm: Literal["grpo", "gspo"] = "grpo"
    """GRPO clips each token's ratio; GSPO clips one ratio for a whole reply."""
    clip: tuple[PositiveFloat, PositiveFloat] | None = None
    """Below 1 and above it. If left out: 0.2 and 0.28 for GRPO, 0.0003 and 0.0004 for GSPO."""
    importance_cap: float = Field(2.0, ge=1)
    """The most that a token can weigh for being likelier to the trainer than it was to the rollout."""
    kl: NonNegativeFloat = 0.0
    """The weight of the KL divergence from the model that the stage started with."""
    std_floor: PositiveFloat = 0.1
    curriculum: CurriculumSettings = CurriculumSettings()
    returns: ReturnSettings = ReturnSettings()

    @property
    def clip_range(self) -> tuple[float, float]:
        return self.clip or USUAL_CLIPS[self.algorithm]
