"""Makes the small decoder that the demo trains from scratch, and its tokenizer."""

from collections.abc import Iterable

import torch
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast, Qwen3Config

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


def new_tokenizer(texts: Iterable[str], size: int) -> PreTrainedTokenizerFast:
    """Byte-level BPE: a word that it never met costs more tokens, but none of it is lost."""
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
        special_tokens=[_PAD, _REPLY, _END],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        pad_token=_PAD,
        eos_token=_END,
        chat_template=_CHAT,
        clean_up_tokenization_spaces=False,
    )


def new_checkpoint(texts: Iterable[str], settings: ModelSettings, seed: int) -> Checkpoint:
    tokenizer = new_tokenizer(texts, settings.vocabulary)
    torch.manual_seed(seed)
    config = Qwen3Config(
        vocab_size=len(tokenizer),
        hidden_size=settings.width,
        intermediate_size=2 * settings.width,
        num_hidden_layers=settings.layers,
        num_attention_heads=settings.width // _HEAD_WIDTH,
        num_key_value_heads=settings.width // _HEAD_WIDTH,
        head_dim=_HEAD_WIDTH,
        # The usual 0.02 suits wide models; one this narrow then fails to learn to copy.
        initializer_range=0.64 / settings.width**0.5,
        max_position_embeddings=8192,
        tie_word_embeddings=True,
        pad_token_id=tokenizer.pad_token_id,
        eos_token_id=tokenizer.eos_token_id,
        bos_token_id=None,
    )
    return Checkpoint(AutoModelForCausalLM.from_config(config), tokenizer)
