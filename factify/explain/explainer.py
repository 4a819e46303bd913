"""Turns a trace of the model into heat on words and pictures."""

import math

import torch
from torch import Tensor
from torch.nn.functional import one_hot, pad

from factify.engine import Engine
from factify.errors import InputError
from factify.explain.explanation import INPUTS, Explanation, Grid, MatchedRegion, PictureHeat, WordHeat
from factify.explain.trace import Trace, trace
from factify.inputs.pair import Pair
from factify.labels import STANCES, pictures_match, stance_of
from factify.model.attention_fusion import end_to_end
from factify.pictures.keypoints import agreement, outline
from factify.processor import CLAIM, DOCUMENT, Reading
from factify.verdict import Verdict


def explain(engine: Engine, pair: Pair, layer: int | None = None, head: int | None = None) -> Explanation:
    config = engine.model.text_encoder.config
    for name, value, most in (("layer", layer, config.num_hidden_layers), ("head", head, config.num_attention_heads)):
        if value is not None and not 1 <= value <= most:
            raise InputError(f"The {name} is {value}; choose one from 1 to {most}.")
    pictures = engine.processor.image_tensors([pair])
    # The pass that keeps gradients rounds differently, so the verdict is the one that `check` gives.
    [(verdict, reading)] = engine.settle([pair], pictures)
    with engine.turn:
        traced = trace(engine.model, engine.tensors([reading], pictures), verdict)
    given = pictures["image_mask"][0].tolist()
    membership = _membership(reading, traced.text_effect.shape[-1])
    claim_count = len(reading.claim_words)
    effect = torch.einsum("st,stw->w", traced.text_effect, membership).clamp(min=0)
    between = _between_words(traced, membership, layer, head)
    words = _word_heat(pair, reading, effect, None if between is None else between.sum(0))
    fusion = traced.output.fused.attention
    if fusion is not None and not engine.model.config.joint_text:
        flat = end_to_end(membership.permute(2, 0, 1)).T
        between = flat.T @ _pick([fusion.detach().cpu()], None, head)[0, : len(flat), : len(flat)] @ flat
    linked = between is not None and engine.model.config.fusion != "conv1d"
    compares = engine.model.config.fusion == "compare"
    claim_picture, document_picture = (_picture(traced, given, side, compares, layer, head) for side in (0, 1))
    return Explanation(
        verdict=verdict,
        claim_words=words[:claim_count],
        document_words=words[claim_count:],
        links=_rounded(_shares(between[:claim_count, claim_count:])) if linked and between is not None else None,
        claim_picture=claim_picture,
        document_picture=document_picture,
        region=_region(pair) if compares and verdict.same_picture else None,
        reliance=_reliance(verdict, effect[:claim_count].sum(), effect[claim_count:].sum(), traced, compares),
        fusion_map=None if fusion is None else _fusion_map(traced, membership, claim_count, given, head),
        layers=config.num_hidden_layers if traced.text_attention else 0,
        heads=config.num_attention_heads if traced.text_attention else 0,
    )


def _membership(reading: Reading, length: int) -> Tensor:
    """(sequences, tokens, words): 1 where a token is part of a word. The claim's words come first."""
    first = {CLAIM: 0, DOCUMENT: len(reading.claim_words)}
    count = len(reading.claim_words) + len(reading.document_words)
    numbers = torch.full((len(reading.sequences), length), count)
    for row, tokens in enumerate(reading.sequences):
        places = [
            first[side] + word if side in first else count
            for side, word in zip(tokens.sides, tokens.words, strict=True)
        ]
        numbers[row, : len(places)] = torch.tensor(places)
    return one_hot(numbers, count + 1)[..., :count].float()


def _pick(layers: list[Tensor], layer: int | None, head: int | None) -> Tensor:
    """One layer and head, or the mean of all. A smaller encoder gives its last in place of one that it lacks."""
    chosen = torch.stack(layers).mean(0) if layer is None else layers[min(layer, len(layers)) - 1]
    return chosen.mean(1) if head is None else chosen[:, min(head, chosen.shape[1]) - 1]


