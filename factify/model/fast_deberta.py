"""A faster pass through a DeBERTa encoder's own layers, for a head that reads only the first token.

It gives what the transformers forward pass gives, with less work: no padding is read, the last layer updates the first
token alone, and the position projections, a third of the time of a short text, can be computed once.
"""

import math
from typing import Any

import torch
from torch import Tensor

Positions = list[tuple[Tensor, Tensor]]


def suits(architecture: dict[str, Any] | None) -> bool:
    config = architecture or {}
    return bool(
        config.get("model_type") == "deberta-v2"
        and config.get("relative_attention")
        and config.get("share_att_key")
        and set(config.get("pos_att_type") or ()) == {"c2p", "p2c"}
        and not config.get("conv_kernel_size")
    )


def cast(encoder: Any, dtype: torch.dtype) -> None:
    """Leaves the vocabulary as it is on disk. It is two thirds of the weights, and a check looks up a few rows."""
    for name, weights in encoder.named_parameters():
        if "word_embeddings" not in name:
            weights.data = weights.data.to(dtype)


def project_positions(encoder: Any) -> Positions:
    """Each layer's position queries and keys, as (heads, distances, head width)."""
    distances = encoder.encoder.get_rel_embedding()
    attentions = [layer.attention.self for layer in encoder.encoder.layer]
    return [(_heads(own, own.query_proj(distances)), _heads(own, own.key_proj(distances))) for own in attentions]


def read(
    encoder: Any, ids: Tensor, mask: Tensor, positions: Positions | None, attentions: list[Tensor] | None = None
) -> Tensor:
    """The first token's last state, as (rows, 1, width). To collect a single row's `attentions`, every token's."""
    embeddings, layers = encoder.embeddings, encoder.encoder.layer
    hidden = embeddings(inputs_embeds=embeddings.word_embeddings(ids).to(embeddings.LayerNorm.weight.dtype), mask=mask)
    hidden, lengths = hidden[mask], mask.sum(1).tolist()
    rising, falling = _position_rows(encoder, ids.shape[1], ids.device)
    for layer, (at_queries, at_keys) in zip(layers, positions or project_positions(encoder), strict=True):
        own, asking = layer.attention.self, lengths
        keys, values = own.key_proj(hidden).split(lengths), own.value_proj(hidden).split(lengths)
        if layer is layers[-1] and attentions is None:
            hidden, asking = _first_tokens(hidden, lengths), [1] * len(lengths)
        at_distances = at_queries.index_select(1, rising), at_keys.index_select(1, falling)
        contexts = []
        for text in zip(own.query_proj(hidden).split(asking), keys, values, strict=True):
            query, key, value = (_heads(own, one) for one in text)
            attention = _attention(query, key, *at_distances)[None]
            contexts.append((attention[0] @ value).transpose(0, 1).flatten(1))
            if attentions is not None:
                attentions.append(attention)
        attended = layer.attention.output(torch.cat(contexts), hidden)
        hidden = layer.output(layer.intermediate(attended), attended)
    return hidden[:, None] if attentions is None else hidden[None]


def _position_rows(encoder: Any, reach: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The position table's rows for the distances from 1 - reach to reach, and for their opposites."""
    span = encoder.encoder.layer[0].attention.self.pos_ebd_size
    buckets = encoder.encoder.get_rel_pos(torch.empty(reach + 1, 0, device=device))[0, :, 0]
    rising = torch.cat([-buckets[1:-1].flip(0), buckets])
    return (span + rising).clamp(0, 2 * span - 1), (span - rising).clamp(0, 2 * span - 1)


def _attention(queries: Tensor, keys: Tensor, at_queries: Tensor, at_keys: Tensor) -> Tensor:
    (_, length, width), middle = keys.shape, at_keys.shape[1] // 2
    near, scale = slice(middle - length, middle + length), 1 / math.sqrt(3 * width)
    scores = _by_token(keys @ at_queries[:, near].mT).mT[:, : queries.shape[1]].contiguous()
    scores += _by_token(queries @ at_keys[:, near].mT)
    # Softmax ignores what all keys share. Left in, it doubles the rounding error of bfloat16.
    centred = keys - keys.mean(1, keepdim=True)
    return torch.baddbmm(scores, queries, centred.mT, beta=scale, alpha=scale).softmax(-1)


def _by_token(by_distance: Tensor) -> Tensor:
    """Turns columns of distances into columns of tokens. Each row starts one further left, so a view does it."""
    length = by_distance.shape[-1] // 2
    return by_distance.flatten(-2)[..., length - 1 :].unfold(-1, length, 2 * length - 1)


def _first_tokens(tokens: Tensor, lengths: list[int]) -> Tensor:
    return torch.stack([text[0] for text in tokens.split(lengths)])


def _heads(attention: Any, states: Tensor) -> Tensor:
    return states.unflatten(-1, (attention.num_attention_heads, -1)).transpose(0, 1).contiguous()
