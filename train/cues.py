"""Learns the words with which a text passes judgement, from labels on whole documents.

No sentence is marked. A small model must predict "support" or "refute" from the one sentence that it attends to, and
the weights of its attention are the cues that the passage ranker uses.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, embedding_bag

from factify.inputs.cleaning import STOP_WORDS
from factify.inputs.sentences import split_sentences
from factify.labels import stance_of
from factify.model.denial import DENIAL_PHRASES, DENIALS, NEGATIONS
from factify.model.ranker import cue_features, cue_scale
from train.data import Example

# A cue must turn up in this many stories, or it is a story's name and not a way of speaking.
FEWEST_STORIES = 25
MOST_DOCUMENTS = 6000
MOST_SENTENCES = 120
STEPS = 80
SPARSITY = 1e-4
SHRINKAGE = 2.5e-4
WEAKEST_CUE = 0.05
# A hundred debunks teach one publisher's wording, so the ordinary words of denial start with a weight of their own.
DENIAL_WORDS = {
    **dict.fromkeys(sorted(DENIALS), 2.2),
    **dict.fromkeys(sorted(DENIAL_PHRASES), 1.8),
    **dict.fromkeys([*sorted(NEGATIONS), "but", "however", "actually", "update", "correction", "wrong"], 0.6),
}


def learn_cues(examples: Sequence[Example]) -> dict[str, float]:
    judged = [example for example in examples if stance_of(example.label) != "insufficient"][:MOST_DOCUMENTS]
    documents = [
        [
            cue_features(example.document[start:end])
            for start, end in split_sentences(example.document)[-MOST_SENTENCES:]
        ]
        for example in judged
    ]
    stories = defaultdict(set)
    for example, sentences in zip(judged, documents, strict=True):
        for feature in set().union(*sentences):
            stories[feature].add(example.group or example.claim)
    vocabulary = sorted(feature for feature, seen_in in stories.items() if len(seen_in) >= FEWEST_STORIES)
    if not vocabulary:
        return with_denials({})
    refuted = torch.tensor([float(stance_of(example.label) == "refute") for example in judged])
    weights = _fit(documents, {feature: index for index, feature in enumerate(vocabulary)}, refuted)
    return with_denials(dict(zip(vocabulary, weights, strict=True)))


def with_denials(learned: dict[str, float]) -> dict[str, float]:
    kept = {
        cue: round(weight, 2) for cue, weight in learned.items() if abs(weight) > WEAKEST_CUE and cue not in STOP_WORDS
    }
    return kept | {cue: max(weight, kept.get(cue, 0)) for cue, weight in DENIAL_WORDS.items()}


def _fit(documents: list[list[set[str]]], numbers: dict[str, int], refuted: torch.Tensor) -> list[float]:
    sentences = [sentence for document in documents for sentence in document]
    bags = [sorted(numbers[feature] for feature in sentence if feature in numbers) for sentence in sentences]
    features = torch.tensor([number for bag in bags for number in bag])
    offsets = torch.tensor([0, *accumulate(map(len, bags[:-1]))])
    scale = torch.tensor([cue_scale(len(sentence)) for sentence in sentences])
    owner = torch.repeat_interleave(torch.tensor([len(document) for document in documents]))
    weights = torch.zeros(len(numbers), 2, requires_grad=True)
    optimizer = torch.optim.Adam([weights], lr=0.05)
    for _ in range(STEPS):
        attention, opinion = (embedding_bag(features, weights, offsets, mode="sum") / scale[:, None]).unbind(1)
        share = attention.clamp(max=30).exp()
        totals = torch.zeros(len(documents), 2).index_add(0, owner, torch.stack([share * opinion, share], dim=1))
        loss = binary_cross_entropy_with_logits(totals[:, 0] / totals[:, 1], refuted)
        loss += SPARSITY * weights.abs().sum() + SHRINKAGE * weights.square().sum()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return weights[:, 0].tolist()
