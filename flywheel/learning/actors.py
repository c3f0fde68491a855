"""Gives a checkpoint its policy: in this process, or on the config's server."""

import gc
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from anomaly_taxonomy.chat import Chat
from device_farm.episodes.records import Policy, Prefix, Reply
from flywheel.config import Config
from training.dialects.dialect import Dialect
from training.policies.folders import base_of
from training.policies.served import ServedPolicy
from training.policies.vllm import VllmServer

if TYPE_CHECKING:
    from training.policies.checkpoint import Checkpoint


class Actors:
    """It holds one checkpoint at a time, in memory or on vLLM, however many suites that plays."""

    def __init__(self, config: Config, dialect: Dialect) -> None:
        self._model, self._dialect, server = config.model, dialect, config.server
        self.vllm = VllmServer(server) if server and server.kind == "vllm" else None
        self._chat = Chat(server) if server else None
        self._held: str | None = None
        self._loaded: Checkpoint | None = None

    @property
    def served_name(self) -> str:
        assert self._chat
        return self._chat.model

    def policy(self, checkpoint: Path | None, name: str, temperature: float) -> Policy:
        """With no checkpoint, whatever the server serves. Replies are signed with `name`."""
        dialect, limit = self._dialect, self._model.max_reply_tokens
        if checkpoint is None:
            assert self._chat
            return ServedPolicy(self._chat, dialect, name, temperature=temperature, max_tokens=limit)
        version = name if base_of(checkpoint) else None
        if name != self._held:
            self.release()
            self._take(checkpoint, version)
            self._held = name
        if self.vllm:
            return self.vllm.policy(version, dialect, temperature=temperature, max_tokens=limit, actor=name)
        from training.policies.local import LocalPolicy

        assert self._loaded
        return LocalPolicy(self._loaded, dialect, name, temperature=temperature, max_tokens=limit)

    def release(self) -> None:
        if self.vllm and self._held:
            self.vllm.unload(self._held)
        self._held = self._loaded = None
        # Hooks tie a model into cycles. Other processes, such as the trainer's workers, need the GPU too.
        if torch := sys.modules.get("torch"):
            gc.collect()
            torch.cuda.empty_cache()

    def _take(self, checkpoint: Path, version: str | None) -> None:
        if self.vllm is None:
            from training.policies.checkpoint import Checkpoint

            self._loaded = Checkpoint.load(checkpoint, self._model)
        elif version:
            self.vllm.load(checkpoint, version)
        else:
            self.vllm.check(checkpoint)


class WhenAsked:
    """A policy that is loaded at its first question."""

    def __init__(self, load: Callable[[], Policy]) -> None:
        self._load = cache(load)

    def act(self, prefixes: Sequence[Prefix]) -> list[Reply]:
        return self._load().act(prefixes)
