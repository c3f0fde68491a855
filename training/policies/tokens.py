"""Turns chats into token ids, and back. It reads no pixels: a picture's tokens follow from its size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from PIL import Image

from device_farm.errors import InputError
from training.dialects.dialect import Messages, Picture, parts_of, pictures

_PROBE = "probe"


@dataclass(frozen=True)
class Prompt:
    ids: list[int]
    """With a placeholder for each token of each picture."""
    pictures: tuple[Picture, ...] = ()


class Footprint(NamedTuple):
    """What a picture of some size becomes."""

    ids: list[int]
    grid: list[int] | None
    """Its frames, rows and columns of patches, for a model that gives positions in three dimensions."""


class Tokens:
    def __init__(self, processor: Any) -> None:
        """`processor` is a vision model's processor, or a text model's tokenizer."""
        self._processor, self._tokenizer = processor, getattr(processor, "tokenizer", processor)
        self.image: int | None = getattr(processor, "image_token_id", None)
        self._footprints: dict[tuple[int, int], Footprint] = {}
        # Only the template knows how a reply starts and ends: SmolVLM's starts with a space.
        asked = [{"role": "user", "content": "?"}]
        [answered] = self._render([[*asked, {"role": "assistant", "content": _PROBE}]], False)
        before, _, after = answered.rpartition(_PROBE)
        lead = before.removeprefix(self._render([asked], True)[0])
        self._lead = lead if lead.isspace() else ""
        self.end: int = next(iter(self._ids([after.strip()])[0]), self._tokenizer.eos_token_id)
        self.pad: int = self.end if self._tokenizer.pad_token_id is None else self._tokenizer.pad_token_id

    def prompts(self, chats: Sequence[Messages]) -> list[Prompt]:
        shown = [tuple(pictures(chat)) for chat in chats]
        if self.image is None and any(shown):
            raise InputError("The dialect shows screenshots, but the model reads only text; change either")
        rows = self._ids(self._render(chats, True))
        return [Prompt(self._expand(ids, its), its) for ids, its in zip(rows, shown, strict=True)]

    def replies(self, texts: Sequence[str]) -> list[list[int]]:
        """Each with the token that ends it."""
        return [[*ids, self.end] for ids in self._ids([self._lead + text for text in texts])]

    def outside(self, text: str, span: tuple[int, int]) -> list[bool]:
        """For each of a reply's tokens, whether it lies wholly outside these characters."""
        start, end = (len(self._lead) + at for at in span)
        found = self._tokenizer(self._lead + text, add_special_tokens=False, return_offsets_mapping=True)
        return [*(last <= start or end <= first for first, last in found["offset_mapping"]), True]

    def text(self, reply: Sequence[int]) -> str:
        return str(self._tokenizer.decode(reply, clean_up_tokenization_spaces=False)).removeprefix(self._lead)

    def footprint(self, size: tuple[int, int]) -> Footprint:
        if size not in self._footprints:
            made = self._processor(
                text=[self._processor.image_token], images=[Image.new("RGB", size)], add_special_tokens=False
            )
            grid = [int(n) for n in made["image_grid_thw"][0]] if "image_grid_thw" in made else None
            self._footprints[size] = Footprint([int(n) for n in made["input_ids"][0]], grid)
        return self._footprints[size]

    def _expand(self, ids: list[int], shown: Sequence[Picture]) -> list[int]:
        if not shown:
            return ids
        footprints = (self.footprint(picture.size).ids for picture in shown)
        return [each for token in ids for each in (next(footprints) if token == self.image else (token,))]

    def _render(self, chats: Sequence[Messages], asking: bool) -> list[str]:
        plain = [[message | {"content": self._content(message)} for message in c] for c in chats]
        return list(self._processor.apply_chat_template(plain, add_generation_prompt=asking, tokenize=False))

    def _content(self, message: dict[str, Any]) -> Any:
        if self.image is None:
            return "".join(part["text"] for part in parts_of(message))
        # Text that spelt the placeholder would claim a picture's place.
        token = self._processor.image_token
        return [
            {"type": "image"}
            if part["type"] == "image"
            else {"type": "text", "text": part["text"].replace(token, f"{token[0]} {token[1:]}")}
            for part in parts_of(message)
        ]

    def _ids(self, texts: Sequence[str]) -> list[list[int]]:
        found = self._tokenizer(list(texts), add_special_tokens=False, return_attention_mask=False)
        return list(found["input_ids"])
