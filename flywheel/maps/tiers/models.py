"""The tiers that are models, and what asking them has cost."""

from dataclasses import dataclass
from typing import Any, Literal

from anomaly_taxonomy.chat import Chat, Completion, Usage
from device_farm.episodes.records import Policy

Tier = Literal["map", "local", "cloud"]
Work = Literal["acting", "routing", "checking"]


@dataclass(frozen=True)
class Model:
    tier: Tier
    policy: Policy
    chat: Chat | None = None
    """If it is served, and so can be asked to route and to check."""
    sees: bool = False


@dataclass
class Spent:
    tier: Tier
    work: Work
    steps: int = 0
    calls: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0
    cost: float = 0.0
    seconds: float = 0.0


class Metered:
    """Stands for a Chat in one question. The Chat's own count has other episodes' calls in it."""

    def __init__(self, chat: Chat) -> None:
        self._chat, self.usage = chat, Usage()

    def complete(self, *messages: Any, **settings: Any) -> Completion:
        completion = self._chat.complete(*messages, **settings)
        self.usage += completion.usage
        return completion
