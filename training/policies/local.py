"""A policy that runs a transformers model in this process."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from transformers import GenerationConfig, LogitsProcessor, LogitsProcessorList

from device_farm.episodes.records import Prefix, Reply
from training.dialects.dialect import Dialect, MalformedReply
from training.policies.checkpoint import Checkpoint


class LocalPolicy:
    """At temperature 0 it takes the likeliest token."""

    def __init__(
        self, checkpoint: Checkpoint, dialect: Dialect, version: str, *, temperature: float, max_tokens: int
    ) -> None:
        self._checkpoint, self._dialect, self._version = checkpoint, dialect, version
        self._temperature = temperature
        self._end = checkpoint.tokenizer.eos_token_id
        self._generation = GenerationConfig(
            max_new_tokens=max_tokens,
            do_sample=False,
            repetition_penalty=1.0,
            use_cache=True,
            eos_token_id=self._end,
            pad_token_id=checkpoint.tokenizer.pad_token_id,
        )

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        checkpoint = self._checkpoint
        ids, mask = checkpoint.pad_left(
            checkpoint.prompt_ids([self._dialect.prompt(prefix) for prefix in prefixes])
        )
        chooser = _Chooser([prefix.seed for prefix in prefixes], self._temperature)
        with torch.inference_mode(), _one_core_spared():
            output = checkpoint.model.eval().generate(
                input_ids=ids,
                attention_mask=mask,
                generation_config=self._generation,
                logits_processor=LogitsProcessorList([chooser]),
            )
        tokens, logprobs = output[:, ids.shape[1] :].tolist(), torch.cat(chooser.logprobs, dim=1).tolist()
        return [self._reply(*row) for row in zip(prefixes, tokens, logprobs, strict=True)]

    def _reply(self, prefix: Prefix, tokens: list[int], logprobs: list[float]) -> Reply:
        ended = self._end in tokens
        length = tokens.index(self._end) if ended else len(tokens)
        text = self._checkpoint.tokenizer.decode(tokens[:length])
        try:
            # A reply that was cut off would type or answer half of something.
            action = self._dialect.parse(text, prefix.screen) if ended else None
        except MalformedReply:
            action = None
        return Reply(self._version, text, action, tuple(tokens[: length + 1]), tuple(logprobs[: length + 1]))


class _Chooser(LogitsProcessor):
    """Draws each row's token from that row's own seed, so a reply does not depend on who shared its batch."""

    def __init__(self, seeds: Sequence[int], temperature: float) -> None:
        self._dice, self._temperature = [random.Random(seed) for seed in seeds], temperature
        self.logprobs: list[torch.Tensor] = []

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        logprobs = (scores.float() / (self._temperature or 1)).log_softmax(dim=1)
        if self._temperature:
            totals = logprobs.exp().cumsum(dim=1)
            throws = totals.new_tensor([[die.random()] for die in self._dice]) * totals[:, -1:]
            chosen = torch.searchsorted(totals, throws)
        else:
            chosen = logprobs.argmax(dim=1, keepdim=True)
        self.logprobs.append(logprobs.gather(1, chosen))
        return torch.zeros_like(scores).scatter_(1, chosen, 1.0)


@contextmanager
def _one_core_spared() -> Iterator[None]:
    """Phones step while the model thinks, and torch crawls when its threads must share a core with them."""
    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, threads - 1))
    try:
        yield
    finally:
        torch.set_num_threads(threads)
