"""A faster pass through a DeBERTa encoder's own layers.

It differs from the transformers forward pass in two ways. The position projections, which take a third of the time
of a short text, are computed once. And in the upper layers the document is read but no longer rewritten: the claim's
tokens still attend to every document token, at a third of the cost.
"""

import math
from typing import Any

import torch
from torch import Tensor

Positions = list[tuple[Tensor, Tensor]]
Attentions = list[tuple[Tensor, Tensor | None]]


def suits(encoder: Any) -> bool:
    config = encoder.config
    return bool(
        config.model_type == "deberta-v2"
        and config.relative_attention
        and getattr(config, "share_att_key", False)
        and set(config.pos_att_type or ()) == {"c2p", "p2c"}
        and encoder.encoder.conv is None
    )


def project_positions(encoder: Any, used: slice = slice(None)) -> Positions:
    """Each layer's position queries and keys, as (heads, distances, head width)."""
    distances = encoder.encoder.get_rel_embedding()[used]
    attentions = [layer.attention.self for layer in encoder.encoder.layer]
    return [(_heads(own, own.query_proj(distances)), _heads(own, own.key_proj(distances))) for own in attentions]


def read(
    encoder: Any,
    ids: Tensor,
    mask: Tensor,
    in_document: Tensor,
    claim_only_from: int,
    positions: Positions | None,
    attentions: Attentions | None = None,
) -> Tensor:
    """The last states. `attentions` collects each layer's attention, with the token numbers of its rows."""
    hidden = encoder.embeddings(input_ids=ids, mask=mask)
    span = encoder.encoder.layer[0].attention.self.pos_ebd_size
    distance = (encoder.encoder.get_rel_pos(hidden)[0] + span).clamp(0, 2 * span - 1)
    used = slice(int(distance.min()), int(distance.max()) + 1)
    distance = distance - used.start
    if positions is None:
        positions = project_positions(encoder, used)
    else:
        positions = [(queries[:, used], keys[:, used]) for queries, keys in positions]

    rows = torch.arange(ids.shape[1], device=ids.device).expand_as(ids)
    updated = hidden
    for number, layer in enumerate(encoder.encoder.layer):
        if number == claim_only_from:
            in_claim = mask & ~in_document
            rows = (~in_claim).byte().argsort(dim=1, stable=True)[:, : int(in_claim.sum(1).max())]
            index = rows[..., None].expand(-1, -1, hidden.shape[-1])
            updated = hidden.gather(1, index)
        updated, attention = _layer(layer, updated, hidden, mask, distance[rows], *positions[number])
        if number < claim_only_from:
            hidden = updated
        else:
            # A short claim's rows are filled up with document tokens, which must stay as they were.
            hidden = torch.where(in_claim[..., None], hidden.scatter(1, index, updated.to(hidden.dtype)), hidden)
        if attentions is not None:
            attentions.append((attention, rows))
    return hidden


def _layer(
    layer: Any, rows: Tensor, hidden: Tensor, mask: Tensor, distance: Tensor, at_queries: Tensor, at_keys: Tensor
) -> tuple[Tensor, Tensor]:
    own = layer.attention.self
    queries, keys = _heads(own, own.query_proj(rows)), _heads(own, own.key_proj(hidden))
    distance = distance[:, None].expand(-1, own.num_attention_heads, -1, -1)
    scores = queries @ keys.mT
    scores += (queries @ at_keys.mT).gather(-1, distance)
    scores += (keys @ at_queries.mT).gather(-1, distance.mT).mT
    scores /= math.sqrt(3 * own.attention_head_size)
    attention = scores.masked_fill_(~mask[:, None, None], -math.inf).softmax(-1)
    context = (attention @ _heads(own, own.value_proj(hidden))).transpose(-2, -3).flatten(-2)
    attended = layer.attention.output(context, rows)
    return layer.output(layer.intermediate(attended), attended), attention


def _heads(attention: Any, states: Tensor) -> Tensor:
    return states.reshape(*states.shape[:-1], attention.num_attention_heads, -1).transpose(-2, -3)
