"""Explains `compare`: the words that its reader points at, and what its two pictures share."""

import math

import torch
from torch import Tensor

from factify.engine.comparing import ComparingEngine, Finding
from factify.engine.reasons import IN_THE_RUN, WordMarks, sentence_shares
from factify.explain import maps
from factify.explain.explanation import INPUTS, Explanation, MatchedRegion, PictureHeat
from factify.explain.trace import effects, trace_images, trace_text
from factify.inputs.cleaning import STOP_WORDS, Word
from factify.inputs.pair import Pair
from factify.labels import STANCES, pictures_match, stance_of
from factify.pictures.differences import changed_boxes
from factify.pictures.keypoints import Agreement, outline
from factify.reading.passages import keypoint_agreement
from factify.reading.tokens import Reading
from factify.verdict import Verdict

FEWEST_POINTS = 5
# The heat that a deciding sentence's other words get, beside its key words' 1; and the share that a stop word keeps.
SENTENCE_GLOW, STOP_WORD_SHARE = 0.15, 0.3
# A link may lead outside the deciding sentences, but needs much more attention to.
ELSEWHERE = 0.05
# The most heat that a word gets for answering one of the claim's, and how much a word that is not at fault asks.
ECHO, UNDISPUTED_STAKE = 0.3, 0.2


def explain_comparing(engine: ComparingEngine, pair: Pair, layer: int | None, head: int | None) -> Explanation:
    maps.check_choice(engine.main.model, layer, head)
    found = keypoint_agreement(pair)
    pictures = engine.processor.picture_tensors([pair], [found])
    [(verdict, finding)] = engine.settle([pair], pictures, lambda attention: maps.pick_head(attention, head))
    reading, layers, stance = finding.reading, finding.attention, stance_of(verdict.label)
    with engine.turn:
        _, image_layers = trace_images(engine.main.model, engine.main.on_device(pictures))
    members, claim_count = maps.membership(reading), len(reading.claim_words)
    between = maps.between_words(maps.pick_layer(layers, layer), members) if layers else None
    links = None if between is None else between[:claim_count, claim_count:]
    if finding.marks is None:
        with engine.turn:
            heat = torch.einsum("st,stw->w", _token_effects(finding, stance), members).clamp(min=0)
    else:
        heat, aligned = _marked_heat(reading, finding.marks, stance, _paired(reading, layers, members))
        links = aligned if layer is None and head is None else links
    grids = [maps.picture_attention(image_layers, side, layer, head) for side in (0, 1)]
    claim_picture, document_picture = (PictureHeat(grid, grid) if grid else None for grid in grids)
    same = found if verdict.same_picture else None
    config = finding.reader.model.text_encoder.config
    return Explanation(
        verdict,
        *maps.word_heat(pair, reading, heat, between),
        links=None if links is None else maps.rounded(maps.shares(links)),
        claim_picture=claim_picture,
        document_picture=document_picture,
        region=_region(same) if same else None,
        reliance=_reliance(verdict, torch.stack([heat[:claim_count].sum(), heat[claim_count:].sum()])),
        fusion_map=None,
        layers=len(layers),
        heads=config.num_attention_heads if layers else 0,
        changes=changed_boxes(*pair.images, same) if same else [],  # type: ignore[arg-type]
        picture_layers=len(image_layers),
        picture_heads=image_layers[0].shape[1] if image_layers else 0,
    )


@torch.enable_grad()
def _token_effects(finding: Finding, stance: str) -> Tensor:
    """A reader with no marks reads the pair again, for a gradient."""
    reader = finding.reader
    text, layers = trace_text(reader.model, reader.on_device(reader.processor.text_tensors([finding.reading])))
    return effects(reader.model.fusion.judge_text(text)[0][0], STANCES.index(stance), text, layers)[0]


def _deciding_heat(reading: Reading, marks: WordMarks) -> Tensor:
    """A word is hot if its sentence decided, and hottest if it is among the words that did."""
    of_sentence = sentence_shares(reading, marks)[reading.sentence_numbers()]
    return of_sentence * (SENTENCE_GLOW + marks.key_words) * _content(reading.document_words)


def _paired(reading: Reading, layers: list[Tensor], members: Tensor) -> Tensor:
    """(claim words, document words): the middle layers' attention, which pairs like words."""
    count = len(reading.claim_words)
    if not layers:
        return torch.ones(count, len(reading.document_words))
    middle = maps.pick_layer(layers[len(layers) // 4 : max(1, len(layers) * 3 // 4)], None)
    between = maps.between_words(middle, members)
    # Words that draw everyone's attention, such as the ends of sentences, do not return it.
    return (between[:count, count:] * between[count:, :count].T).clamp(min=1e-12)


def _marked_heat(reading: Reading, marks: WordMarks, stance: str, paired: Tensor) -> tuple[Tensor, Tensor]:
    """Each word's heat, and the links from the claim's words to what decided.

    In the claim, the words at fault are hot or, if it is supported, those that the document's hot words answer.
    """
    in_claim, in_document = _content(reading.claim_words), _content(reading.document_words)
    deciding = _deciding_heat(reading, marks)
    links = paired * (maps.relative(deciding) + ELSEWHERE * in_document)
    if stance == "support":
        claim, at_stake = maps.shares(links) @ deciding * in_claim, in_claim
    else:
        claim, at_stake = marks.at_fault, in_claim * (marks.at_fault + UNDISPUTED_STAKE)
    # A source often says a thing twice, and the verdict rests on the second time too.
    echoes = maps.relative(at_stake @ maps.shares(paired * in_document))
    document = deciding + ECHO * echoes * max(deciding.tolist(), default=0)
    return torch.cat([claim * (maps.relative(claim) >= IN_THE_RUN), document]), links


def _content(words: list[Word]) -> Tensor:
    return torch.tensor([STOP_WORD_SHARE if word.text.lower().strip(".,;:") in STOP_WORDS else 1.0 for word in words])


def _region(found: Agreement) -> MatchedRegion | None:
    if len(found.claim_points) < FEWEST_POINTS:
        return None
    points = (found.claim_points, found.document_points)
    claim, document, claim_outline, document_outline = (
        [(round(x, 4), round(y, 4)) for x, y in one.tolist()] for one in (*points, *map(outline, points))
    )
    return MatchedRegion(claim, document, claim_outline, document_outline, found.mirrored)


def _reliance(verdict: Verdict, text_heat: Tensor) -> dict[str, float]:
    """The label is a product of two findings, and each counts by how far it is from a guess."""
    text = maps.shares(text_heat) * max(1e-6, math.log(verdict.text[stance_of(verdict.label)] * len(STANCES)))
    pictures = torch.zeros(2)
    if verdict.image_match is not None and pictures_match(verdict.label) is not None:
        pictures += math.log(2 * max(verdict.image_match, 1 - verdict.image_match)) / 2
    return dict(zip(INPUTS, maps.shares(torch.cat([text, pictures])).tolist(), strict=True))
