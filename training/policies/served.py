"""A policy behind any OpenAI-compatible endpoint."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

from anomaly_taxonomy.chat import Chat, Completion
from anomaly_taxonomy.endpoint import Endpoint
from device_farm.episodes.records import Prefix, Reply
from training.dialects.dialect import Dialect, Messages, action_in


class Completer(Protocol):
    """What a policy needs of a Chat."""

    @property
    def endpoint(self) -> Endpoint: ...

    def complete(
        self, messages: Messages, *, temperature: float, max_tokens: int, seed: int | None
    ) -> Completion: ...


class ServedPolicy:
    """Policies that are given one Chat share its rate limit."""

    def __init__(
        self,
        endpoint: Endpoint | Completer,
        dialect: Dialect,
        version: str,
        *,
        temperature: float,
        max_tokens: int,
    ) -> None:
        self._chat: Completer = Chat(endpoint) if isinstance(endpoint, Endpoint) else endpoint
        self._dialect, self._version = dialect, version
        self._temperature, self._max_tokens = temperature, max_tokens
        self.concurrency = self._chat.endpoint.concurrency

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        if len(prefixes) == 1:
            return [self._reply(prefixes[0])]
        with ThreadPoolExecutor(self.concurrency) as pool:
            return list(pool.map(self._reply, prefixes))

    def _reply(self, prefix: Prefix) -> Reply:
        said = self._chat.complete(
            on_the_wire(self._dialect.prompt(prefix)),
            temperature=self._temperature,
            max_tokens=self._max_tokens,
            seed=prefix.seed,
        )
        # A reply that was cut off would type or answer half of something.
        action = action_in(self._dialect, said.text, prefix.screen) if said.whole else None
        return Reply(
            self._version,
            said.text,
            action,
            said.token_ids,
            said.logprobs,
            cost=said.usage.cost,
            prompt_tokens=said.usage.prompt_tokens,
            reply_tokens=said.usage.reply_tokens,
        )


def on_the_wire(messages: Messages) -> Messages:
    """The same chat in OpenAI's form, with each picture as a data URL."""
    return [
        message
        if isinstance(message["content"], str)
        else {**message, "content": [_part(part) for part in message["content"]]}
        for message in messages
    ]


def _part(part: dict[str, Any]) -> dict[str, Any]:
    if part["type"] != "image":
        return part
    return {"type": "image_url", "image_url": {"url": part["image"].data_url()}}
