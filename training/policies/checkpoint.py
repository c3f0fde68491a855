"""A standard transformers checkpoint, in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from device_farm.errors import InputError
from device_farm.store.atomic import new_folder
from training.dialects.dialect import Messages

logging.disable_progress_bar()


@dataclass(frozen=True)
class Checkpoint:
    model: Any
    tokenizer: Any

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        if not (folder / "config.json").is_file():
            raise InputError(f"{folder} is not a transformers checkpoint: it has no config.json")
        model: Any = AutoModelForCausalLM.from_pretrained(folder, local_files_only=True, dtype=torch.float32)
        tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True)
        return cls(model.to("cuda" if torch.cuda.is_available() else "cpu"), tokenizer)

    def save(self, folder: Path, beside: Mapping[str, bytes] | None = None) -> None:
        """The folder appears whole or not at all, with any other files named in `beside`."""
        with new_folder(folder) as partial:
            self.model.save_pretrained(partial)
            self.tokenizer.save_pretrained(partial)
            for name, content in (beside or {}).items():
                (partial / name).write_bytes(content)

    def prompt_ids(self, prompts: Sequence[Messages]) -> list[list[int]]:
        texts = self.tokenizer.apply_chat_template(list(prompts), add_generation_prompt=True, tokenize=False)
        return self._ids(texts)

    def reply_ids(self, replies: Sequence[str]) -> list[list[int]]:
        return [[*ids, self.tokenizer.eos_token_id] for ids in self._ids(replies)]

    def pad_left(self, rows: Sequence[Sequence[int]]) -> tuple[torch.Tensor, torch.Tensor]:
        """Token ids and their attention mask, each (rows, longest)."""
        longest, pad = max(map(len, rows)), self.tokenizer.pad_token_id
        ids = torch.tensor([[pad] * (longest - len(row)) + list(row) for row in rows])
        mask = torch.arange(longest) >= torch.tensor([[longest - len(row)] for row in rows])
        return ids.to(self.model.device), mask.long().to(self.model.device)

    def _ids(self, texts: Sequence[str]) -> list[list[int]]:
        return list(
            self.tokenizer(list(texts), add_special_tokens=False, return_attention_mask=False)["input_ids"]
        )
