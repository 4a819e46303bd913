"""Passes through the encoders that keep their attention, and the gradient of an answer."""

import torch
from torch import Tensor

from factify.model import encoders
from factify.model.encoders import Encoded
from factify.model.modeling import FactifyModel

TEXT_INPUTS = ("input_ids", "token_type_ids", "attention_mask")


def trace_text(model: FactifyModel, batch: dict[str, Tensor]) -> tuple[Encoded, list[Tensor]]:
    """One pair's states, and each layer's attention as (sequences, heads, tokens, tokens), ready for gradients."""
    layers: list[Tensor] = []
    # The weights take no gradient, so the graph has to start somewhere.
    hook = model.text_encoder.get_input_embeddings().register_forward_hook(lambda _m, _i, out: out.requires_grad_())
    try:
        return model.encode_text(*(batch[name] for name in TEXT_INPUTS), on_attention=layers.append), layers
    finally:
        hook.remove()


@torch.no_grad()
def trace_images(model: FactifyModel, batch: dict[str, Tensor]) -> tuple[Encoded | None, list[Tensor]]:
    """The pictures' states, and each layer's attention as (pictures given, heads, tokens, tokens). ResNet has none."""
    given = batch["image_mask"]
    if not given.any():
        return None, []
    options = {} if model.image_encoder.config.model_type == "resnet" else {"output_attentions": True}
    output = encoders.run_images(model.image_encoder, batch["pixel_values"][given], **options)
    images = encoders.in_place(encoders.image_tokens(output.last_hidden_state), given)
    return images, list(output.attentions) if options else []


def effects(
    scores: Tensor, answer: int, text: Encoded, layers: list[Tensor], images: Encoded | None = None
) -> tuple[Tensor, Tensor | None]:
    """How much each token raises the answer's log-odds, to first order: (sequences, tokens) and (2, patches)."""
    odds = scores[answer] - scores[torch.arange(len(scores), device=scores.device) != answer].logsumexp(0)
    leaves = [text.states, *layers, *([images.states] if images else [])]
    gradients = torch.autograd.grad(odds, leaves, allow_unused=True, materialize_grads=True)
    with torch.no_grad():
        effect = (text.states * gradients[0]).sum(-1)[0]
        for attention, gradient in zip(layers, gradients[1:], strict=False):
            # The gradient with respect to hiding a token from this layer, the softmax included.
            weighted = attention.float() * gradient.float()
            effect += (weighted - attention * weighted.sum(-1, keepdim=True)).sum((1, 2))
        return effect.cpu(), (images.states * gradients[-1]).sum(-1)[0].cpu() if images else None
