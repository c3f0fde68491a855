"""The mathematics of GRPO over the steps of whole episodes."""

from collections.abc import Sequence

import torch
from torch import Tensor

from training.policies.checkpoint import Checkpoint


def reply_logprobs(
    checkpoint: Checkpoint,
    prompts: Sequence[Sequence[int]],
    replies: Sequence[Sequence[int]],
    temperature: float,
) -> tuple[Tensor, Tensor]:
    """Each reply token's log-probability, and the mask of real tokens: (rows, longest reply), flush right."""
    ids, mask = checkpoint.pad_left(
        [[*prompt, *reply] for prompt, reply in zip(prompts, replies, strict=True)]
    )
    _, in_reply = checkpoint.pad_left(replies)
    longest = in_reply.shape[1]
    logits = checkpoint.model(
        input_ids=ids,
        attention_mask=mask,
        position_ids=(mask.cumsum(dim=1) - 1).clamp(min=0),
        logits_to_keep=longest + 1,
        use_cache=False,
    ).logits[:, :-1]
    logprobs = (logits.float() / temperature).log_softmax(dim=2).gather(2, ids[:, -longest:, None]).squeeze(2)
    return logprobs * in_reply, in_reply


def clipped_loss(
    logprobs: Tensor, old: Tensor, advantages: Tensor, low: float, high: float
) -> tuple[Tensor, Tensor]:
    """PPO's loss for each token, and where its clip binds. Shapes: (rows, tokens); `advantages` (rows, 1)."""
    ratio = (logprobs - old).exp()
    free, clipped = ratio * advantages, ratio.clamp(1 - low, 1 + high) * advantages
    return -torch.minimum(free, clipped), clipped < free
