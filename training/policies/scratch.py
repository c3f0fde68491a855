"""Models with random weights, which need no download: the demo's decoder, and a Qwen3-VL."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import torch
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import (
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    PreTrainedTokenizerFast,
    Qwen3Config,
)

from training.policies import copying
from training.policies.checkpoint import Checkpoint
from training.settings import ModelSettings

_PAD, _REPLY, _END = "<|pad|>", "<|reply|>", "<|end|>"
_CHAT = (
    "{% for message in messages %}"
    "{% if message.role == 'assistant' %}<|reply|>{{ message.content }}<|end|>"
    "{% else %}{{ message.content }}{% endif %}"
    "{% endfor %}{% if add_generation_prompt %}<|reply|>{% endif %}"
)
# A line's marker, a package name, a word, a short number, or any one character.
_PIECES = r"\n[^\s]{1,6}| ?\p{L}+(?:\.[\p{L}\d]+){2,}| ?[\p{L}_]+| ?\d{1,2}| ?\S|\s"
_HEAD_WIDTH = 16

_QWEN_TOKENS = [
    "<|endoftext|>", "<|im_start|>", "<|im_end|>",
    "<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>",
]  # fmt: skip
_QWEN_CHAT = (
    "{% for message in messages %}{{ '<|im_start|>' + message.role + '\\n' }}"
    "{% if message.content is string %}{{ message.content }}{% else %}{% for part in message.content %}"
    "{{ part.text if part.type == 'text' else '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}{% endif %}{{ '<|im_end|>\\n' }}"
    "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)
_QWEN_4B_TEXT = {
    "vocab_size": 151_936, "hidden_size": 2560, "intermediate_size": 9728, "num_hidden_layers": 36,
    "num_attention_heads": 32, "num_key_value_heads": 8, "head_dim": 128,
}  # fmt: skip
_QWEN_4B_VISION = {
    "depth": 24, "hidden_size": 1024, "intermediate_size": 4096, "num_heads": 16,
    "deepstack_visual_indexes": [5, 11, 17],
}  # fmt: skip
_QWEN_SMALL_VISION = {
    "depth": 2, "hidden_size": 32, "intermediate_size": 64, "num_heads": 2, "deepstack_visual_indexes": [0]
}  # fmt: skip


def new_tokenizer(texts: Iterable[str], size: int) -> PreTrainedTokenizerFast:
    return _fitted(texts, size, [_PAD, _REPLY, _END], chat_template=_CHAT)


def new_checkpoint(texts: Iterable[str], settings: ModelSettings, seed: int) -> Checkpoint:
    tokenizer = new_tokenizer(texts, settings.vocabulary)
    torch.manual_seed(seed)
    shape = _decoder(tokenizer, settings) | (copying.shape(settings.width) if settings.renaming else {})
    config = Qwen3Config(**shape, tie_word_embeddings=True, bos_token_id=None)
    model = AutoModelForCausalLM.from_config(config)
    if settings.renaming:
        copying.prime(model.model)
    return Checkpoint(model, tokenizer, settings)


def new_qwen3_vl(
    texts: Iterable[str], settings: ModelSettings, seed: int, shape: Literal["small", "4b"] = "small"
) -> Checkpoint:
    """For trying the path of images, and for timings. It is too small, or too slow, to learn to read."""
    from transformers import Qwen2VLImageProcessor, Qwen3VLConfig, Qwen3VLProcessor, Qwen3VLVideoProcessor

    tokenizer = _fitted(texts, settings.vocabulary, _QWEN_TOKENS)
    pixels = {"shortest_edge": 32 * 32, "longest_edge": 4096 * 4096}
    images = Qwen2VLImageProcessor(patch_size=16, size=pixels, image_mean=[0.5] * 3, image_std=[0.5] * 3)
    processor: Any = Qwen3VLProcessor(images, tokenizer, Qwen3VLVideoProcessor(), chat_template=_QWEN_CHAT)
    text, vision, sections = _decoder(tokenizer, settings), _QWEN_SMALL_VISION, [4, 2, 2]
    if shape == "4b":
        text, vision = text | _QWEN_4B_TEXT | {"initializer_range": 0.02}, _QWEN_4B_VISION
        sections = [24, 20, 20]
    rope = {"rope_type": "default", "rope_theta": 5e6 if shape == "4b" else 1e4, "mrope_section": sections}
    config = Qwen3VLConfig(
        text_config=text | {"rope_parameters": rope | {"mrope_interleaved": True}},
        vision_config=vision | {"out_hidden_size": text["hidden_size"]},
        image_token_id=processor.image_token_id,
        video_token_id=processor.video_token_id,
        vision_start_token_id=processor.vision_start_token_id,
        vision_end_token_id=processor.vision_end_token_id,
        tie_word_embeddings=True,
    )
    torch.manual_seed(seed)
    dtype = torch.bfloat16 if settings.bf16 else torch.float32
    return Checkpoint(AutoModelForImageTextToText.from_config(config, dtype=dtype), processor, settings)


def _decoder(tokenizer: PreTrainedTokenizerFast, settings: ModelSettings) -> dict[str, Any]:
    return {
        "vocab_size": len(tokenizer),
        "hidden_size": settings.width,
        "intermediate_size": 2 * settings.width,
        "num_hidden_layers": settings.layers,
        "num_attention_heads": settings.width // _HEAD_WIDTH,
        "num_key_value_heads": settings.width // _HEAD_WIDTH,
        "head_dim": _HEAD_WIDTH,
        # The usual 0.02 suits wide models; one this narrow then fails to learn to copy.
        "initializer_range": 0.64 / settings.width**0.5,
        "max_position_embeddings": 8192,
        "pad_token_id": tokenizer.pad_token_id,
        "eos_token_id": tokenizer.eos_token_id,
    }


def _fitted(texts: Iterable[str], size: int, special: Sequence[str], **more: Any) -> PreTrainedTokenizerFast:
    """Byte-level BPE: a word that it never met costs more tokens, but none of it is lost.

    The first special token pads, and the third ends a reply.
    """
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(_PIECES), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=list(special),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        pad_token=special[0],
        eos_token=special[2],
        clean_up_tokenization_spaces=False,
        **more,
    )
