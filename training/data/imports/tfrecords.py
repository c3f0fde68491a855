"""Reads gzipped TFRecord files of `tf.train.Example`, and android_env's trees, without TensorFlow."""

import gzip
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from device_farm.errors import InputError
from device_farm.screen import Element
from training.data.imports.recording import Skip

MAX_RECORD_BYTES = 1_000_000_000

# Each field that we read: its number, and its type. A star marks a repeated one.
_MESSAGES = {
    "Example": {"features": (1, "Features")},
    "Features": {"feature": (1, "*Entry")},
    "Entry": {"key": (1, "string"), "value": (2, "Feature")},
    "Feature": {"bytes_list": (1, "BytesList"), "int64_list": (3, "Int64List")},
    "BytesList": {"value": (1, "*bytes")},
    "Int64List": {"value": (1, "*int64")},
    "Forest": {"windows": (1, "*Window")},
    "Window": {"layer": (4, "int32"), "tree": (11, "Tree")},
    "Tree": {"nodes": (1, "*Node")},
    "Rect": {"left": (1, "int32"), "top": (2, "int32"), "right": (3, "int32"), "bottom": (4, "int32")},
    "Node": {
        "id": (1, "int32"),
        "bounds": (2, "Rect"),
        "role": (3, "string"),
        "description": (4, "string"),
        "hint": (5, "string"),
        "package": (6, "string"),
        "text": (7, "string"),
        "resource_id": (10, "string"),
        "checkable": (12, "bool"),
        "checked": (13, "bool"),
        "clickable": (14, "bool"),
        "editable": (15, "bool"),
        "enabled": (16, "bool"),
        "focused": (18, "bool"),
        "password": (20, "bool"),
        "scrollable": (21, "bool"),
        "selected": (22, "bool"),
        "visible": (23, "bool"),
        "children": (25, "*int32"),
    },
}
_COPIED = tuple(name for name in Element._fields if name not in ("bounds", "text", "depth"))


def read_examples(path: Path) -> Iterator[dict[str, list[Any]]]:
    """Each record's features, by name."""
    from google.protobuf.message import DecodeError

    try:
        with gzip.open(path) as file:
            # A record is its length, a checksum, its bytes and a checksum. gzip has a checksum of its own.
            while header := file.read(12):
                length = int.from_bytes(header[:8], "little")
                if length > MAX_RECORD_BYTES or len(record := file.read(length + 4)) < length + 4:
                    raise EOFError
                features = _message("Example").FromString(record[:length]).features.feature
                if not any(feature.key == "episode_id" for feature in features):
                    raise InputError(f"{path} is not AndroidControl: a record has no `episode_id`")
                yield {f.key: list(f.value.bytes_list.value or f.value.int64_list.value) for f in features}
    except (EOFError, zlib.error, gzip.BadGzipFile, DecodeError) as error:
        raise InputError(f"{path} is cut off or damaged, or is not a gzipped TFRecord file") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_forest(content: bytes) -> tuple[Element, ...]:
    """What shows of an `AndroidAccessibilityForest`, from the hindmost window to the foremost."""
    from google.protobuf.message import DecodeError

    try:
        windows = _message("Forest").FromString(content).windows
    except DecodeError as error:
        raise Skip("a tree is damaged") from error
    return tuple(e for window in sorted(windows, key=lambda w: w.layer) for e in _elements(window.tree.nodes))


def _elements(nodes: Any) -> Iterator[Element]:
    unseen = {node.id: node for node in nodes}
    pending = [(0, 0)]
    while pending:
        at, depth = pending.pop()
        if (node := unseen.pop(at, None)) is None:  # It is a graph, in which a node can come up twice.
            continue
        box = node.bounds
        if node.visible and box.right > max(box.left, 0) and box.bottom > max(box.top, 0):
            text = "" if node.password or (node.editable and node.text == node.hint) else node.text
            copied = {name: getattr(node, name) for name in _COPIED}
            yield Element((box.left, box.top, box.right, box.bottom), text, depth=depth, **copied)
            depth += 1
        pending += [(child, depth) for child in reversed(node.children)]


@cache
def _message(name: str) -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="records.proto", syntax="proto3")
    for message, fields in _MESSAGES.items():
        described = file.message_type.add(name=message)
        for field, (number, written) in fields.items():
            kind = written.removeprefix("*")
            label = kinds.LABEL_OPTIONAL if kind == written else kinds.LABEL_REPEATED
            typed = {"type_name": kind} if kind in _MESSAGES else {"type": f"TYPE_{kind.upper()}"}
            described.field.add(name=field, number=number, label=label, **typed)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))
