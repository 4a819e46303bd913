"""Runs a trained model on pairs and reads verdicts off its output."""

import threading
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from factify.errors import ModelError
from factify.hardware import best_device, fast_dtype
from factify.inputs.pair import Pair
from factify.labels import LABELS, STANCES, pictures_match, stance_of
from factify.model.modeling import FactifyModel, FactifyOutput
from factify.passages.evidence import passages, salient_sentences
from factify.processor import FactifyProcessor, Reading
from factify.verdict import Verdict

# On a CPU a larger batch is no faster, and it would keep a single check waiting.
BATCH_ROWS = {"cpu": 4, "mps": 8, "cuda": 16}
MAY_LACK_EVIDENCE = 0.1


class Engine:
    def __init__(self, model: FactifyModel, processor: FactifyProcessor) -> None:
        if not model.config.trained:
            raise ModelError("This model's head was never trained; run `factify-train fit` on it first.")
        self.device = best_device()
        self.dtype = fast_dtype(self.device)
        self.model = model.for_inference(self.device, self.dtype)
        self.processor = processor
        # One pass at a time already uses every core.
        self.turn = threading.Lock()

    @classmethod
    def load(cls, folder: Path) -> "Engine":
        model = FactifyModel.from_pretrained(folder)
        return cls(model, FactifyProcessor.from_pretrained(folder, model.config))

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        return [verdict for verdict, _ in self.settle(pairs, self.processor.image_tensors(pairs))]

    def settle(self, pairs: Sequence[Pair], pictures: dict[str, Tensor]) -> list[tuple[Verdict, Reading]]:
        """Each pair's verdict, and the reading that it rests on. A pair in doubt is read again, at more length."""
        sources = [self.processor.readings(pair.claim, pair.document) for pair in pairs]
        readings = dict(enumerate(map(next, sources)))
        verdicts = self._answer(pairs, readings, pictures)
        longer = {row: more for row, one in verdicts.items() if self._needs_more(one) for more in sources[row]}
        verdicts |= self._answer(pairs, longer, pictures)
        return [(verdicts[row], longer.get(row, first)) for row, first in readings.items()]

    def _needs_more(self, verdict: Verdict) -> bool:
        """Doubt between support and refute alone is not cured by more text, which only dilutes a denial."""
        in_doubt = max(verdict.text.values()) < self.model.config.reread_below
        return in_doubt and verdict.text["insufficient"] > MAY_LACK_EVIDENCE

    def _answer(
        self, pairs: Sequence[Pair], readings: dict[int, Reading], pictures: dict[str, Tensor]
    ) -> dict[int, Verdict]:
        by_length = sorted(readings, key=lambda row: len(readings[row].sequences[0].ids))
        verdicts: dict[int, Verdict] = {}
        size = BATCH_ROWS[self.device.type]
        for start in range(0, len(by_length), size):
            rows = by_length[start : start + size]
            batch = self.tensors([readings[row] for row in rows], {name: one[rows] for name, one in pictures.items()})
            with self.turn, torch.no_grad():
                output = self.model(**batch)
            verdicts |= {row: self._verdict(output, place, pairs[row], readings[row]) for place, row in enumerate(rows)}
        return verdicts

    def tensors(self, readings: Sequence[Reading], pictures: dict[str, Tensor]) -> dict[str, Tensor]:
        batch = self.processor.text_tensors(readings) | pictures
        return {name: tensor.to(self.device) for name, tensor in batch.items()}

    def _verdict(self, output: FactifyOutput, row: int, pair: Pair, reading: Reading) -> Verdict:
        probabilities = dict(zip(LABELS, output.logits[row].cpu().double().softmax(-1).tolist(), strict=True))
        label = max(LABELS, key=probabilities.__getitem__)
        match_logit, salience = output.fused.match_logit, output.fused.salience
        if not pair.both_images:
            image_match = None
        elif match_logit is None:
            image_match = sum(p for name, p in probabilities.items() if pictures_match(name))
        else:
            image_match = match_logit[row].sigmoid().item()
        sentences = reading.sentences if salience is None else salient_sentences(reading, salience[row].tolist())
        return Verdict(
            label=label,
            probabilities=probabilities,
            text={
                stance: sum(p for name, p in probabilities.items() if stance_of(name) == stance) for stance in STANCES
            },
            image_match=image_match,
            evidence=passages(pair.document, sentences),
            needs_review=probabilities[label] < self.model.config.review_below or reading.claim_was_cut,
            pictures_judged=pair.both_images and (match_logit is not None or pictures_match(label) is not None),
        )
