"""The settings of the model and the stages. Reading them needs no torch."""

import json
from typing import Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from anomaly_taxonomy.records import SampleKind
from device_farm.errors import InputError
from device_farm.yaml_files import Schema
from training.dialects.settings import DialectSettings

ExerciseKind = Literal["grounding", "screen_reading", "next_screen"]
USUAL_CLIPS = {"grpo": (0.2, 0.28), "gspo": (3e-4, 4e-4)}


class LoraSettings(Schema):
    """An adapter on every linear layer of the language model, which is where vLLM can apply one."""

    rank: int = Field(16, ge=1, le=512)
    alpha: PositiveInt = 32


class ModelSettings(Schema):
    pretrained: str | None = Field(None, min_length=1)
    """A name on the Hugging Face hub, or a folder. Without one, a small decoder is trained from scratch."""
    dialect: DialectSettings = DialectSettings()
    max_reply_tokens: PositiveInt = 48
    lora: LoraSettings | None = None
    """Without it, the weights themselves are trained."""
    bf16: bool = False
    """Compute in bfloat16. The weights that are trained stay in float32."""
    gradient_checkpointing: bool = False
    freeze_vision: bool = True
    """A frozen vision tower encodes a screenshot once, however often it is shown."""
    feature_cache_mb: NonNegativeInt = 4096
    """Main memory for those encodings, in each process. The least recently used go first."""
    processor: dict[str, Any] = {}
    """Changes to the model's processor, such as `do_image_splitting: false`. Checkpoints keep them."""
    layers: PositiveInt = 3
    """This, `width` and `vocabulary` shape the decoder that is trained from scratch."""
    width: int = Field(64, ge=16, multiple_of=16)
    vocabulary: int = Field(2000, ge=300)
    """At most this many tokens. Every byte has one, so any text can be written."""
    renaming: float = Field(0, ge=0, le=1)
    """The share of that decoder's SFT whose labels and rows are made up. With any, it is built to copy."""

    @field_validator("processor")
    @classmethod
    def _typed(cls, given: Any) -> Any:
        """A config leaves scalars as text for their fields to read, and these have no fields."""
        if isinstance(given, dict):
            return {key: cls._typed(value) for key, value in given.items()}
        if isinstance(given, list):
            return [cls._typed(value) for value in given]
        try:
            return json.loads(given.lower()) if isinstance(given, str) else given
        except json.JSONDecodeError:
            return given

    @model_validator(mode="after")
    def _adapter_leaves_the_tower_alone(self) -> Self:
        if self.lora and not self.freeze_vision:
            raise ValueError("an adapter does not train the vision tower; drop lora or freeze_vision")
        return self


class ComputeSettings(Schema):
    workers: PositiveInt = 1
    """Processes that share each update, through Ray Train. One trains in the command's own process."""
    gpus: bool = False
    """Whether each of several workers takes a GPU. A single one takes a GPU if there is any."""
    fsdp: bool = False
    """Shard the weights and the optimiser among the workers. Otherwise each holds a copy."""
    cluster: str | None = None
    """The address of a Ray cluster, whose machines must share the folder that is written to."""

    def require_shareable(self, stage: "SupervisedSettings | StepRlSettings", section: str = "") -> None:
        """Raises InputError unless the workers can share its updates. `section` names it in the config."""
        name = "batch_size" if isinstance(stage, SupervisedSettings) else "prompts"
        if getattr(stage, name) % self.workers:
            setting = f"{section}.{name}" if section else name
            raise InputError(f"{setting} must be a multiple of compute.workers ({self.workers})")
        if isinstance(stage, SupervisedSettings) and stage.optimizer == "muon" and self.shards > 1:
            raise InputError(
                "Muon needs whole matrices, and compute.fsdp shards them; choose optimizer: adamw"
            )

    @property
    def shards(self) -> int:
        return self.workers if self.fsdp else 1


class SupervisedSettings(Schema):
    updates: NonNegativeInt = 400
    batch_size: PositiveInt = 32
    """Examples in an update, over all workers."""
    micro_batch_size: PositiveInt | None = None
    """The most examples in one forward pass. It changes memory use, not the update."""
    optimizer: Literal["muon", "adamw"] = "muon"
    """Muon teaches the small model to copy several times sooner. For pretrained weights, take AdamW."""
    learning_rate: PositiveFloat = 5e-3

    @property
    def draws(self) -> int:
        """The examples that the whole stage reads."""
        return self.updates * self.batch_size


class CptSettings(SupervisedSettings):
    updates: NonNegativeInt = 0
    mix: dict[ExerciseKind, NonNegativeFloat] = {"grounding": 0.5, "screen_reading": 0.3, "next_screen": 0.2}


class SftSettings(SupervisedSettings):
    mix: dict[SampleKind, NonNegativeFloat] = {
        "demonstration": 0.4,
        "passed": 0.25,
        "correction": 0.25,
        "recovery": 0.1,
        "takeover": 0.1,
        "counterfactual": 0.05,
        "rewritten": 0.05,
        "imported": 0.25,
    }
    """The weight of each kind of sample. The kinds that exist make up for any that do not."""


class StepRlSettings(Schema):
    updates: NonNegativeInt = 20
    prompts: PositiveInt = 8
    """For each update, over all workers."""
    group_size: int = Field(4, ge=2)
    micro_batch_size: PositiveInt | None = None
    """The most replies in one forward pass. It changes memory use, not the update."""
    learning_rate: PositiveFloat = 5e-4
    temperature: PositiveFloat = 1.0
    algorithm: Literal["grpo", "gspo"] = "grpo"
    """GRPO weighs and clips each token; GSPO, each reply."""
    reuse: PositiveInt = 1
    """Updates on each batch of replies. The clip binds only from the second."""
    clip: tuple[PositiveFloat, PositiveFloat] | None = None
    """Below and above 1. By default 0.2 and 0.28 for GRPO, and 3e-4 and 4e-4 for GSPO."""
    reasoning: bool = True
    """Where the dialect has a place for reasoning, a reply without any earns what a wrong one does."""
    mix: dict[SampleKind, NonNegativeFloat] = {
        "demonstration": 0.5,
        "correction": 0.4,
        "recovery": 0.1,
        "takeover": 0.1,
        "counterfactual": 0.1,
        "imported": 0.25,
    }

    @property
    def draws(self) -> int:
        return self.updates * self.prompts
