"""First weights for the small decoder, with which it soon copies words that it has never written.

Copying takes a head that tells each token which came before it, and a later head that looks for the token
after the one just written. Neither is of use without the other, so from random weights they take thousands
of updates to appear. Here both start out roughly in place. They hold nothing of any app or task.
"""

from typing import Any

import torch

_LOOKS_BACK = (1, 1, 2, 3)
"""How many tokens, for each head of the first layer."""
_FAST = 0.05
"""Rotary dimensions that turn by more radians a token tell places apart, and the others words."""
_GAIN = 0.64


def shape(width: int) -> dict[str, Any]:
    """What `prime` needs of the decoder's config."""
    heads = len(_LOOKS_BACK)
    return {
        "num_attention_heads": heads,
        "num_key_value_heads": heads,
        "head_dim": width // heads,
        "attention_bias": True,
        "rope_parameters": {"rope_type": "default", "rope_theta": 1e5},
    }


@torch.no_grad()
def prime(decoder: Any) -> None:
    """`decoder` is a new Qwen3Model, whose embeddings also give the logits."""
    embeddings, turns = decoder.embed_tokens.weight, decoder.rotary_emb.inv_freq
    width, fast = embeddings.shape[1], (turns > _FAST).float()
    embeddings *= (scale := 24 / width**0.5)
    for layer in decoder.layers:
        # To attend to a token is then to make it likelier.
        attention = layer.self_attn
        torch.nn.init.orthogonal_(attention.v_proj.weight, _GAIN)
        attention.o_proj.weight.copy_(attention.v_proj.weight.T / 2)
        layer.mlp.down_proj.weight *= 0.2
    first, *later = (layer.self_attn for layer in decoder.layers)

    angles = torch.tensor(_LOOKS_BACK)[:, None] * turns
    for norm, projection, angle in (
        (first.q_norm, first.q_proj, 0 * angles),
        (first.k_norm, first.k_proj, angles),
    ):
        projection.bias.copy_(2 * torch.cat([fast * angle.cos(), fast * angle.sin()], dim=1).flatten())
        projection.weight *= 0.1
        norm.weight *= 2
    # What they find is written as loudly as the token itself, and in other directions.
    written = torch.nn.init.orthogonal_(torch.empty(width, width))
    first.o_proj.weight.copy_(written * scale / width**0.5)

    slow = (1 - fast).repeat(2 * len(_LOOKS_BACK))[:, None]
    last_head = slice(width - first.head_dim, None)
    for attention in later:
        same_token = attention.q_proj.weight[last_head].clone()
        for norm, projection, reads in (
            (attention.q_norm, attention.q_proj, first.v_proj.weight),
            (attention.k_norm, attention.k_proj, _GAIN * written.T),
        ):
            projection.weight.copy_(reads * slow)
            projection.weight[last_head] = same_token
            norm.weight *= 1.5
