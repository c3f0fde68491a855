"""Writes replies. A prompt is read once, however many replies it gets, and a finished reply costs no more."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from training.policies.checkpoint import Checkpoint
from training.policies.tokens import Prompt

BATCH_TOKENS = 65_536
"""Replies are written together up to this many cached tokens: 10 GB for Qwen3-VL-4B in bfloat16."""


@dataclass
class Draft:
    ids: list[int] = field(default_factory=list)
    """With the token that ended it, if one did."""
    logprobs: list[float] = field(default_factory=list)
    text: str = ""
    ended: bool = False


def sample(
    checkpoint: Checkpoint,
    prompts: Sequence[Prompt],
    seeds: Sequence[int],
    *,
    temperature: float,
    max_tokens: int,
) -> list[Draft]:
    """Each reply is drawn from its own seed, so it does not depend on who shared its batch.

    At temperature 0 it takes the likeliest token. For several replies to a prompt, repeat that very object.
    """
    was_training, drafts = checkpoint.model.training, []
    checkpoint.model.eval()
    try:
        for batch in _batches([len(prompt.ids) + max_tokens for prompt in prompts]):
            with torch.no_grad(), checkpoint.computing():
                drafts += _write(checkpoint, prompts[batch], seeds[batch], temperature, max_tokens)
    finally:
        checkpoint.model.train(was_training)
    for draft in drafts:
        draft.text = checkpoint.tokens.text(draft.ids[:-1] if draft.ended else draft.ids)
    return drafts


def _batches(lengths: Sequence[int]) -> Iterator[slice]:
    size = max(1, BATCH_TOKENS // max(lengths, default=1))
    return (slice(start, start + size) for start in range(0, len(lengths), size))


def _write(
    checkpoint: Checkpoint, prompts: Sequence[Prompt], seeds: Sequence[int], temperature: float, limit: int
) -> list[Draft]:
    distinct = list({id(prompt): prompt for prompt in prompts}.values())
    row_of = {id(prompt): row for row, prompt in enumerate(distinct)}
    ids, mask = checkpoint.pad([prompt.ids for prompt in distinct], "left")
    inputs = checkpoint.inputs(distinct, ids, mask)
    output = checkpoint.model(**inputs, use_cache=True, logits_to_keep=1)
    positions, cache = inputs["position_ids"][..., -1:], output.cache

    drafts, ends = [Draft() for _ in prompts], checkpoint.ends
    live = [(draft, random.Random(seed)) for draft, seed in zip(drafts, seeds, strict=True)]
    rows = ids.new_tensor([row_of[id(prompt)] for prompt in prompts])  # Where each live reply is cached.
    while True:
        tokens, logprobs = _choose(output.logits[rows, -1], [die for _, die in live], temperature)
        for (draft, _), token, logprob in zip(live, tokens, logprobs, strict=True):
            draft.ids.append(token)
            draft.logprobs.append(logprob)
            draft.ended = token in ends
        going = [at for at, (draft, _) in enumerate(live) if not draft.ended and len(draft.ids) < limit]
        if not going:
            return drafts
        live, rows = [live[at] for at in going], rows[going]
        if rows.tolist() != list(range(len(mask))):
            cache.reorder_cache(rows)
            mask, positions, rows = mask[rows], positions[..., rows, :], torch.arange(len(rows)).to(rows)
        mask, positions = torch.nn.functional.pad(mask, (0, 1), value=True), positions + 1
        latest = ids.new_tensor(checkpoint.as_input([tokens[at] for at in going]))[:, None]
        output = checkpoint.model(
            input_ids=latest, attention_mask=mask, position_ids=positions, cache=cache, use_cache=True
        )


def _choose(
    logits: Tensor, dice: Sequence[random.Random], temperature: float
) -> tuple[list[int], list[float]]:
    logprobs = (logits.float() / (temperature or 1)).log_softmax(dim=1)
    if temperature:
        totals = logprobs.exp().cumsum(dim=1)
        throws = totals.new_tensor([[die.random()] for die in dice]) * totals[:, -1:]
        chosen = torch.searchsorted(totals, throws)
    else:
        chosen = logprobs.argmax(dim=1, keepdim=True)
    return chosen[:, 0].tolist(), logprobs.gather(1, chosen)[:, 0].tolist()
