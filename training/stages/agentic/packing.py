"""Scores many replies in few tokens.

Steps have much in common: all share the system prompt, an episode's steps share its instruction and early
history, and a group's members often stand at the very same screen. So rows that start alike are laid out as
one tree, in which a token that they share is computed once, and attends only to its ancestors.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, NamedTuple

import torch
from torch import Tensor

from training.dialects.dialect import Picture
from training.policies.checkpoint import Checkpoint, Scores
from training.policies.tokens import Prompt

_TAKE_A_TREE = {"llama", "qwen3", "qwen3_vl_text"}
"""Decoders whose tokens meet only through the attention mask. Any other gets one row for each reply."""
_MOST_PADDING = 0.15


class Row(NamedTuple):
    prompt: Prompt
    reply: Sequence[int]


class _Branch(NamedTuple):
    start: int
    stop: int
    path: list[int]
    """The places in the tree of all the tokens of the row that grew it."""


@dataclass
class Tree:
    """Tokens in depth-first order."""

    ids: list[int] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    branches: dict[int, _Branch] = field(default_factory=dict)
    """By the number of the row."""


Pass = list[Tree]
"""What one forward pass reads."""


def plan(checkpoint: Checkpoint, rows: Sequence[Row], most_tokens: int) -> list[Pass]:
    """Trees of like length go together. Only a pass of one row may be longer than `most_tokens`."""
    passes: list[Pass] = []
    for tree in sorted(_grow(checkpoint, rows, most_tokens), key=lambda tree: -len(tree.ids)):
        longest = len(passes[-1][0].ids) if passes else 0
        alike = len(tree.ids) >= (1 - _MOST_PADDING) * longest
        if passes and alike and (len(passes[-1]) + 1) * longest <= most_tokens:
            passes[-1].append(tree)
        else:
            passes.append([tree])
    return passes


def numbers(trees: Pass) -> list[int]:
    """Its rows, in the order of its scores."""
    return [number for tree in trees for number in tree.branches]


def score(checkpoint: Checkpoint, rows: Sequence[Row], trees: Pass, temperature: float) -> Scores:
    """What `Checkpoint.logprobs` gives for these rows, with their entropy."""
    chosen = [rows[number] for number in numbers(trees)]
    replies = [row.reply for row in chosen]
    if len(chosen) == len(trees):
        return checkpoint.logprobs([row.prompt for row in chosen], replies, temperature, entropy=True)

    ids, _ = checkpoint.pad([tree.ids for tree in trees], "right")
    inputs = checkpoint.inputs([Prompt(tree.ids, tuple(tree.pictures)) for tree in trees], ids)
    inputs["position_ids"] = _positions(trees, ids, inputs["position_ids"])
    inputs["attention_mask"] = _ancestors(trees, ids)
    predicting = [
        line * ids.shape[1] + place
        for line, tree in enumerate(trees)
        for number, branch in tree.branches.items()
        for place in branch.path[-len(rows[number].reply) :]
    ]
    return checkpoint.scores(inputs, ids.new_tensor(predicting), replies, temperature, entropy=True)


def _grow(checkpoint: Checkpoint, rows: Sequence[Row], most_tokens: int) -> Iterator[Tree]:
    """In sorted order, each row has most in common with the one before it."""
    config = checkpoint.base.config.get_text_config()
    forks = _takes_a_tree(config)

    def cost(tokens: int) -> float:
        # Attention under a mask is dense, and equals the linear layers at about six times the width.
        return float(tokens * (1 + tokens / (6 * config.hidden_size)))

    names: dict[str, int] = {}
    spelt = [_spell(checkpoint, row, names) for row in rows]
    tree, before, path = Tree(), list[int](), list[int]()
    for number in sorted(range(len(rows)), key=spelt.__getitem__):
        tokens, prompt = spelt[number], rows[number].prompt
        shared = _in_common(before, tokens)
        start, stop = len(tree.ids), len(tree.ids) + len(tokens) - shared
        fits = forks and shared and stop <= most_tokens and cost(stop) - cost(start) <= cost(len(tokens))
        if tree.ids and not fits:
            yield tree
            tree, shared, start, stop = Tree(), 0, 0, len(tokens)
        before, path = tokens, [*path[:shared], *range(start, stop)]
        image = checkpoint.tokens.image or 0
        tree.ids += [image if token < 0 else token for token in tokens[shared:]]
        tree.pictures += prompt.pictures[len({token for token in tokens[:shared] if token < 0}) :]
        tree.branches[number] = _Branch(start, stop, path)
    if tree.ids:
        yield tree


def _in_common(one: list[int], other: list[int]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _spell(checkpoint: Checkpoint, row: Row, names: dict[str, int]) -> list[int]:
    """The row's input, with a negative number for each picture where it has placeholders."""
    tokens, marks = checkpoint.tokens, list[int]()
    for at, picture in enumerate(row.prompt.pictures):
        name = names.setdefault(f"{at}/{picture.key}", -1 - len(names))
        marks += repeat(name, tokens.footprint(picture.size).ids.count(tokens.image or 0))
    mark = iter(marks)
    prompt = [next(mark) if token == tokens.image else token for token in row.prompt.ids]
    return prompt + checkpoint.as_input(row.reply[:-1])


def _takes_a_tree(config: Any) -> bool:
    full = set(getattr(config, "layer_types", None) or ()) <= {"full_attention"}
    return bool(config.model_type in _TAKE_A_TREE and full and config._attn_implementation == "sdpa")


def _positions(trees: Pass, ids: Tensor, in_a_line: Tensor | None) -> Tensor:
    """Each branch is moved back, to follow its parent. With M-RoPE they are (3, trees, tokens)."""
    positions = torch.arange(ids.shape[1]).expand_as(ids) if in_a_line is None else in_a_line.cpu()
    positions = positions.clone()
    for line, tree in enumerate(trees):
        for start, stop, path in tree.branches.values():
            if 0 < start < stop:
                parent = path[start - stop - 1]
                shift = positions[..., line, parent] + 1 - positions[..., line, start]
                positions[..., line, start:stop] += shift[..., None]
    return positions.to(ids.device)


def _ancestors(trees: Pass, ids: Tensor) -> Tensor:
    """(trees, 1, tokens, tokens). A token is seen from its own place to the end of its last descendant."""
    places = torch.arange(ids.shape[1])
    ends = (places + 1).repeat(len(trees), 1)
    for line, tree in enumerate(trees):
        for branch in tree.branches.values():
            ends[line, branch.path] = branch.stop
    places, ends = places.to(ids.device), ends.to(ids.device)
    return (places <= places[:, None]) & (places[:, None] < ends[:, None, None, :])
