"""One pass through the model that keeps its attention, and the gradient of its answer."""

from dataclasses import dataclass

import torch
from torch import Tensor

from factify.model import encoders
from factify.model.encoders import Encoded
from factify.model.modeling import FactifyModel, FactifyOutput


@dataclass(frozen=True)
class Trace:
    """For one pair. S is the number of text sequences, T their tokens, and P a picture's tokens."""

    output: FactifyOutput
    # A layer each, as (S, heads, T, T) and (pictures given, heads, P, P). Empty where an encoder has no such map.
    text_attention: list[Tensor]
    image_attention: list[Tensor]
    # How much each token raises the answer's log-odds, to first order: (S, T) and (2, P).
    text_effect: Tensor
    image_effect: Tensor | None


@torch.enable_grad()
def trace(model: FactifyModel, batch: dict[str, Tensor]) -> Trace:
    text, layers = _text(model, batch)
    images, image_attention = _images(model, batch)
    output = model.fuse(text, images, batch["image_mask"], batch["denial"], batch.get("keypoint_agreement"))
    # In `compare` the words bear on the text finding alone.
    scores = output.fused.logits[0] if model.config.fusion == "compare" else output.logits[0]
    best = scores.argmax()
    odds = scores[best] - scores[torch.arange(len(scores), device=scores.device) != best].logsumexp(0)
    leaves = [text.states, *(attention for attention, _ in layers), *([images.states] if images else [])]
    gradients = torch.autograd.grad(odds, leaves, allow_unused=True, materialize_grads=True)
    with torch.no_grad():
        effect = (text.states * gradients[0]).sum(-1)[0]
        for (attention, _), gradient in zip(layers, gradients[1:], strict=False):
            # The gradient with respect to hiding a token from this layer, the softmax included.
            weighted = attention.float() * gradient.float()
            effect += (weighted - attention * weighted.sum(-1, keepdim=True)).sum((1, 2))
        image_effect = (images.states * gradients[-1]).sum(-1)[0].cpu() if images else None
        return Trace(output, [_square(*layer) for layer in layers], image_attention, effect.cpu(), image_effect)


def _text(model: FactifyModel, batch: dict[str, Tensor]) -> tuple[Encoded, list[tuple[Tensor, Tensor | None]]]:
    layers: list[tuple[Tensor, Tensor | None]] = []
    # The weights take no gradient, so the graph has to start somewhere.
    hook = model.text_encoder.get_input_embeddings().register_forward_hook(lambda _m, _i, out: out.requires_grad_())
    try:
        names = ("input_ids", "token_type_ids", "attention_mask", "in_document")
        ids, types, mask, in_document = (batch[name][0] for name in names)
        states = model.text_states(ids, types, mask, in_document, layers)
    finally:
        hook.remove()
    return Encoded(states.float()[None], batch["attention_mask"]), layers


def _images(model: FactifyModel, batch: dict[str, Tensor]) -> tuple[Encoded | None, list[Tensor]]:
    given = batch["image_mask"]
    if not given.any():
        return None, []
    options = {} if model.image_encoder.config.model_type == "resnet" else {"output_attentions": True}
    with torch.no_grad():
        output = encoders.run_images(model.image_encoder, batch["pixel_values"][given], **options)
    images = encoders.in_place(encoders.image_tokens(output.last_hidden_state), given)
    images.states.requires_grad_()
    return images, [layer.float().cpu() for layer in (output.attentions if options else ())]


def _square(attention: Tensor, rows: Tensor | None) -> Tensor:
    """The upper layers of the fast reader have rows for the claim only; the others are zero."""
    attention = attention.detach().float().cpu()
    if rows is None:
        return attention
    square = attention.new_zeros(*attention.shape[:2], attention.shape[-1], attention.shape[-1])
    square[:, :, rows[0].cpu()] = attention
    return square
