"""Explains one of the paper's models, by the gradient of its answer."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from factify.engine import FusedEngine
from factify.explain import maps
from factify.explain.explanation import INPUTS, Explanation, Grid, PictureHeat
from factify.explain.trace import effects, trace_images, trace_text
from factify.inputs.pair import Pair
from factify.labels import LABELS
from factify.model.attention_fusion import end_to_end


def explain_fused(engine: FusedEngine, pair: Pair, layer: int | None, head: int | None) -> Explanation:
    model, processor = engine.main.model, engine.main.processor
    maps.check_choice(model, layer, head)
    # The pass that keeps gradients rounds differently, so the verdict is the one that `check` gives.
    [verdict] = engine.judge([pair])
    reading = processor.read(pair.claim, pair.document)
    batch = engine.main.on_device(processor.text_tensors([reading]) | processor.image_tensors([pair]))
    with engine.turn, torch.enable_grad():
        text, text_layers = trace_text(model, batch)
        images, image_layers = trace_images(model, batch)
        if images:
            images.states.requires_grad_()
        output = model.fuse(text, images, batch["image_mask"], None)
        on_tokens, on_patches = effects(output.logits[0], LABELS.index(verdict.label), text, text_layers, images)
    members, claim_count, given = maps.membership(reading), len(reading.claim_words), batch["image_mask"][0].tolist()
    heat = torch.einsum("st,stw->w", on_tokens, members).clamp(min=0)
    picture_heat = torch.zeros(2, 1) if on_patches is None else on_patches.clamp(min=0)
    between = None
    if text_layers:
        by_layer = [maps.pick_head(attention, head) for attention in text_layers]
        between = maps.between_words(maps.pick_layer(by_layer, layer), members)
    fusion = None if output.fused.attention is None else maps.pick_head(output.fused.attention, head)[0]
    linking = between if model.config.joint_text else _linked_by_fusion(fusion, members)
    claim_picture, document_picture = (
        PictureHeat(maps.picture_grid(picture_heat[side]), maps.picture_attention(image_layers, place, layer, head))
        if given[side]
        else None
        for side, place in ((0, 0), (1, int(given[0])))
    )
    totals = torch.stack([heat[:claim_count].sum(), heat[claim_count:].sum(), *picture_heat.sum(-1)])
    return Explanation(
        verdict,
        *maps.word_heat(pair, reading, heat, between),
        links=None if linking is None else maps.rounded(maps.shares(linking[:claim_count, claim_count:])),
        claim_picture=claim_picture,
        document_picture=document_picture,
        region=None,
        reliance=dict(zip(INPUTS, maps.shares(totals).tolist(), strict=True)),
        fusion_map=None if fusion is None else _fusion_map(fusion, members, claim_count, given, picture_heat.shape[1]),
        layers=len(text_layers),
        heads=text_layers[0].shape[1] if text_layers else 0,
        fused=True,
        picture_layers=len(image_layers),
        picture_heads=image_layers[0].shape[1] if image_layers else 0,
    )


def _linked_by_fusion(fusion: Tensor | None, members: Tensor) -> Tensor | None:
    """Texts that are encoded apart meet only in the fusion's attention."""
    if fusion is None:
        return None
    flat = end_to_end(members.permute(2, 0, 1)).T
    return flat.T @ fusion[: len(flat), : len(flat)] @ flat


def _fusion_map(fusion: Tensor, members: Tensor, claim_count: int, given: list[bool], patches: int) -> Grid:
    text = end_to_end(torch.stack([members[..., :claim_count].sum(-1), members[..., claim_count:].sum(-1)]))
    owners = pad(text, (0, len(fusion) - text.shape[1], 0, 2))
    if any(given):
        owners[2:, text.shape[1] :] = end_to_end(torch.tensor(given).diag()[..., None].expand(-1, -1, patches).float())
    return maps.rounded(maps.shares(owners @ fusion @ owners.T))
