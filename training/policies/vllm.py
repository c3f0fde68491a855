"""Policies on a running vLLM server: its base model, and versions of a LoRA adapter loaded into it."""

import json
import logging
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from anomaly_taxonomy.chat import Chat, Completion, ModelCard, Rejected, ServerFailed
from anomaly_taxonomy.endpoint import Endpoint
from device_farm.errors import InputError, PolicyError
from device_farm.store.disk import writing
from device_farm.tasks.task import digest
from device_farm.yaml_files import suggest
from training.dialects.dialect import Dialect, Messages
from training.policies.folders import ADAPTER_CONFIG, ADAPTER_WEIGHTS, base_of, plain_name
from training.policies.served import ServedPolicy, on_the_wire

log = logging.getLogger(__name__)

# vLLM fills whatever a request leaves out from the model's generation_config.json, where Qwen has top_k 20
# and top_p 0.8. The trainer scores the plain softmax, so each is set to do nothing.
_AS_TRAINED = {
    "top_p": 1.0,
    "top_k": 0,
    "min_p": 0.0,
    "repetition_penalty": 1.0,
    "presence_penalty": 0.0,
    "frequency_penalty": 0.0,
    "skip_special_tokens": False,
    "spaces_between_special_tokens": False,
    "logprobs": True,
    "return_token_ids": True,
}
_CURE = "Start it with `flywheel model serve`"


@dataclass(frozen=True)
class _Adapter:
    name: str
    """On the server. Other weights get another name, whichever run or process loaded them."""
    folder: Path
    base: str


