"""A faster pass through a DeBERTa encoder's own layers, for a head that reads only the first token.

It gives what the transformers forward pass gives, with less work: padding takes no part in the linear maps, the last layer
updates the first token alone, and the position projections, a third of the time of a short text, can be computed once.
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


def project_positions(encoder: Any, used: slice = slice(None)) -> Positions:
    """Each layer's position queries and keys, as (heads, distances, head width)."""
    distances = encoder.encoder.get_rel_embedding()[used]
    attentions = [layer.attention.self for layer in encoder.encoder.layer]
    return [(_heads(own, own.query_proj(distances)), _heads(own, own.key_proj(distances))) for own in attentions]


def read(
    encoder: Any, ids: Tensor, mask: Tensor, positions: Positions | None, attentions: list[Tensor] | None = None
) -> Tensor:
    """The first token's last state, as (rows, 1, width). With `attentions` to collect each layer's, every token's."""
    embeddings, layers = encoder.embeddings, encoder.encoder.layer
    hidden = embeddings(inputs_embeds=embeddings.word_embeddings(ids).to(embeddings.LayerNorm.weight.dtype), mask=mask)
    span = layers[0].attention.self.pos_ebd_size
    distance = (encoder.encoder.get_rel_pos(hidden)[0] + span).clamp(0, 2 * span - 1)
    used = slice(int(distance.min()), int(distance.max()) + 1)
    if positions is None:
        positions = project_positions(encoder, used)
    else:
        positions = [(queries[:, used], keys[:, used]) for queries, keys in positions]
    hidden, distance = hidden[mask], distance - used.start
    for layer, at_distances in zip(layers, positions, strict=True):
        updated = 1 if layer is layers[-1] and attentions is None else ids.shape[1]
        hidden, attention = _layer(layer, hidden, mask, distance[:updated], *at_distances)
        if attentions is not None:
            attentions.append(attention)
    return _padded(hidden, mask[:, :updated])


def _layer(
    layer: Any, hidden: Tensor, mask: Tensor, distance: Tensor, at_queries: Tensor, at_keys: Tensor
) -> tuple[Tensor, Tensor]:
    """`hidden` holds the real tokens end to end. Of each text, as many are updated as `distance` has rows."""
    own, asking = layer.attention.self, mask[:, : len(distance)]
    keys, values = (_heads(own, _padded(project(hidden), mask)) for project in (own.key_proj, own.value_proj))
    if asking.shape != mask.shape:
        hidden = _padded(hidden, mask)[:, : len(distance)][asking]
    queries = _heads(own, _padded(own.query_proj(hidden), asking))
    distance = distance.expand(len(mask), own.num_attention_heads, -1, -1)
    scores = queries @ keys.mT
    scores += (queries @ at_keys.mT).gather(-1, distance)
    scores += (at_queries @ keys.mT).gather(-2, distance)
    scores /= math.sqrt(3 * own.attention_head_size)
    attention = scores.masked_fill_(~mask[:, None, None], -math.inf).softmax(-1)
    context = (attention @ values).transpose(1, 2).flatten(2)
    attended = layer.attention.output(context[asking], hidden)
    return layer.output(layer.intermediate(attended), attended), attention


def _padded(tokens: Tensor, mask: Tensor) -> Tensor:
    if len(tokens) == mask.numel():
        return tokens.unflatten(0, mask.shape)
    return tokens.new_zeros(*mask.shape, tokens.shape[-1]).index_put_((mask,), tokens)


def _heads(attention: Any, states: Tensor) -> Tensor:
    return states.unflatten(-1, (attention.num_attention_heads, -1)).transpose(-2, -3)
