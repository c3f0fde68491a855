"""How large a model and its prompts are, and what memory they will need. No weights are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText

from training.dialects.dialect import Messages
from training.policies.folders import base_of
from training.policies.loading import load_tokens
from training.policies.sampling import BATCH_TOKENS
from training.policies.sight import tower_of
from training.settings import ModelSettings


@dataclass(frozen=True)
class ModelSize:
    architecture: str
    parameters: int
    trained: int
    layers: int
    width: int
    attention: int
    """The width of all the query heads together."""
    feed_forward: int
    vocabulary: int
    cached_values: int
    """The keys and values of one token, over all layers."""

    def training_bytes(self, settings: ModelSettings, shards: int, tokens: int, reply_tokens: int) -> float:
        """One worker's tensors, with so many tokens in a forward pass."""
        number, layer = _number_bytes(settings), self._layer_bytes(settings)
        kept: float = self.layers * layer
        if settings.gradient_checkpointing:
            # Each layer's input, and one layer with its gradients.
            kept = self.layers * self.width * (number if settings.lora else 4) + 1.5 * layer
        # Autocast's copies of the trained weights, and the gradient of the embeddings before it is added.
        copies = 2 * self.trained * settings.bf16 + (0 if settings.lora else 8 * self.vocabulary * self.width)
        # The logits, their log-softmax, and its gradient.
        logits = reply_tokens * self.vocabulary * 4 * 3
        return self.state_bytes(settings, shards) + copies + tokens * kept + logits

    def state_bytes(self, settings: ModelSettings, shards: int) -> float:
        """What a worker holds between passes."""
        frozen = self.weight_bytes(settings) if settings.lora else (self.parameters - self.trained) * 4
        # A trained weight, its gradient and AdamW's two moments, each in float32.
        return (frozen + self.trained * 16) / shards

    def weight_bytes(self, settings: ModelSettings) -> float:
        return self.parameters * _number_bytes(settings)

    def cache_bytes(self, settings: ModelSettings, tokens: int) -> float:
        return tokens * self.cached_values * _number_bytes(settings)

    def sampling_bytes(self, settings: ModelSettings, tokens: int) -> float:
        """Beside the weights, to write replies in this process: the cache, and a layer at work."""
        tokens = min(tokens, BATCH_TOKENS)
        return self.cache_bytes(settings, tokens) + tokens * self._layer_bytes(settings)

    def _layer_bytes(self, settings: ModelSettings) -> int:
        """What a layer keeps of a token for the backward pass. Its norms work in float32."""
        plain = 5 * self.width + 2 * self.attention + 4 * self.feed_forward
        return plain * _number_bytes(settings) + 8 * (2 * self.width + self.attention)


def _number_bytes(settings: ModelSettings) -> int:
    return 2 if settings.bf16 else 4


def measure(
    source: str | Path, settings: ModelSettings, chats: Sequence[Messages]
) -> tuple[ModelSize, list[int]]:
    """From a folder or a hub's name: the model's size, and the tokens of each chat."""
    tokens = load_tokens(source, settings)
    config = AutoConfig.from_pretrained(base_of(Path(source)) or source)
    with torch.device("meta"):
        models = AutoModelForCausalLM if tokens.image is None else AutoModelForImageTextToText
        model: Any = models.from_config(config)
    text, parameters = config.get_text_config(), sum(weight.numel() for weight in model.parameters())
    if settings.lora:
        linear = [layer for layer in model.get_decoder().modules() if isinstance(layer, torch.nn.Linear)]
        trained = settings.lora.rank * sum(layer.in_features + layer.out_features for layer in linear)
    else:
        frozen = tower_of(model) if tokens.image is not None and settings.freeze_vision else ()
        trained = parameters - sum(weight.numel() for weight in frozen)
    heads = getattr(text, "num_key_value_heads", None) or text.num_attention_heads
    head = getattr(text, "head_dim", None) or text.hidden_size // text.num_attention_heads
    size = ModelSize(
        *(type(model).__name__, parameters, trained, text.num_hidden_layers, text.hidden_size),
        text.num_attention_heads * head,
        *(getattr(text, "intermediate_size", 4 * text.hidden_size), text.vocab_size),
        2 * text.num_hidden_layers * heads * head,
    )
    return size, [len(prompt.ids) for prompt in tokens.prompts(chats)]


def memory_here(workers: int) -> tuple[int, int]:
    """How many GPUs there are, and the least bytes free on those of the workers; with none, in main memory.

    By now vLLM has taken its part.
    """
    gpus = torch.cuda.device_count()
    return gpus, min(map(_free_bytes, range(min(workers, gpus))), default=psutil.virtual_memory().available)


def _free_bytes(gpu: int) -> int:
    try:
        return torch.cuda.mem_get_info(gpu)[0]
    except RuntimeError:  # Asking takes some memory too.
        return 0
