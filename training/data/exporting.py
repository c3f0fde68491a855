"""Writes samples for other trainers: as a `datasets` folder, or as ShareGPT with a folder of images."""

import hashlib
import io
import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from anomaly_taxonomy.records import Sample
from device_farm.episodes.records import Episode, Prefix, Reply, Step
from device_farm.screen import Screen
from training.data.examples import example_of
from training.data.imports.exported import VERSION, Record
from training.data.imports.sharegpt import IMAGE
from training.dialects.dialect import Dialect, Messages, Picture, parts_of, pictures

Format = Literal["datasets", "sharegpt"]

_RECORD = TypeAdapter(Record)
_SPEAKERS = {"system": "system", "user": "human", "assistant": "gpt"}
_PNG = b"\x89PNG"
_ROWS_A_FILE, _ROWS_A_GROUP = 2000, 50


def row_of(sample: Sample, episode: Episode, dialect: Dialect) -> dict[str, Any]:
    """With the prompt and the reply that our own SFT would take."""
    example, prefix = example_of(sample, episode, dialect), sample.prefix(episode)
    shown = pictures(example.prompt)
    steps = [
        Step(_bare(step.screen), Reply(step.reply.actor, step.reply.text, step.action), step.response)
        for step in episode.steps[: sample.step + 1]
    ]
    said = steps[sample.step].reply if sample.step < len(steps) else None
    record = Record(sample, tuple(steps[: sample.step]), _bare(prefix.screen), said, _steps_of(shown, prefix))
    return {
        "episode": sample.episode,
        "step": sample.step,
        "kind": sample.kind,
        "cause": sample.cause,
        "instruction": prefix.instruction,
        "original_instruction": episode.task.instruction,
        "messages": [*example.prompt, {"role": "assistant", "content": example.reply}],
        "images": [_png(picture) for picture in shown],
        "screenshot": prefix.screen.screenshot,
        "record": _RECORD.dump_json(record, exclude_defaults=True).decode(),
        "version": VERSION,
    }


def write_datasets(rows: Iterable[dict[str, Any]], folder: Path) -> None:
    """Parquet files under `data/`, which `datasets.load_dataset(folder)` reads as its `train` split."""
    import pyarrow
    from datasets import Features, Image, List, Value
    from pyarrow import parquet

    text = Value("string")
    schema = Features(
        dict.fromkeys(("episode", "kind", "cause", "instruction", "original_instruction", "record"), text)
        | {
            "step": Value("int32"),
            "version": Value("int32"),
            "messages": List({"role": text, "content": List({"type": text, "text": text})}),
            "images": List(Image()),
            "screenshot": Image(),
        }
    ).arrow_schema
    (folder / "data").mkdir()
    for number, part in enumerate(_in_files(rows)):
        stored = (
            _with_images(row, lambda image: {"bytes": image}) | _as_parts(row["messages"]) for row in part
        )
        with parquet.ParquetWriter(folder / "data" / f"train-{number:05d}.parquet", schema) as writer:
            while group := list(itertools.islice(stored, _ROWS_A_GROUP)):
                writer.write_table(pyarrow.Table.from_pylist(group, schema))


def write_sharegpt(rows: Iterable[dict[str, Any]], folder: Path) -> None:
    """`train.jsonl` and `images/`, with the `dataset_info.json` by which LLaMA-Factory finds them."""

    def keep(image: bytes) -> str:
        name = f"images/{hashlib.sha256(image).hexdigest()}.{'png' if image.startswith(_PNG) else 'jpg'}"
        (folder / name).write_bytes(image)
        return name

    (folder / "images").mkdir()
    with (folder / "train.jsonl").open("w", encoding="utf-8") as file:
        for row in rows:
            turns = [{"from": _SPEAKERS[m["role"]], "value": _marked(m)} for m in row.pop("messages")]
            file.write(
                json.dumps({"conversations": turns} | _with_images(row, keep), ensure_ascii=False) + "\n"
            )
    columns = {"messages": "conversations", "images": "images"}
    described = {"flywheel": {"file_name": "train.jsonl", "formatting": "sharegpt", "columns": columns}}
    (folder / "dataset_info.json").write_text(json.dumps(described, indent=2) + "\n")


def _in_files(rows: Iterable[dict[str, Any]]) -> Iterator[Iterator[dict[str, Any]]]:
    """An episode's rows stay in one file."""
    count, file, episode = 0, 0, None

    def file_of(row: dict[str, Any]) -> int:
        nonlocal count, file, episode
        if row["episode"] != episode:
            file, episode = count // _ROWS_A_FILE, row["episode"]
        count += 1
        return file

    return (part for _, part in itertools.groupby(rows, file_of))


def _with_images(row: dict[str, Any], store: Callable[[bytes], object]) -> dict[str, Any]:
    return row | {
        "images": [store(image) for image in row["images"]],
        "screenshot": row["screenshot"] and store(row["screenshot"]),
    }


def _as_parts(messages: Messages) -> dict[str, Any]:
    return {
        "messages": [
            {"role": m["role"], "content": [{"type": p["type"], "text": p.get("text")} for p in parts_of(m)]}
            for m in messages
        ]
    }


def _marked(message: dict[str, Any]) -> str:
    """Text from a screen must not pass for the mark of an image."""
    return "".join(
        part["text"].replace(IMAGE, "< image>") if part["type"] == "text" else IMAGE
        for part in parts_of(message)
    )


def _steps_of(shown: list[Picture], prefix: Prefix) -> tuple[int, ...]:
    """From the last backwards, since two steps can have the same screenshot."""
    screens = prefix.screens
    earlier = reversed(range(len(screens)))
    found = [
        next((at for at in earlier if screens[at].screenshot == p.screenshot), -1) for p in reversed(shown)
    ]
    return tuple(reversed(found))


def _bare(screen: Screen) -> Screen:
    return replace(screen, screenshot=None)


def _png(picture: Picture) -> bytes:
    picture.image().save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()
