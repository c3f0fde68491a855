"""A transformers or peft checkpoint in memory: what it writes, and how likely it finds a reply."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers.utils import logging

from device_farm.store.atomic import new_folder
from training.dialects.dialect import Messages
from training.policies.loading import load_model, load_processor
from training.policies.sight import Sight
from training.policies.tokens import Prompt, Tokens
from training.settings import ModelSettings

logging.disable_progress_bar()
# On an H100 or a B200, torch's attention would be cuDNN's, which builds a graph for each shape and keeps it
# in main memory. Here each pass, and each token of a reply, has a new shape.
torch.backends.cuda.enable_cudnn_sdp(False)
_DEFAULTS = ModelSettings()


class Scores(NamedTuple):
    """Each is (rows, longest reply), with the replies flush left and zeros after them."""

    logprobs: Tensor
    mask: Tensor
    entropy: Tensor | None
    """It has no gradient."""


class Checkpoint:
    def __init__(self, model: Any, processor: Any, settings: ModelSettings = _DEFAULTS) -> None:
        """`processor` is a text model's tokenizer, or a vision model's processor."""
        self.model, self.processor, self.settings = model, processor, settings
        self.tokenizer = getattr(processor, "tokenizer", processor)
        self.tokens = Tokens(processor)
        self.is_adapter = hasattr(model, "get_base_model")
        self.base = model.get_base_model() if self.is_adapter else model
        """The transformers model. An adapter's layers are inside it."""
        self.sight = Sight(self.base, processor, settings.feature_cache_mb * 2**20)

    @property
    def ends(self) -> set[int]:
        """The tokens that end a reply. Like vLLM, it heeds the model's generation_config.json in this."""
        given = self.base.generation_config.eos_token_id
        listed = given if isinstance(given, list) else [given]
        return {self.tokens.end, self.tokenizer.eos_token_id, *listed} - {None}

    @classmethod
    def load(
        cls,
        source: str | Path,
        settings: ModelSettings = _DEFAULTS,
        *,
        trainable: bool = False,
        device: str | torch.device | None = None,
    ) -> "Checkpoint":
        """From a folder, or from `settings.pretrained`. It goes to a GPU if there is one."""
        processor, model = load_processor(source, settings), load_model(source, settings, trainable)
        return cls(model.to(device or ("cuda" if torch.cuda.is_available() else "cpu")), processor, settings)

    def save(
        self,
        folder: Path,
        beside: Mapping[str, bytes] | None = None,
        weights: dict[str, Tensor] | None = None,
    ) -> None:
        """The folder appears whole or not at all, with any other files named in `beside`.

        A sharded model needs its `weights` gathered first.
        """
        with new_folder(folder) as partial:
            # To decide this by itself, peft would ask the hub about the base.
            adapter = {"save_embedding_layers": False} if self.is_adapter else {}
            self.model.save_pretrained(partial, state_dict=weights, **adapter)
            self.processor.save_pretrained(partial)
            for name, content in (beside or {}).items():
                (partial / name).write_bytes(content)

    def encode(self, chats: Sequence[Messages]) -> list[Prompt]:
        return self.tokens.prompts(chats)

    def logprobs(
        self,
        prompts: Sequence[Prompt],
        replies: Sequence[Sequence[int]],
        temperature: float = 1.0,
        *,
        entropy: bool = False,
        through: Any = None,
    ) -> Scores:
        """One forward pass, with logits for the replies alone. `through` wraps the model, as DDP does."""
        rows = [[*p.ids, *self.as_input(reply[:-1])] for p, reply in zip(prompts, replies, strict=True)]
        # Padding is on the right, where no real token attends to it, so it needs no mask.
        ids, real = self.pad(rows, "right")
        starts = ids.new_tensor([[len(prompt.ids) - 1] for prompt in prompts])
        scored = real & (torch.arange(ids.shape[1], device=ids.device) >= starts)
        places = scored.flatten().nonzero()[:, 0]
        return self.scores(self.inputs(prompts, ids), places, replies, temperature, entropy, through)

    def scores(
        self,
        inputs: Mapping[str, Any],
        places: Tensor,
        replies: Sequence[Sequence[int]],
        temperature: float,
        entropy: bool,
        through: Any = None,
    ) -> Scores:
        """`places` has, for each token of each reply, where in the flattened input it is predicted."""
        distinct, of_token = places.unique(return_inverse=True)
        head = self.base.get_output_embeddings()
        with self.computing(), head.register_forward_pre_hook(lambda _, x: x[0].flatten(0, 1)[distinct]):
            logits = (through or self.model)(**inputs, use_cache=False).logits
        every = (logits.float() if temperature == 1 else logits.float() / temperature).log_softmax(dim=1)
        targets, mask = self.pad(replies, "right")
        zeros = every.new_zeros(mask.shape)
        chosen = zeros.masked_scatter(mask, every[of_token, targets[mask]])
        if not entropy:
            return Scores(chosen, mask, None)
        entropies = torch.special.entr(every.detach().exp()).sum(dim=1)
        return Scores(chosen, mask, zeros.masked_scatter(mask, entropies[of_token]))

    def inputs(self, prompts: Sequence[Prompt], ids: Tensor, mask: Tensor | None = None) -> dict[str, Any]:
        """The model's arguments for rows that start with these prompts. Left padding needs its mask."""
        positions = None if mask is None else (mask.cumsum(dim=1) - 1).clamp(min=0)
        pictures = [picture for prompt in prompts for picture in prompt.pictures]
        grids = [grid for picture in pictures if (grid := self.tokens.footprint(picture.size).grid)]
        if grids:
            # M-RoPE: a picture's tokens take their positions from its rows and columns.
            positions, _ = self.base.model.get_rope_index(
                ids,
                mm_token_type_ids=ids.eq(self.base.config.image_token_id).int(),
                image_grid_thw=ids.new_tensor(grids),
                attention_mask=mask,
            )
        with self.computing():
            seen = self.sight.inputs(pictures) if pictures else {}
        return {"input_ids": ids, "attention_mask": mask, "position_ids": positions} | seen

    def as_input(self, reply: Sequence[int]) -> list[int]:
        """A model can write the placeholder of a picture, which then must not claim a picture's features."""
        return [self.tokens.pad if token == self.tokens.image else token for token in reply]

    def pad(self, rows: Sequence[Sequence[int]], side: str) -> tuple[Tensor, Tensor]:
        """Token ids, and which of them are real: each (rows, longest)."""
        longest, pad = max(map(len, rows)), [self.tokens.pad]
        ids = torch.tensor([[*row, *pad * (longest - len(row))] for row in rows])
        lengths, columns = torch.tensor([[len(row)] for row in rows]), torch.arange(longest)
        if side == "left":
            columns = (columns + lengths) % longest
            ids = ids.gather(1, columns)
        return ids.to(self.base.device), (columns < lengths).to(self.base.device)

    def computing(self) -> torch.autocast:
        return torch.autocast(self.base.device.type, torch.bfloat16, enabled=self.settings.bf16)
