"""Writes a model so that transformers alone can run it: merged weights, and how it is to be prompted."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from device_farm.episodes.records import Prefix
from device_farm.store.atomic import new_folder
from training.dialects.dialect import Dialect, Messages, parts_of, pictures
from training.dialects.known import load_dialect
from training.dialects.prompt_files import read_prompt
from training.dialects.visual import VisualDialect
from training.settings import ModelSettings

_AGENT, _SETTINGS, _PROMPT = "agent.json", "model-settings.json", "prompt.txt"


def export(source: Path, out: Path, settings: ModelSettings, example: Prefix, card: str) -> None:
    """`out` appears whole or not at all. It holds the prompt for `example`, and these weights' reply."""
    import torch
    from transformers import GenerationConfig

    from training.policies.checkpoint import Checkpoint
    from training.policies.sampling import sample

    dialect = load_dialect(settings.dialect)
    messages = dialect.prompt(example)
    # Merged in float32, so that the sum is rounded once.
    loaded = Checkpoint.load(source, settings.model_copy(update={"bf16": False}), device="cpu")
    model = loaded.model.merge_and_unload() if loaded.is_adapter else loaded.model
    model = model.to(torch.bfloat16) if settings.bf16 else model
    merged = Checkpoint(model, loaded.processor, settings)
    # The base's own settings would sample, and penalise repeats; the scores were measured with neither.
    model.generation_config = GenerationConfig(
        do_sample=False,
        max_new_tokens=settings.max_reply_tokens,
        eos_token_id=sorted(merged.ends),
        pad_token_id=merged.tokens.pad,
    )
    [reply] = sample(
        merged, merged.encode([messages]), [0], temperature=0, max_tokens=settings.max_reply_tokens
    )
    agent = {
        "version": 1,
        "dialect": dialect.name,
        **_layout(dialect, example),
        "example": {"messages": _with_file_names(messages), "reply": reply.text.strip()},
    }
    with new_folder(out) as partial:
        model.save_pretrained(partial)
        merged.processor.save_pretrained(partial)
        for picture in pictures(messages):
            picture.image().save(partial / _file_names(messages)[picture.key])
        texts = {_AGENT: json.dumps(agent, indent=2, ensure_ascii=False), "README.md": card}
        for name, text in {**texts, **_config_files(dialect, settings)}.items():
            (partial / name).write_text(text.rstrip("\n") + "\n", encoding="utf-8")


def _layout(dialect: Dialect, example: Prefix) -> dict[str, Any]:
    if not isinstance(dialect, VisualDialect):
        return {}
    settings, patches, grid = dialect.settings, dialect.patches, dialect.grid(example.screen)
    screen = example.screen.size
    if (grid.width, grid.height) == screen:
        unit = "pixels of the screen"
    else:
        unit = "pixels of the image" if dialect.scale is None else f"0 to {dialect.scale} along each side"
    return {
        "system_prompt": dialect.system_prompt(),
        "history": {
            "steps": settings.history,
            "images": settings.images or dialect.images,
            "max_prompt_tokens": settings.max_prompt_tokens,
        },
        "image": {
            "resize": "smart_resize, bicubic",
            "factor": patches.side,
            "min_pixels": patches.min_pixels,
            "max_pixels": settings.max_pixels or patches.max_pixels,
            "example": {"screen": screen, "shown": dialect.shown_size(example.screen)},
        },
        "coordinates": {
            "unit": unit,
            "origin": "top left",
            "example_bottom_right": [grid.width, grid.height],
        },
    }


def _config_files(dialect: Dialect, settings: ModelSettings) -> dict[str, str]:
    """The prompt is pinned in a file, since ours may be reworded in a later release. Paths start here."""
    spoken, files = settings.dialect.model_dump(exclude_none=True, exclude={"prompt_file"}), {}
    given = read_prompt(settings.dialect.prompt_file) if settings.dialect.prompt_file else ""
    if prompt := dialect.system_prompt() if isinstance(dialect, VisualDialect) else given:
        files[_PROMPT], spoken["prompt_file"] = prompt, _PROMPT
    file, _, name = settings.dialect.name.rpartition(":")
    if file.endswith(".py"):
        files["dialect.py"], spoken["name"] = Path(file).read_text(encoding="utf-8"), f"dialect.py:{name}"
    kept = settings.model_dump(include={"max_reply_tokens", "bf16", "processor"})
    model = {"version": 1, "pretrained": settings.pretrained and ".", "dialect": spoken, **kept}
    return files | {_SETTINGS: json.dumps(model, indent=2)}


def _file_names(messages: Messages) -> Mapping[str, str]:
    return {picture.key: f"example-{number}.png" for number, picture in enumerate(pictures(messages), 1)}


def _with_file_names(messages: Messages) -> Messages:
    """In the form that a processor's `apply_chat_template` takes."""
    if not (names := _file_names(messages)):
        return messages

    def named(part: dict[str, Any]) -> dict[str, Any]:
        return {"type": "image", "path": names[part["image"].key]} if "image" in part else part

    return [{**message, "content": list(map(named, parts_of(message)))} for message in messages]