def _between_words(traced: Trace, membership: Tensor, layer: int | None, head: int | None) -> Tensor | None:
    if not traced.text_attention:
        return None
    return (membership.mT @ _pick(traced.text_attention, layer, head) @ membership).sum(0)


def _word_heat(pair: Pair, reading: Reading, effect: Tensor, received: Tensor | None) -> list[WordHeat]:
    typed = [(word, pair.claim) for word in reading.claim_words] + [
        (word, pair.document) for word in reading.document_words
    ]
    attention = [None] * len(typed) if received is None else _rounded(_relative(received))
    return [
        WordHeat(word.start, word.end, text[word.start : word.end], heat, attended)
        for (word, text), heat, attended in zip(typed, _rounded(_relative(effect)), attention, strict=True)
    ]


def _picture(
    traced: Trace, given: list[bool], side: int, compares: bool, layer: int | None, head: int | None
) -> PictureHeat | None:
    def grid(tokens: Tensor) -> Grid:
        size = math.isqrt(len(tokens) - 1)
        return _rounded(_relative(tokens[-size * size :]).view(size, size))

    if not given[side] or traced.image_effect is None:
        return None
    attention = None
    if traced.image_attention:
        summary_row = _pick(traced.image_attention, layer or len(traced.image_attention), head)[sum(given[:side]), 0]
        attention = grid(summary_row)
    if compares:
        # The text finding sends no gradient to a picture.
        return PictureHeat(attention, attention) if attention else None
    return PictureHeat(grid(traced.image_effect[side].clamp(min=0)), attention)


def _region(pair: Pair) -> MatchedRegion | None:
    assert pair.claim_image and pair.document_image
    found = agreement(pair.claim_image, pair.document_image)
    if len(found.claim_points) < 5:
        return None
    points = (found.claim_points, found.document_points)
    claim, document, claim_outline, document_outline = (
        [(round(x, 4), round(y, 4)) for x, y in one.tolist()] for one in (*points, *map(outline, points))
    )
    return MatchedRegion(claim, document, claim_outline, document_outline, found.mirrored)


def _reliance(verdict: Verdict, claim: Tensor, document: Tensor, traced: Trace, compares: bool) -> dict[str, float]:
    text, pictures = torch.stack([claim, document]), torch.zeros(2)
    if compares:
        # The label is a product of two findings, and each counts by how far it is from a guess.
        text = _shares(text) * max(1e-6, math.log(verdict.text[stance_of(verdict.label)] * len(STANCES)))
        if verdict.image_match is not None and pictures_match(verdict.label) is not None:
            pictures += math.log(2 * max(verdict.image_match, 1 - verdict.image_match)) / 2
    elif traced.image_effect is not None:
        pictures = traced.image_effect.clamp(min=0).sum(-1)
    return dict(zip(INPUTS, _shares(torch.cat([text, pictures])).tolist(), strict=True))


def _fusion_map(traced: Trace, membership: Tensor, claim_count: int, given: list[bool], head: int | None) -> Grid:
    assert traced.output.fused.attention is not None
    attention = _pick([traced.output.fused.attention.detach().cpu()], None, head)[0]
    text = end_to_end(torch.stack([membership[..., :claim_count].sum(-1), membership[..., claim_count:].sum(-1)]))
    owners = pad(text, (0, len(attention) - text.shape[1], 0, 2))
    if traced.image_effect is not None:
        pictures = torch.tensor(given).diag()[..., None].expand(-1, -1, traced.image_effect.shape[1])
        owners[2:, text.shape[1] :] = end_to_end(pictures.float())
    return _rounded(_shares(owners @ attention @ owners.T))


def _relative(values: Tensor) -> Tensor:
    return values / values.max().clamp(min=1e-12) if values.numel() else values


def _shares(values: Tensor) -> Tensor:
    return values / values.sum(-1, keepdim=True).clamp(min=1e-12)


def _rounded(values: Tensor) -> list:
    return values.double().round(decimals=4).tolist()
