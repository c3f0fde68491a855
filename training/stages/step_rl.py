"""Step RL with TRL's GRPO: several replies to one recorded screen, rewarded against the right action."""

from collections.abc import Sequence
from typing import Any

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from training.data.examples import Example, mix
from training.dialects.dialect import Dialect, MalformedReply
from training.policies.checkpoint import Checkpoint
from training.rewards import step_reward
from training.settings import StepRlSettings
from training.stages import trl_runs
from training.stages.stage import Stage


def train_step_rl(
    stage: Stage,
    examples: Sequence[Example],
    dialect: Dialect,
    settings: StepRlSettings,
    max_reply_tokens: int,
) -> None:
    checkpoint = Checkpoint.load(stage.start)
    drawn = mix(examples, settings.mix, settings.updates * settings.prompts, stage.seed)

    def score(reply: str, example: Example) -> float:
        try:
            action = dialect.parse(reply, example.screen)
        except MalformedReply:
            action = None
        return step_reward(action, example.sample.targets)

    def right_action(completions: list[Any], example: list[int], **_: Any) -> list[float | None]:
        return [score(reply[0]["content"], drawn[at]) for reply, at in zip(completions, example, strict=True)]

    config = GRPOConfig(
        **trl_runs.arguments(stage, settings.updates, settings.learning_rate),
        per_device_train_batch_size=settings.prompts * settings.group_size,
        num_generations=settings.group_size,
        max_completion_length=max_reply_tokens,
        temperature=settings.temperature,
        shuffle_dataset=False,
    )
    dataset = Dataset.from_dict(
        {"prompt": [example.prompt for example in drawn], "example": range(len(drawn))}
    )
    trainer = GRPOTrainer(
        checkpoint.model, right_action, config, train_dataset=dataset, processing_class=checkpoint.tokenizer
    )
    trl_runs.train(trainer, checkpoint, stage)
