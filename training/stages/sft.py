"""Supervised fine-tuning with TRL, with the loss on the reply alone."""

import random
from collections.abc import Sequence
from typing import Any

import torch
from datasets import Dataset
from trl import SFTConfig, SFTTrainer

from training.data.examples import Example, mix
from training.policies.checkpoint import Checkpoint
from training.settings import SftSettings
from training.stages import trl_runs
from training.stages.muon import Muon
from training.stages.stage import Stage

_IGNORED = -100
_BATCHES_SORTED_TOGETHER = 4


class CpuSftTrainer(SFTTrainer):
    """Without Triton, TRL computes logits for the prompt too, which triples the small model's step."""

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        labels = inputs["labels"][:, 1:]
        scored = labels != _IGNORED
        with model.get_output_embeddings().register_forward_pre_hook(lambda _, args: args[0][:, :-1][scored]):
            # Padding is on the right, where no real token attends to it, so it needs no mask.
            logits = model(input_ids=inputs["input_ids"], use_cache=False).logits
        total = torch.nn.functional.cross_entropy(logits.float(), labels[scored], reduction="sum")
        return total / (num_items_in_batch or scored.sum())


def train_sft(stage: Stage, examples: Sequence[Example], settings: SftSettings) -> None:
    checkpoint = Checkpoint.load(stage.start)
    drawn = mix(examples, settings.mix, settings.updates * settings.batch_size, stage.seed)
    prompts = checkpoint.prompt_ids([example.prompt for example in drawn])
    replies = checkpoint.reply_ids([example.reply for example in drawn])
    order = _in_batches_of_like_length(list(map(len, prompts)), settings.batch_size, stage.seed)
    dataset = Dataset.from_dict(
        {
            "input_ids": [prompts[i] + replies[i] for i in order],
            "labels": [[_IGNORED] * len(prompts[i]) + replies[i] for i in order],
        }
    )
    config = SFTConfig(
        **trl_runs.arguments(stage, settings.updates, settings.learning_rate),
        per_device_train_batch_size=settings.batch_size,
        train_sampling_strategy="sequential",
        warmup_steps=0.05,
        max_length=None,
        dataset_kwargs={"skip_prepare_dataset": True},
    )
    optimizer = Muon(checkpoint.model, settings.learning_rate) if settings.optimizer == "muon" else None
    trainer_class = SFTTrainer if torch.cuda.is_available() else CpuSftTrainer
    trainer = trainer_class(
        checkpoint.model,
        config,
        train_dataset=dataset,
        processing_class=checkpoint.tokenizer,
        optimizers=(optimizer, None),
    )
    trl_runs.train(trainer, checkpoint, stage)


def _in_batches_of_like_length(lengths: Sequence[int], size: int, seed: int) -> list[int]:
    """Less padding. Only a few batches are sorted together, or each would hold one kind of screen."""
    rng, order = random.Random(seed), []
    for start in range(0, len(lengths), size * _BATCHES_SORTED_TOGETHER):
        chunk = sorted(
            range(start, min(start + size * _BATCHES_SORTED_TOGETHER, len(lengths))), key=lengths.__getitem__
        )
        batches = [chunk[at : at + size] for at in range(0, len(chunk), size)]
        order += [index for batch in rng.sample(batches, len(batches)) for index in batch]
    return order
