"""A faster pass through a DeBERTa encoder's own layers.

It gives what the transformers forward pass gives. The position projections, which take a third of the time of a short
text, can be computed once.
"""

import math
from typing import Any

from torch import Tensor

Positions = list[tuple[Tensor, Tensor]]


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
    encoder: Any, ids: Tensor, mask: Tensor, positions: Positions | None, attentions: list[Tensor] | None = None
) -> Tensor:
    """The last states. `attentions` collects each layer's attention."""
    hidden = encoder.embeddings(input_ids=ids, mask=mask)
    span = encoder.encoder.layer[0].attention.self.pos_ebd_size
    distance = (encoder.encoder.get_rel_pos(hidden)[0] + span).clamp(0, 2 * span - 1)
    used = slice(int(distance.min()), int(distance.max()) + 1)
    if positions is None:
        positions = project_positions(encoder, used)
    else:
        positions = [(queries[:, used], keys[:, used]) for queries, keys in positions]
    for layer, (at_queries, at_keys) in zip(encoder.encoder.layer, positions, strict=True):
        hidden, attention = _layer(layer, hidden, mask, distance - used.start, at_queries, at_keys)
        if attentions is not None:
            attentions.append(attention)
    return hidden


def _layer(
    layer: Any, hidden: Tensor, mask: Tensor, distance: Tensor, at_queries: Tensor, at_keys: Tensor
) -> tuple[Tensor, Tensor]:
    own = layer.attention.self
    queries, keys = _heads(own, own.query_proj(hidden)), _heads(own, own.key_proj(hidden))
    distance = distance.expand(len(hidden), own.num_attention_heads, -1, -1)
    scores = queries @ keys.mT
    scores += (queries @ at_keys.mT).gather(-1, distance)
    scores += (keys @ at_queries.mT).gather(-1, distance.mT).mT
    scores /= math.sqrt(3 * own.attention_head_size)
    attention = scores.masked_fill_(~mask[:, None, None], -math.inf).softmax(-1)
    context = (attention @ _heads(own, own.value_proj(hidden))).transpose(-2, -3).flatten(-2)
    attended = layer.attention.output(context, hidden)
    return layer.output(layer.intermediate(attended), attended), attention


def _heads(attention: Any, states: Tensor) -> Tensor:
    return states.reshape(*states.shape[:-1], attention.num_attention_heads, -1).transpose(-2, -3)
