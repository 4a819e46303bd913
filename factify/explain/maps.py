"""Turns values on tokens into values on words and pictures."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from factify.errors import InputError
from factify.explain.explanation import Grid, WordHeat
from factify.inputs.pair import Pair
from factify.model.modeling import FactifyModel
from factify.reading.tokens import CLAIM, DOCUMENT, Reading


def check_choice(model: FactifyModel, layer: int | None, head: int | None) -> None:
    config = model.text_encoder.config
    for name, value, most in (("layer", layer, config.num_hidden_layers), ("head", head, config.num_attention_heads)):
        if value is not None and not 1 <= value <= most:
            raise InputError(f"The {name} is {value}; choose one from 1 to {most}.")


def membership(reading: Reading) -> Tensor:
    """(sequences, tokens, words): 1 where a token is part of a word. The claim's words come first."""
    first = {CLAIM: 0, DOCUMENT: len(reading.claim_words)}
    count = len(reading.claim_words) + len(reading.document_words)
    numbers = torch.full((len(reading.sequences), max(len(tokens.ids) for tokens in reading.sequences)), count)
    for row, tokens in enumerate(reading.sequences):
        for place, (side, word) in enumerate(zip(tokens.sides, tokens.words, strict=True)):
            if side in first:
                numbers[row, place] = first[side] + word
    return one_hot(numbers, count + 1)[..., :count].float()


def pick_head(attention: Tensor, head: int | None) -> Tensor:
    """One head of (sequences, heads, tokens, tokens), or their mean. An encoder that lacks it gives its last."""
    attention = attention.detach()
    chosen = attention.mean(1) if head is None else attention[:, min(head, attention.shape[1]) - 1]
    return chosen.float().cpu()


def pick_layer(layers: Sequence[Tensor], layer: int | None) -> Tensor:
    return torch.stack(list(layers)).mean(0) if layer is None else layers[min(layer, len(layers)) - 1]


def between_words(attention: Tensor, members: Tensor) -> Tensor:
    return (members.mT @ attention @ members).sum(0)


def word_heat(
    pair: Pair, reading: Reading, heat: Tensor, attention: Tensor | None
) -> tuple[list[WordHeat], list[WordHeat]]:
    """The claim's words and the document's, from each word's heat and the attention between words."""
    typed = [(word, pair.claim) for word in reading.claim_words]
    typed += [(word, pair.document) for word in reading.document_words]
    received = [None] * len(typed) if attention is None else rounded(relative(attention.sum(0)))
    words = [
        WordHeat(word.start, word.end, text[word.start : word.end], hot, attended)
        for (word, text), hot, attended in zip(typed, rounded(relative(heat)), received, strict=True)
    ]
    return words[: len(reading.claim_words)], words[len(reading.claim_words) :]


def picture_grid(tokens: Tensor) -> Grid:
    size = math.isqrt(len(tokens) - 1)
    return rounded(relative(tokens[-size * size :]).view(size, size))


def picture_attention(layers: list[Tensor], picture: int, layer: int | None, head: int | None) -> Grid | None:
    """What the summary token attends to, in the last layer unless another is chosen."""
    if not layers:
        return None
    return picture_grid(pick_head(pick_layer(layers, layer or len(layers)), head)[picture, 0])


def relative(values: Tensor) -> Tensor:
    return values / values.max().clamp(min=1e-12) if values.numel() else values


def shares(values: Tensor) -> Tensor:
    return values / values.sum(-1, keepdim=True).clamp(min=1e-30)


def rounded(values: Tensor) -> list:
    return values.double().round(decimals=4).tolist()
