"""Learns the words with which a text passes judgement, from labels on whole documents.

No sentence is marked. A small model must predict "support" or "refute" from the one sentence that it attends to, and
the weights of its attention are the cues that the passage ranker uses.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from random import Random

import torch
from torch.nn.functional import binary_cross_entropy_with_logits, embedding_bag

from factify.inputs.cleaning import STOP_WORDS
from factify.labels import stance_of
from factify.passages.ranker import cue_features, cue_scale
from factify.passages.sentences import sentence_texts
from train.data.tables import Example, distinct
from train.generated import RULINGS, generate

# A cue must turn up in this many stories, or it is a story's name and not a way of speaking.
FEWEST_STORIES = 25
MOST_DOCUMENTS = 6000
MOST_SENTENCES = 120
STEPS = 80
SPARSITY = 1e-4
SHRINKAGE = 2.5e-4
WEAKEST_CUE = 0.05
WEAKEST_DENIAL, DENIAL_AS_CUE = 0.1, 3


def passage_cues(tables: Sequence[Sequence[Example]], denials: Mapping[str, float], seed: int) -> dict[str, float]:
    """The words of a ruling, joined by those that mark a denying article."""
    tables = [distinct(table) for table in tables]
    share = MOST_DOCUMENTS // max(1, sum(map(bool, tables)))
    rows = [row for table in tables for row in Random(seed).sample(table, min(len(table), share))]
    cues = learn_cues(rows + generate(rows, len(rows) // 2, seed, RULINGS))
    for word, weight in denials.items():
        if weight > WEAKEST_DENIAL and word not in STOP_WORDS:
            cues[word] = max(round(DENIAL_AS_CUE * weight, 2), cues.get(word, 0))
    return cues


def learn_cues(examples: Sequence[Example]) -> dict[str, float]:
    judged = [example for example in examples if stance_of(example.label) != "insufficient"]
    documents = [
        [cue_features(sentence) for sentence in sentence_texts(example.document)[-MOST_SENTENCES:]]
        for example in judged
    ]
    stories = defaultdict(set)
    for example, sentences in zip(judged, documents, strict=True):
        for feature in set().union(*sentences):
            stories[feature].add(example.group or example.claim)
    vocabulary = sorted(feature for feature, seen_in in stories.items() if len(seen_in) >= FEWEST_STORIES)
    if not vocabulary:
        return {}
    refuted = torch.tensor([float(stance_of(example.label) == "refute") for example in judged])
    weights = _fit(documents, {feature: index for index, feature in enumerate(vocabulary)}, refuted)
    learned = zip(vocabulary, weights, strict=True)
    return {cue: round(weight, 2) for cue, weight in learned if abs(weight) > WEAKEST_CUE and cue not in STOP_WORDS}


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
