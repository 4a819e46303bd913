"""Runs the paper's models, which fuse all four inputs into one of the five labels."""

from collections.abc import Sequence

import torch
from torch import Tensor

from factify.engine.base import Engine
from factify.inputs.pair import Pair
from factify.labels import pictures_match
from factify.reading.tokens import DOCUMENT, Reading
from factify.verdict import Passage, Verdict

SALIENT_SENTENCES = 3


class FusedEngine(Engine):
    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        processor = self.main.processor
        readings = [processor.read(pair.claim, pair.document) for pair in pairs]
        verdicts: dict[int, Verdict] = {}
        for rows in self._batches(readings):
            batch = processor.text_tensors([readings[row] for row in rows])
            batch |= processor.image_tensors([pairs[row] for row in rows])
            with self.turn, torch.no_grad():
                output = self.main.model(**self.main.on_device(batch))
            for row, logits, salience in zip(rows, output.logits, output.fused.salience, strict=True):
                verdicts[row] = self._verdict(pairs[row], readings[row], logits, salience)
        return [verdicts[row] for row in range(len(pairs))]

    def _verdict(self, pair: Pair, reading: Reading, logits: Tensor, salience: Tensor) -> Verdict:
        fields = self._label_fields(logits, reading)
        match = sum(share for name, share in fields["probabilities"].items() if pictures_match(name))
        return Verdict(
            **fields,
            image_match=match if pair.both_images else None,
            evidence=_salient_sentences(pair.document, reading, salience.tolist()),
            pictures_judged=pair.both_images and pictures_match(fields["label"]) is not None,
        )


def _salient_sentences(document: str, reading: Reading, salience: list[list[float]]) -> list[Passage]:
    """The sentences whose tokens gave most to the fused vector, best first."""
    sentence_of = reading.sentence_numbers()
    totals = dict.fromkeys(reading.sentences, 0.0)
    for tokens, weights in zip(reading.sequences, salience, strict=True):
        for side, word, weight in zip(tokens.sides, tokens.words, weights, strict=False):
            if side == DOCUMENT:
                totals[reading.sentences[sentence_of[word]]] += weight
    best_first = sorted(totals, key=lambda span: -totals[span])
    return [Passage.of(document, *span) for span in best_first[:SALIENT_SENTENCES]]
