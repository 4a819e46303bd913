"""A faster pass through a DeBERTa encoder's own layers.

It gives what the transformers forward pass gives, with less work: no padding is read, and the position projections, a
third of the time of a short text, can be computed once.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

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


def project_positions(encoder: Any, layers: slice = slice(None)) -> Positions:
    """Each layer's position queries and keys, as (heads, distances, head width)."""
    distances = encoder.encoder.get_rel_embedding()
    attentions = [layer.attention.self for layer in encoder.encoder.layer[layers]]
    return [(_heads(own, own.query_proj(distances)), _heads(own, own.key_proj(distances))) for own in attentions]


def clue_width(config: Any) -> int:
    """How many values `read` adds to each token's state when it is asked for clues."""
    return int(config.hidden_size + 2 * config.num_attention_heads * (config.num_hidden_layers // 2))


def read(
    encoder: Any,
    ids: Tensor,
    mask: Tensor,
    known_positions: Positions,
    claim_mask: Tensor | None = None,
    on_attention: Callable[[Tensor], None] | None = None,
    *,
    part: slice = slice(None),
    below: Tensor | None = None,
) -> Tensor:
    """Last states, as (rows, tokens, width). `on_attention` is given each layer's attention, for a single row.

    With `claim_mask`, clues to what the reader relied on follow each state: the token's state at three quarters of the
    depth, and the attention that it gets from the first token and from the claim in the upper half.

    Only the layers in `part` run. Unless it starts at the first, `below` is what was read with the layers under it.
    """
    embeddings, layers, width = encoder.embeddings, encoder.encoder.layer, encoder.config.hidden_size
    dtype = embeddings.LayerNorm.weight.dtype
    if below is None:
        below = embeddings(inputs_embeds=embeddings.word_embeddings(ids).to(dtype), mask=mask)
    hidden, *clues = below[mask].to(dtype).tensor_split([width], dim=1)
    lengths = mask.sum(1).tolist()
    rising, falling = _position_rows(encoder, ids.shape[1], ids.device)
    askers = None if claim_mask is None else _askers(claim_mask, lengths, hidden.dtype)
    positions = known_positions + project_positions(encoder, slice(len(known_positions), part.stop))
    for depth, layer in list(enumerate(layers, 1))[part]:
        own, at = layer.attention.self, positions[depth - 1]
        at_distances = at[0].index_select(1, rising), at[1].index_select(1, falling)
        projected = (project(hidden).split(lengths) for project in (own.query_proj, own.key_proj, own.value_proj))
        contexts, received = [], []
        for row, text in enumerate(zip(*projected, strict=True)):
            query, key, value = (_heads(own, one) for one in text)
            attention = _attention(query, key, *at_distances)[None]
            contexts.append((attention[0] @ value).transpose(0, 1).flatten(1))
            if on_attention:
                on_attention(attention)
            if askers and depth > len(layers) - len(layers) // 2:
                received.append((askers[row] @ attention[0].detach()).flatten(0, 1).T.log1p())
        attended = layer.attention.output(torch.cat(contexts), hidden)
        hidden = layer.output(layer.intermediate(attended), attended)
        if received:
            clues.append(torch.cat(received))
        if askers and depth == max(1, len(layers) * 3 // 4):
            clues.append(hidden)
    return pad_sequence(list(torch.cat([hidden, *clues], dim=1).split(lengths)), batch_first=True)


def _askers(claim_mask: Tensor, lengths: list[int], dtype: torch.dtype) -> list[Tensor]:
    """For each row, (2, tokens): weights of the first token and of the claim's, scaled so that even attention is 1."""
    first = torch.arange(claim_mask.shape[1], device=claim_mask.device) == 0
    weights = torch.stack([first.expand_as(claim_mask), claim_mask], dim=1).float()
    weights /= weights.sum(-1, keepdim=True).clamp(min=1)
    return [(row[:, :length] * length).to(dtype) for row, length in zip(weights, lengths, strict=True)]


def _position_rows(encoder: Any, reach: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The position table's rows for the distances from 1 - reach to reach, and for their opposites."""
    span = encoder.encoder.layer[0].attention.self.pos_ebd_size
    buckets = encoder.encoder.get_rel_pos(torch.empty(reach + 1, 0, device=device))[0, :, 0]
    rising = torch.cat([-buckets[1:-1].flip(0), buckets])
    return (span + rising).clamp(0, 2 * span - 1), (span - rising).clamp(0, 2 * span - 1)


def _attention(queries: Tensor, keys: Tensor, at_queries: Tensor, at_keys: Tensor) -> Tensor:
    (_, length, width), middle = keys.shape, at_keys.shape[1] // 2
    near, scale = slice(middle - length, middle + length), 1 / math.sqrt(3 * width)
    scores = _by_token(keys @ at_queries[:, near].mT).mT.contiguous()
    scores += _by_token(queries @ at_keys[:, near].mT)
    # Softmax ignores what all keys share. Left in, it doubles the rounding error of bfloat16.
    centred = keys - keys.mean(1, keepdim=True)
    return torch.baddbmm(scores, queries, centred.mT, beta=scale, alpha=scale).softmax(-1)


def _by_token(by_distance: Tensor) -> Tensor:
    """Turns columns of distances into columns of tokens. Each row starts one further left, so a view does it."""
    length = by_distance.shape[-1] // 2
    return by_distance.flatten(-2)[..., length - 1 :].unfold(-1, length, 2 * length - 1)


def _heads(attention: Any, states: Tensor) -> Tensor:
    return states.unflatten(-1, (attention.num_attention_heads, -1)).transpose(0, 1).contiguous()
