"""A policy that runs a transformers model in this process."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch

from device_farm.episodes.records import Prefix, Reply
from training.dialects.dialect import Dialect, action_in
from training.policies.checkpoint import Checkpoint
from training.policies.sampling import Draft, sample
from training.policies.tokens import Prompt


class LocalPolicy:
    """At temperature 0 it takes the likeliest token."""

    def __init__(
        self, checkpoint: Checkpoint, dialect: Dialect, version: str, *, temperature: float, max_tokens: int
    ) -> None:
        self._checkpoint, self._dialect, self._version = checkpoint, dialect, version
        self._temperature, self._max_tokens = temperature, max_tokens

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        prompts = self._checkpoint.encode([self._dialect.prompt(prefix) for prefix in prefixes])
        seeds = [prefix.seed for prefix in prefixes]
        with one_core_spared():
            drafts = sample(
                self._checkpoint, prompts, seeds, temperature=self._temperature, max_tokens=self._max_tokens
            )
        return [self._reply(*row) for row in zip(prefixes, prompts, drafts, strict=True)]

    def _reply(self, prefix: Prefix, prompt: Prompt, draft: Draft) -> Reply:
        action = action_in(self._dialect, draft.text, prefix.screen) if draft.ended else None
        counts = {"prompt_tokens": len(prompt.ids), "reply_tokens": len(draft.ids)}
        return Reply(self._version, draft.text, action, tuple(draft.ids), tuple(draft.logprobs), **counts)


@contextmanager
def one_core_spared() -> Iterator[None]:
    """Phones step while the model thinks, and torch crawls when its threads must share a core with them."""
    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, threads - 1))
    try:
        yield
    finally:
        torch.set_num_threads(threads)
