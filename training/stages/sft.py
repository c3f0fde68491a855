"""Supervised stages with TRL, CPT and SFT. The loss is on the reply alone."""

import functools
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from datasets import Dataset
from trl import SFTConfig, SFTTrainer

from training.data.examples import Loadable
from training.policies.checkpoint import Checkpoint
from training.policies.loading import load_tokens
from training.policies.tokens import Prompt, Tokens
from training.settings import SupervisedSettings
from training.stages import sharding, trl_runs
from training.stages.muon import Muon
from training.stages.stage import Stage
from training.stages.workers import Ask

_BATCHES_SORTED_TOGETHER = 4


@dataclass(frozen=True)
class Row:
    prompt: Prompt
    reply: list[int]
    scored: list[bool]
    """Which of the reply's tokens bear loss."""


def rows_of(examples: Sequence[Loadable], tokens: Tokens) -> list[Row]:
    loaded = [example.load() for example in examples]
    prompts = tokens.prompts([example.prompt for example in loaded])
    replies = tokens.replies([example.reply for example in loaded])
    return [
        Row(prompt, reply, tokens.outside(e.reply, e.unwritten) if any(e.unwritten) else [True] * len(reply))
        for e, prompt, reply in zip(loaded, prompts, replies, strict=True)
    ]


def summed_loss(checkpoint: Checkpoint, rows: Sequence[Row], through: Any = None) -> torch.Tensor:
    scores = checkpoint.logprobs([row.prompt for row in rows], [row.reply for row in rows], through=through)
    scored = torch.tensor([flag for row in rows for flag in row.scored], device=scores.mask.device)
    return -scores.logprobs[scores.mask][scored].sum()


def train_sft(stage: Stage, drawn: Sequence[Loadable], settings: SupervisedSettings) -> None:
    """On these in order, and round again if they run out. CPT is the same, on exercises."""
    stage.compute.require_shareable(settings)
    workers, size = stage.compute.workers, settings.batch_size
    passes = trl_runs.passes(size // workers, settings.micro_batch_size)
    tokens = load_tokens(stage.start, stage.model)

    @functools.lru_cache(maxsize=1)
    def batches(window: int) -> list[list[Row]]:
        """Of like length, for less padding. Of more than a few, each would hold one kind of screen."""
        span = size * _BATCHES_SORTED_TOGETHER
        numbers = range(settings.draws)[window * span : (window + 1) * span]
        rows = rows_of([drawn[number % len(drawn)] for number in numbers], tokens)
        rows.sort(key=lambda row: len(row.prompt.ids))
        cut = [rows[at : at + size] for at in range(0, len(rows), size)]
        return random.Random(f"{stage.seed}/{window}").sample(cut, len(cut))

    def share(update: int, rank: int) -> tuple[list[Row], int]:
        """A worker's rows, and the tokens that bear loss in the whole batch."""
        batch = batches(update // _BATCHES_SORTED_TOGETHER)[update % _BATCHES_SORTED_TOGETHER]
        return batch[rank::workers], sum(sum(row.scored) for row in batch)

    trl_runs.run(stage, functools.partial(_Trainer, settings, passes), {"share": share})


class _Trainer(trl_runs.StageTrainer, SFTTrainer):
    """TRL's collator would encode every image again, and its loss cannot be given cached features."""

    loss_is_scaled_for_ga: Any = True

    def __init__(
        self, settings: SupervisedSettings, passes: int, stage: Stage, checkpoint: Checkpoint, ask: Ask
    ) -> None:
        self._ask = ask
        config = trl_runs.configure(
            SFTConfig,
            stage,
            checkpoint,
            settings.updates,
            learning_rate=settings.learning_rate,
            warmup_steps=0.05,
            per_device_train_batch_size=1,
            gradient_accumulation_steps=passes,
            dataset_kwargs={"skip_prepare_dataset": True},
        )
        optimizer = Muon(checkpoint.model, settings.learning_rate) if settings.optimizer == "muon" else None
        super().__init__(
            checkpoint.model,
            config,
            data_collator=lambda unread: {},
            # It only tells the Trainer how long an epoch is.
            train_dataset=Dataset.from_dict({"pass": range(settings.updates * passes * sharding.workers())}),
            processing_class=checkpoint.processor,
            optimizers=(optimizer, None),
        )

    def get_batch_samples(self, epoch_iterator: Any, num_batches: int, device: Any) -> tuple[list[Any], int]:
        rows, scored = self._ask("share", self.state.global_step, sharding.rank())
        size = len(rows) // num_batches
        return [{"rows": rows[at : at + size]} for at in range(0, len(rows), size)], scored

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        # The workers' gradients are averaged, and their sum is wanted.
        return summed_loss(self.checkpoint, inputs["rows"], model) * sharding.workers() / num_items_in_batch
