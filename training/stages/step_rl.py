"""Step RL with TRL: several replies to one recorded screen, each rewarded against the right action."""

import functools
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from anomaly_taxonomy.chat import Chat
from training.data.examples import Example, Loadable
from training.dialects.dialect import Dialect
from training.policies.checkpoint import Checkpoint
from training.policies.loading import load_tokens
from training.policies.sampling import Draft, sample
from training.policies.tokens import Prompt
from training.settings import USUAL_CLIPS, StepRlSettings
from training.stages import sharding, trl_runs
from training.stages.stage import Stage
from training.stages.workers import Ask
from training.step_reward import StepReward

_ALGORITHMS = {
    "grpo": {"importance_sampling_level": "token", "loss_type": "dapo"},
    "gspo": {"importance_sampling_level": "sequence", "loss_type": "grpo"},
}


def train_step_rl(
    stage: Stage,
    drawn: Sequence[Loadable],
    dialect: Dialect,
    settings: StepRlSettings,
    judge: Chat | None = None,
) -> None:
    """On these in order, and round again if they run out."""
    stage.compute.require_shareable(settings)
    share = settings.prompts // stage.compute.workers * settings.group_size
    passes = trl_runs.passes(share, settings.micro_batch_size)
    tokens = load_tokens(stage.start, stage.model)
    reward = StepReward(dialect, settings.reasoning, judge)

    @functools.lru_cache(maxsize=settings.prompts)
    def example(number: int) -> Example:
        return drawn[number % len(drawn)].load()

    def prompts(numbers: Sequence[int]) -> list[Prompt]:
        return tokens.prompts([example(number).prompt for number in numbers])

    def rewards(numbers: Sequence[int], drafts: Sequence[Draft]) -> list[float | None]:
        # A reply that was cut off is no action, here as on a phone.
        replies = [(number, d.text if d.ended else "") for number, d in zip(numbers, drafts, strict=True)]
        distinct = list(dict.fromkeys(replies))
        with ThreadPoolExecutor(judge.endpoint.concurrency if judge else 1) as pool:
            earned = pool.map(reward, [example(n) for n, _ in distinct], [text for _, text in distinct])
        known = dict(zip(distinct, earned, strict=True))
        return [known[reply] for reply in replies]

    build = functools.partial(_Trainer, settings, share // passes, passes)
    trl_runs.run(stage, build, {"prompts": prompts, "rewards": rewards}, stride=settings.reuse)


def _cascade(earned: list[float | None], **_: Any) -> list[float | None]:
    return earned


class _Trainer(trl_runs.StageTrainer, GRPOTrainer):
    """TRL has the advantages and the loss; the checkpoint writes and scores the replies.

    TRL would encode a screenshot again for each reply and each pass. So all that it gets of a prompt is one
    token, the prompt's number, which comes back when it wants log-probabilities.
    """

    def __init__(
        self, settings: StepRlSettings, rows: int, passes: int, stage: Stage, checkpoint: Checkpoint, ask: Ask
    ) -> None:
        self._settings, self._ask = settings, ask
        self._prompts: list[Prompt] = []
        low, high = settings.clip or USUAL_CLIPS[settings.algorithm]
        config = trl_runs.configure(
            GRPOConfig,
            stage,
            checkpoint,
            settings.updates,
            learning_rate=settings.learning_rate,
            per_device_train_batch_size=rows,
            gradient_accumulation_steps=passes,
            num_generations=settings.group_size,
            num_iterations=settings.reuse,
            max_completion_length=stage.model.max_reply_tokens,
            temperature=settings.temperature,
            epsilon=low,
            epsilon_high=high,
            pad_to_multiple_of=None,
            **_ALGORITHMS[settings.algorithm],
        )
        blanks = Dataset.from_dict({"prompt": [""] * settings.draws})
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "You are using 'rollout_func'")
            super().__init__(
                checkpoint.model,
                _cascade,
                config,
                train_dataset=blanks,
                processing_class=checkpoint.processor,
                rollout_func=self._roll_out,
            )

    def _roll_out(self, blanks: Any, trainer: Any) -> dict[str, Any]:
        settings, size = self._settings, self._settings.group_size
        share = settings.prompts // sharding.workers()
        first = self.state.global_step // settings.reuse * settings.prompts + sharding.rank() * share
        self._prompts = self._ask("prompts", range(first, first + share))
        rows = [at // size for at in range(share * size)]
        with sharding.gathered(self.checkpoint):
            drafts = sample(
                self.checkpoint,
                [self._prompts[row] for row in rows],
                [hash((self.args.seed, first * size + at)) for at in range(len(rows))],
                temperature=settings.temperature,
                max_tokens=self.checkpoint.settings.max_reply_tokens,
            )
        return {
            "prompt_ids": [[row] for row in rows],
            "completion_ids": [draft.ids for draft in drafts],
            "logprobs": [draft.logprobs for draft in drafts],
            "earned": self._ask("rewards", [first + row for row in rows], drafts),
        }

    def _get_per_token_logps_and_entropies(
        self,
        model: Any,
        input_ids: Any,
        attention_mask: Any,
        logits_to_keep: int,
        batch_size: Any = None,
        **_: Any,
    ) -> tuple[Any, Any, None]:
        rows = [
            ids[real].tolist() for ids, real in zip(input_ids.cpu(), attention_mask.cpu().bool(), strict=True)
        ]
        logprobs = input_ids.new_zeros((len(rows), logits_to_keep)).float()
        entropy, size = logprobs.clone(), batch_size or len(rows)
        for at in range(0, len(rows), size):
            prompts = [self._prompts[row[0]] for row in rows[at : at + size]]
            replies = [row[1:] for row in rows[at : at + size]]
            scores = self.checkpoint.logprobs(prompts, replies, self.temperature, entropy=True, through=model)
            place = slice(at, at + size), slice(scores.mask.shape[1])
            logprobs[place], entropy[place] = scores.logprobs, scores.entropy
        return logprobs, entropy, None