class VllmServer:
    """The server reads adapters from the folders named here, so it must see the same paths."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, self._chat = endpoint, Chat(endpoint)
        self._adapters: dict[str, _Adapter] = {}
        self._lock = threading.RLock()
        self._base, self._checked, self._once_checked = endpoint.model, False, False

    def check(self, base: str | Path | None = None) -> None:
        """Raises InputError unless the server is fit for RL, and has the weights `base` if that is given."""
        card = self._base_card()
        if base is not None:
            self._require_base(card, str(base))
        # With one token allowed, its log-probability is 0 only if it is reported after sampling's changes.
        probe = self._chat.complete(
            [{"role": "user", "content": "."}],
            temperature=1,
            max_tokens=1,
            model=card.id,
            extra={**_AS_TRAINED, "allowed_token_ids": [0]},
        )
        self._require_tokens(probe)
        if abs(probe.logprobs[0]) > 1e-4:
            raise InputError(
                f"{self.endpoint.url} reports log-probabilities from before the temperature is applied. "
                f"{_CURE}, or with --logprobs-mode processed_logprobs"
            )
        self._checked = self._once_checked = True

    def check_adapters(self, rank: int, beside: Path) -> None:
        """Raises InputError unless it loads an adapter of this rank from the folder `beside`."""
        import numpy
        from safetensors.numpy import save_file

        config = {"base_model_name_or_path": self._base_card().id, "r": rank, "lora_alpha": 1}
        # vLLM asks only that the model has layers of this kind. None has this name, so it adapts nothing.
        zeros = {f"trial.o_proj.lora_{side}.weight": numpy.zeros((rank, rank), "float32") for side in "AB"}
        with writing(beside), TemporaryDirectory(prefix=".trial-", dir=beside) as name:
            (folder := Path(name)).chmod(0o755)  # The server may be another user's.
            (folder / ADAPTER_CONFIG).write_text(json.dumps(config | {"target_modules": ["o_proj"]}))
            save_file(zeros, folder / ADAPTER_WEIGHTS)
            try:
                self.load(folder, "trial")
            except InputError as error:
                if "expected target modules" not in str(error):  # It looks at those last.
                    raise
            self.unload("trial")

    def prompt_ids(self, messages: Messages) -> tuple[int, ...]:
        """What the server makes of a chat, with a placeholder for each token of each picture."""
        return self.complete(None, on_the_wire(messages), 0, 1, None).prompt_token_ids

    def load(self, adapter_folder: Path, version: str) -> None:
        """Keep the folder until `unload`: the server reads it again after an eviction or a restart."""
        folder = adapter_folder.resolve()
        if (base := base_of(folder)) is None or not (folder / ADAPTER_WEIGHTS).is_file():
            raise InputError(
                f"{folder} is not a LoRA adapter, and a running vLLM takes nothing else. "
                "Set model.lora, or start the server on these weights with `flywheel model serve`"
            )
        mark = digest(str(folder), (folder / ADAPTER_WEIGHTS).stat().st_mtime_ns)
        adapter = _Adapter(f"{version}@{mark:016x}", folder, base)
        with self._lock:
            if self._adapters.get(version) != adapter:
                self.unload(version)
            try:
                self._put(adapter)
            except PolicyError as error:
                log.warning("%s. %s will be loaded when it is first asked for.", error, version)
            self._adapters[version] = adapter

    def unload(self, version: str) -> None:
        """Does nothing for a version that is not loaded."""
        with self._lock:
            if adapter := self._adapters.pop(version, None):
                # A server that is down, or has been, has forgotten it already.
                with suppress(Rejected, PolicyError):
                    self._chat.request("unload_lora_adapter", {"lora_name": adapter.name})

    def policy(
        self, version: str | None, dialect: Dialect, *, temperature: float, max_tokens: int, actor: str = ""
    ) -> ServedPolicy:
        """None is the base model. Replies are signed `actor`, or else with the version or the model."""
        if not self._once_checked:
            self.check()
        actor = actor or version or self._base
        return ServedPolicy(
            _Version(self, version), dialect, actor, temperature=temperature, max_tokens=max_tokens
        )

    def complete(
        self, version: str | None, messages: Messages, temperature: float, max_tokens: int, seed: int | None
    ) -> Completion:
        def ask(model: str) -> Completion:
            said = self._chat.complete(
                messages,
                temperature=temperature,
                max_tokens=max_tokens,
                seed=seed,
                model=model,
                extra=_AS_TRAINED,
            )
            self._require_tokens(said)
            return said

        if version is None:
            return ask(self._base)
        for _ in range(2):
            try:
                return ask(self._adapter(version).name)
            except Rejected as error:
                if error.status != 404:
                    raise
            with self._lock:  # It has been restarted, perhaps with other flags.
                self._checked = False
                self._put(self._adapter(version))
        raise PolicyError(
            f"{self.endpoint.url} keeps losing {version}; is it several servers at one address?"
        )

    def _adapter(self, version: str) -> _Adapter:
        if adapter := self._adapters.get(version):
            return adapter
        raise PolicyError(f"{version} is not loaded at {self.endpoint.url}")

    def _put(self, adapter: _Adapter) -> None:
        if any(card.id == adapter.name for card in self._chat.models()):
            return
        self._require_base(self._base_card(), adapter.base)
        if not self._checked:
            self.check()
        # In place, since a try whose answer was lost may have loaded it.
        body = {"lora_name": adapter.name, "lora_path": str(adapter.folder), "load_inplace": True}
        try:
            self._chat.request("load_lora_adapter", body)
        except Rejected as error:
            if error.status != 404:
                raise
            if "No adapter found" in str(error):
                cure = "It must see the workspace at the same path"
            else:
                cure = f"{_CURE}, or with VLLM_ALLOW_RUNTIME_LORA_UPDATING=1 and --enable-lora"
            raise InputError(f"{self.endpoint.url} cannot load {adapter.folder}. {cure}") from error
        except ServerFailed as error:
            self.check()  # vLLM answers 500 both for an adapter that it cannot take and when it is dying.
            raise InputError(f"{error}. {_CURE} and this config, which sets the LoRA flags") from error

    def _base_card(self) -> ModelCard:
        cards = {card.id: card for card in self._chat.models() if not card.parent}
        if (model := self._base or next(iter(cards), "")) not in cards:
            raise InputError(f"{self.endpoint.url} has no model {model}; {suggest(model, list(cards))}")
        self._base = model
        return cards[model]

    def _require_base(self, card: ModelCard, base: str) -> None:
        if (base := plain_name(base)) not in (plain_name(name) for name in (card.id, card.root) if name):
            raise InputError(
                f"{self.endpoint.url} serves {card.root or card.id}, and this model needs {base}. "
                f"{_CURE}; or, if those are the same weights, with --served-model-name {json.dumps(base)}"
            )

    def _require_tokens(self, said: Completion) -> None:
        if not said.token_ids or len(said.token_ids) != len(said.logprobs):
            raise InputError(
                f"{self.endpoint.url} does not give each token's id and log-probability, as vLLM does. "
                "It can act, but RL cannot learn from it"
            )


@dataclass(frozen=True)
class _Version:
    server: VllmServer
    version: str | None

    @property
    def endpoint(self) -> Endpoint:
        return self.server.endpoint

    def complete(
        self, messages: Messages, *, temperature: float, max_tokens: int, seed: int | None
    ) -> Completion:
        return self.server.complete(self.version, messages, temperature, max_tokens, seed)
