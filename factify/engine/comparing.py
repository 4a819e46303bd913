"""Runs `compare`: one or two readers judge the texts, and keypoints judge the pictures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import torch
from torch import Tensor

from factify.engine.base import Engine, Loaded
from factify.engine.reasons import WordMarks, reasons, word_marks
from factify.inputs.pair import Pair
from factify.labels import stance_of
from factify.model.cascade import quick_settles, together
from factify.model.modeling import log_probabilities
from factify.passages.ranker import Ranking
from factify.reading.passages import PassageProcessor, is_latin
from factify.reading.tokens import Reading
from factify.verdict import Verdict

# What to keep of a layer's attention, as (1, heads, tokens, tokens).
Keep = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Finding:
    """A pair's text finding, as calibrated log-probabilities, with the last reader's view of it."""

    scores: Tensor
    reader: Loaded
    ranking: Ranking
    reading: Reading
    marks: WordMarks | None
    attention: list[Tensor]


class ComparingEngine(Engine):
    def __init__(self, main: Loaded, quick: Loaded | None) -> None:
        super().__init__(main)
        self.quick, self.processor = quick, _processor(main)
        self.processor.embedder()

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        return [verdict for verdict, _ in self.settle(pairs, self.processor.image_tensors(pairs))]

    def settle(
        self, pairs: Sequence[Pair], pictures: dict[str, Tensor], keep: Keep | None = None
    ) -> list[tuple[Verdict, Finding]]:
        """Each pair's verdict, and the finding that it rests on. `keep` is for a single pair."""
        rows = zip(pairs, self._findings(pairs, keep), self._match_logits(pictures), strict=True)
        return [(self._verdict(pair, finding, match), finding) for pair, finding, match in rows]

    def _findings(self, pairs: Sequence[Pair], keep: Keep | None) -> list[Finding]:
        texts = [(pair.claim, self.processor.rank(pair.claim, pair.document)) for pair in pairs]
        if self.quick is None:
            return self._read(self.main, texts, self.config.temperature, keep)
        quick = self._read(self.quick, texts, self.quick.model.config.temperature, keep)
        open_rows = [
            row for row, one in enumerate(quick) if is_latin(one.reading) and not quick_settles(self.config, one.scores)
        ]
        large = self._read(self.main, [texts[row] for row in open_rows], 1.0, keep)
        reread = dict(zip(open_rows, large, strict=True))
        findings = []
        for row, first in enumerate(quick):
            last = reread.get(row)
            findings.append(replace(last, scores=together(self.config, first.scores, last.scores)) if last else first)
        return findings

    def _read(
        self, reader: Loaded, texts: list[tuple[str, Ranking]], temperature: float, keep: Keep | None
    ) -> list[Finding]:
        processor = _processor(reader)
        readings = [processor.read_ranked(claim, ranking) for claim, ranking in texts]
        findings: dict[int, Finding] = {}
        attention: list[Tensor] = []
        on_attention = (lambda layer: attention.append(keep(layer))) if keep else None
        for rows in self._batches(readings):
            batch = reader.on_device(processor.text_tensors([readings[row] for row in rows]))
            with self.turn, torch.no_grad():
                text = reader.model.encode_text(**batch, on_attention=on_attention)
                logits, marks = reader.model.fusion.judge_text(text)
            for place, row in enumerate(rows):
                scores = (logits[place].cpu() / temperature).log_softmax(-1)
                marked = None if marks is None else word_marks(readings[row], marks[place].cpu())
                findings[row] = Finding(scores, reader, texts[row][1], readings[row], marked, attention)
        return [findings[row] for row in range(len(readings))]

    def _match_logits(self, pictures: dict[str, Tensor]) -> Tensor:
        model, pictures = self.main.model, self.main.on_device(pictures)
        with self.turn, torch.no_grad():
            return model.fusion.judge_pictures(model.encode_images(**pictures), pictures["keypoint_agreement"]).cpu()

    def _verdict(self, pair: Pair, finding: Finding, match_logit: Tensor) -> Verdict:
        scores = log_probabilities(finding.scores[None], match_logit[None], torch.tensor([pair.both_images]))
        fields = self._label_fields(scores[0], finding.reading)
        why = reasons(pair, stance_of(fields["label"]), finding.reading, finding.marks, finding.ranking)
        return Verdict(
            **fields,
            image_match=match_logit.sigmoid().item() if pair.both_images else None,
            pictures_judged=pair.both_images,
            evidence=why.evidence,
            disputed=why.disputed,
            evidence_bears=why.bears,
        )


def _processor(reader: Loaded) -> PassageProcessor:
    return cast(PassageProcessor, reader.processor)
