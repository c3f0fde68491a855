"""The settings of the model and the stages. Reading them needs no torch."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from anomaly_taxonomy.records import SampleKind
from device_farm.yaml_files import Schema


class ModelSettings(Schema):
    """The small decoder that is trained from scratch."""

    layers: PositiveInt = 3
    width: int = Field(64, ge=16, multiple_of=16)
    vocabulary: int = Field(2000, ge=300)
    """At most this many tokens. Every byte has one, so any text can be written."""
    max_reply_tokens: PositiveInt = 48


class SftSettings(Schema):
    updates: NonNegativeInt = 400
    batch_size: PositiveInt = 32
    optimizer: Literal["muon", "adamw"] = "muon"
    """Muon teaches the small model to copy several times sooner. For pretrained weights, take AdamW."""
    learning_rate: PositiveFloat = 5e-3
    mix: dict[SampleKind, NonNegativeFloat] = {
        "demonstration": 0.4,
        "passed": 0.25,
        "correction": 0.25,
        "recovery": 0.1,
    }
    """The share of each kind of sample. The kinds that exist make up for any that do not."""


class StepRlSettings(Schema):
    updates: NonNegativeInt = 20
    prompts: PositiveInt = 8
    """For each update."""
    group_size: int = Field(4, ge=2)
    learning_rate: PositiveFloat = 5e-4
    temperature: PositiveFloat = 1.0
    mix: dict[SampleKind, NonNegativeFloat] = {"demonstration": 0.5, "correction": 0.4, "recovery": 0.1}


class ReturnSettings(Schema):
    progress: float = 0.5
    """A failure earns this times its progress."""
    side_effect_discount: float = 0.8
    false_finish_discount: float = 0.8
    overrun_discount: float = 0.5
    """For reaching the goal, then running out of steps or handing off."""
    needless_hand_off: float = -0.1
    veto: float = -1.0


class AgenticRlSettings(Schema):
    iterations: NonNegativeInt = 2
    phone_steps: PositiveInt = 800
    """For each iteration. Groups are started until so many steps are spent."""
    group_size: int = Field(4, ge=2)
    updates: PositiveInt = 2
    """For each iteration, whose episodes are dealt among them."""
    micro_batch_size: PositiveInt = 64
    """Steps in one forward pass. It changes memory use, not the update."""
    learning_rate: PositiveFloat = 5e-4
    temperature: PositiveFloat = 1.0
    clip_low: PositiveFloat = 0.2
    clip_high: PositiveFloat = 0.28
    std_floor: PositiveFloat = 0.1
    returns: ReturnSettings = ReturnSettings()
