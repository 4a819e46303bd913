"""One pass through the model that keeps its attention, and the gradient of its answer."""

from dataclasses import dataclass

import torch
from torch import Tensor

from factify.labels import LABELS, STANCES, stance_of
from factify.model import encoders
from factify.model.encoders import Encoded
from factify.model.modeling import FactifyModel, FactifyOutput
from factify.verdict import Verdict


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
def trace(model: FactifyModel, batch: dict[str, Tensor], verdict: Verdict) -> Trace:
    text, layers = _text(model, batch)
    images, image_attention = _images(model, batch)
    output = model.fuse(text, images, batch["image_mask"], batch.get("keypoint_agreement"), batch.get("tone"))
    if model.config.fusion == "compare":
        # The words bear on the text finding alone.
        scores, best = output.fused.logits[0], STANCES.index(stance_of(verdict.label))
    else:
        scores, best = output.logits[0], LABELS.index(verdict.label)
    odds = scores[best] - scores[torch.arange(len(scores), device=scores.device) != best].logsumexp(0)
    leaves = [text.states, *layers, *([images.states] if images else [])]
    gradients = torch.autograd.grad(odds, leaves, allow_unused=True, materialize_grads=True)
    with torch.no_grad():
        effect = (text.states * gradients[0]).sum(-1)[0]
        for attention, gradient in zip(layers, gradients[1:], strict=False):
            # The gradient with respect to hiding a token from this layer, the softmax included.
            weighted = attention.float() * gradient.float()
            effect += (weighted - attention * weighted.sum(-1, keepdim=True)).sum((1, 2))
        image_effect = (images.states * gradients[-1]).sum(-1)[0].cpu() if images else None
        text_attention = [layer.detach().float().cpu() for layer in layers]
        return Trace(output, text_attention, image_attention, effect.cpu(), image_effect)


def _text(model: FactifyModel, batch: dict[str, Tensor]) -> tuple[Encoded, list[Tensor]]:
    layers: list[Tensor] = []
    # The weights take no gradient, so the graph has to start somewhere.
    hook = model.text_encoder.get_input_embeddings().register_forward_hook(lambda _m, _i, out: out.requires_grad_())
    try:
        ids, types, mask = (batch[name][0] for name in ("input_ids", "token_type_ids", "attention_mask"))
        states = model.text_states(ids, types, mask, layers)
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
