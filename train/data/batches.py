"""Rows as tensors, with the targets that a model is trained towards."""

import random
import re
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from factify.inputs.cleaning import Word
from factify.inputs.pair import Pair
from factify.labels import LABELS, STANCES, labels_meant, stance_of
from factify.passages.ranker import Ranking
from factify.passages.sentences import Span
from factify.reading.passages import PassageProcessor, in_latin_script
from factify.reading.processor import FactifyProcessor
from factify.reading.tokens import CLAIM, DOCUMENT, Reading
from train.data.example import Example

TARGETS = ("labels", "marks")
# The columns of a token's targets. UNKNOWN is what PyTorch's losses ignore.
FINDING, SENTENCE, KEY_WORD, UNKNOWN = 0, 1, 2, -100
ELSEWHERE, FURTHER, DECIDING = 0, 1, 2
# A short reading keeps the marked evidence, and costs half as much to train on.
SHORT_READ_TOKENS = (100, 200)


def allowed_labels(examples: Sequence[Example]) -> Tensor:
    return torch.tensor([[name in labels_meant(one.label, one.both_images) for name in LABELS] for one in examples])


class Collator:
    """Reads each row as a check does."""

    def __init__(self, processor: FactifyProcessor) -> None:
        self.processor = processor

    def __call__(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        return self.processor([example.pair() for example in examples]) | {"labels": allowed_labels(examples)}


class ReaderCollator:
    """For training `compare`'s reader: text alone, with the marked evidence among what is read."""

    def __init__(self, processor: PassageProcessor, short_reads: float) -> None:
        self.processor, self.short_reads = processor, short_reads

    def __call__(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        pairs = [Pair.read(example.claim, example.document) for example in examples]
        readings, marks = [], []
        for example, pair in zip(examples, pairs, strict=True):
            ranking = self.processor.rank(pair.claim, pair.document)
            evidence = _sentences_quoted(ranking, example.evidence)
            readings.append(self._read(pair.claim, ranking, evidence))
            marks.append(_token_targets(example, readings[-1], evidence))
        labels = torch.tensor([[name in labels_meant(one.label, False) for name in LABELS] for one in examples])
        targets = {"labels": labels, "marks": pad_sequence(marks, batch_first=True, padding_value=UNKNOWN)}
        return self.processor.text_tensors(readings) | self.processor.image_tensors(pairs) | targets

    def _read(self, claim: str, ranking: Ranking, evidence: list[Span]) -> Reading:
        # Seeding by the row lets a resumed run repeat the choice.
        chance = random.Random(claim)
        if evidence and chance.random() < self.short_reads and in_latin_script(claim, ranking.document):
            tokens = chance.randint(*SHORT_READ_TOKENS)
        else:
            reading = self.processor.read_ranked(claim, ranking)
            if set(evidence) <= set(reading.sentences):
                return reading
            tokens = reading.sequences[0].sides.count(DOCUMENT)
        return self.processor.read_sentences(claim, ranking.document, [*evidence, *ranking.best_first], tokens)


def _sentences_quoted(ranking: Ranking, quotations: Sequence[str]) -> list[Span]:
    quoted = _find_all(ranking.document, quotations)
    found = (sentence for span in quoted for sentence in ranking.sentences if _overlaps(sentence, [span]))
    return list(dict.fromkeys(found))


def _token_targets(example: Example, reading: Reading, evidence: list[Span]) -> Tensor:
    """(tokens, 3), in the columns FINDING, SENTENCE and KEY_WORD."""
    stance = stance_of(example.label)
    faults = _find_all(example.claim, example.at_fault)
    keys = [span for sentence in evidence for span in _find_all(example.document, example.key_words, sentence)]
    points_nowhere = stance == "insufficient" and not evidence

    def of_claim(word: Word) -> list[int]:
        finding = stance if _overlaps(word[:2], faults) else "support"
        return [STANCES.index(finding) if faults or stance == "support" else UNKNOWN, UNKNOWN, UNKNOWN]

    def of_document(word: Word) -> list[int]:
        place = DECIDING if _overlaps(word[:2], evidence[:1]) else FURTHER * _overlaps(word[:2], evidence)
        return [UNKNOWN, place, _overlaps(word[:2], keys) if keys and place != ELSEWHERE else UNKNOWN]

    by_word = {CLAIM: [*map(of_claim, reading.claim_words)], DOCUMENT: [*map(of_document, reading.document_words)]}
    [tokens] = reading.sequences
    rows = [
        by_word[side][word] if side in by_word else [UNKNOWN] * 3
        for side, word in zip(tokens.sides, tokens.words, strict=True)
    ]
    rows[0] = [UNKNOWN, DECIDING if points_nowhere else ELSEWHERE, UNKNOWN]
    return torch.tensor(rows, dtype=torch.long)


def _find_all(text: str, quotations: Sequence[str], within: Span | None = None) -> list[Span]:
    """Where each quotation first stands as whole words. One that is not in the text is passed over."""
    patterns = (re.compile(rf"(?<![A-Za-z0-9]){re.escape(one)}(?![A-Za-z0-9])") for one in quotations if one)
    return [found.span() for pattern in patterns if (found := pattern.search(text, *within or ()))]


def _overlaps(span: Span, others: Sequence[Span]) -> bool:
    return any(span[0] < end and start < span[1] for start, end in others)
