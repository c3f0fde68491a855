"""Reads a text model, a vision model, or an adapter over either, and readies it for training."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import (
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoProcessor,
    AutoTokenizer,
)

from device_farm.errors import InputError
from device_farm.user_files import user_path
from training.policies.folders import ADAPTER_CONFIG, base_of
from training.policies.sight import tower_of
from training.policies.tokens import Tokens
from training.settings import LoraSettings, ModelSettings


def load_processor(source: str | Path, settings: ModelSettings) -> Any:
    """A vision model's processor, or a text model's tokenizer."""
    base, adapter = _locate(source, settings)
    own = adapter and (adapter / "tokenizer_config.json").is_file()
    with _explained(base, adapter):
        processors = AutoProcessor if _sees(base) else AutoTokenizer
        processor = processors.from_pretrained(adapter if own else base, **settings.processor)
    if not processor.chat_template:
        raise InputError(f"{source} has no chat template; start from an instruction-tuned model")
    return processor


def load_tokens(source: str | Path, settings: ModelSettings) -> Tokens:
    return Tokens(load_processor(source, settings))


def load_model(source: str | Path, settings: ModelSettings, trainable: bool) -> Any:
    """On the CPU."""
    base, adapter = _locate(source, settings)
    # Small steps vanish in bfloat16, so weights that are trained are kept in float32.
    dtype = torch.bfloat16 if settings.bf16 and (settings.lora or not trainable) else torch.float32
    with _explained(base, adapter):
        sees = _sees(base)
        models = AutoModelForImageTextToText if sees else AutoModelForCausalLM
        model: Any = models.from_pretrained(base, dtype=dtype)
    if adapter:
        model = _with_adapter(model, adapter, settings.lora, trainable)
    elif trainable and settings.lora:
        model = _with_new_adapter(model, settings.lora)
    if not trainable:
        return model.requires_grad_(False).eval()
    if sees and settings.freeze_vision:
        for weight in tower_of(model):
            weight.requires_grad = False
    if settings.gradient_checkpointing:
        model.activation_checkpointing_enable({"use_reentrant": False})
    return model


def _locate(source: str | Path, settings: ModelSettings) -> tuple[str, Path | None]:
    """The weights, and the adapter over them if any. A mistyped folder is not looked for on the hub."""
    folder = user_path(source)
    if base := base_of(folder):
        return base, folder
    if (folder / "config.json").is_file():
        return str(folder.resolve()), None
    if settings.pretrained and Path(source) == Path(settings.pretrained) and not folder.exists():
        return settings.pretrained, None
    raise InputError(f"{source} is not a checkpoint: it has neither config.json nor {ADAPTER_CONFIG}")


def _sees(base: str) -> bool:
    return type(AutoConfig.from_pretrained(base)) in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING


@contextmanager
def _explained(base: str, adapter: Path | None) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        what = f"{base}, the base of the adapter {adapter}" if adapter else base
        raise InputError(f"Cannot load {what}: {str(error).strip().splitlines()[0]}") from error


def _with_adapter(model: Any, folder: Path, lora: LoraSettings | None, trainable: bool) -> Any:
    """Training carries the adapter on, or, when the weights themselves are trained, folds it into them."""
    from peft import PeftModel

    adapted: Any = PeftModel.from_pretrained(model, folder, is_trainable=trainable, torch_device="cpu")
    if trainable and lora is None:
        return adapted.merge_and_unload().requires_grad_(True)
    if trainable and lora and (rank := adapted.active_peft_config.r) != lora.rank:
        raise InputError(f"The adapter in {folder} has rank {rank}; set model.lora.rank to that")
    return adapted


def _with_new_adapter(model: Any, lora: LoraSettings) -> Any:
    from peft import LoraConfig, get_peft_model

    decoder = model.get_decoder()
    path = next(name for name, module in model.named_modules() if module is decoder)
    kinds = {
        name.rpartition(".")[2]
        for name, layer in decoder.named_modules()
        if isinstance(layer, torch.nn.Linear)
    }
    # A pattern, because a vision tower can have layers of the same names.
    targets = rf"{re.escape(path)}\..*\.({'|'.join(sorted(kinds))})"
    config = LoraConfig(r=lora.rank, lora_alpha=lora.alpha, target_modules=targets, task_type="CAUSAL_LM")
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)  # Every worker, and every attempt, starts from one adapter.
        return get_peft_model(model, config)
