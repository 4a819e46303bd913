"""How `compare` reads: a short document whole, and of a long one the passages that bear on the claim."""

import re
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from factify.inputs.cleaning import Word, claim_words, clean_words
from factify.inputs.pair import Pair
from factify.passages.context import words_in_context
from factify.passages.meaning import Embedder
from factify.passages.ranker import Ranking
from factify.passages.sentences import Span
from factify.pictures.keypoints import Agreement, agreement
from factify.reading.processor import FactifyProcessor
from factify.reading.tokens import CLAIM, DOCUMENT, Reading

# A claim longer than this gets as much more of the document to be read with it.
USUAL_CLAIM_TOKENS = 40
# Less of a sentence than this is not worth reading.
SHORTEST_PIECE_TOKENS = 14
# No script averages more characters a token, so a longer document cannot be short enough to read whole.
LONGEST_TOKEN = 8
MOST_POSITIONS = 510
# A name or a quotation in another script does not make a text foreign.
OTHER_SCRIPT_SHARE = 0.2
_OTHER_SCRIPT = re.compile(r"[\u0370-\u1dff\u3040-\ud7ff]")


def in_latin_script(*texts: str) -> bool:
    return all(len(_OTHER_SCRIPT.findall(text)) <= OTHER_SCRIPT_SHARE * len(text) for text in texts)


def is_latin(reading: Reading) -> bool:
    """Whether a reader of English can make sense of what was read."""
    sides = (reading.claim_words, reading.document_words)
    return in_latin_script(*("".join(word.text for word in words) for words in sides))


def keypoint_agreement(pair: Pair) -> Agreement | None:
    return agreement(pair.claim_image, pair.document_image) if pair.claim_image and pair.document_image else None


class PassageProcessor(FactifyProcessor):
    def embedder(self) -> Embedder | None:
        name = self.config.passage_encoder
        return Embedder.shared(name, self.config.passage_revision) if name else None

    def rank(self, claim: str, document: str) -> Ranking:
        cleaned = " ".join(word.text for word in claim_words(claim, self.settings.cleaning)[: self.most_tokens])
        return Ranking(cleaned, document, self.embedder())

    def read(self, claim: str, document: str) -> Reading:
        return self.read_ranked(claim, self.rank(claim, document))

    def read_ranked(self, claim: str, ranking: Ranking) -> Reading:
        if self._is_short(ranking.document):
            return self.read_sentences(claim, ranking.document, ranking.sentences, MOST_POSITIONS)
        best = ranking.document[slice(*ranking.best_first[0])]
        # Other scripts take more tokens a word, and no larger reader follows.
        tokens = self.settings.passage_tokens if in_latin_script(ranking.claim, best) else self.settings.whole_tokens
        return self.read_sentences(claim, ranking.document, ranking.best_first, tokens)

    def read_sentences(self, claim: str, document: str, best_first: Iterable[Span], tokens: int) -> Reading:
        """Reads as many of the sentences as `tokens` allows, in the document's order."""
        asked = self.tokenizer.encode(claim_words(claim, self.settings.cleaning), self.most_tokens)
        room = self._positions - len(asked) - self.tokenizer.special_tokens(pair=True)
        chosen = self._choose(document, best_first, min(room, tokens + max(0, len(asked) - USUAL_CLAIM_TOKENS)))
        passage = self.tokenizer.encode([word for span in sorted(chosen) for word in chosen[span]], room)
        # NLI checkpoints expect the premise first.
        sequence = self.tokenizer.join({DOCUMENT: passage, CLAIM: asked})
        return Reading((sequence,), asked.words, passage.words, sorted(chosen), asked.was_cut)

    def image_tensors(self, pairs: Sequence[Pair]) -> dict[str, Tensor]:
        return self.picture_tensors(pairs, [keypoint_agreement(pair) for pair in pairs])

    def picture_tensors(self, pairs: Sequence[Pair], agreements: Sequence[Agreement | None]) -> dict[str, Tensor]:
        strengths = torch.tensor([found.strength if found else 0.0 for found in agreements])
        # One picture alone cannot be compared.
        compared = [pair if pair.both_images else Pair(pair.claim, pair.document) for pair in pairs]
        return super().image_tensors(compared) | {"keypoint_agreement": strengths}

    @property
    def _positions(self) -> int:
        architecture = self.config.text_architecture or {}
        # DeBERTa's positions are relative, so a long claim need not crowd out the document.
        if architecture.get("position_biased_input") is False:
            return MOST_POSITIONS + self.most_tokens
        return min(MOST_POSITIONS, architecture.get("max_position_embeddings", MOST_POSITIONS) - 2)

    def _is_short(self, document: str) -> bool:
        limit = self.settings.whole_tokens
        if len(document) > LONGEST_TOKEN * limit:
            return False
        return not self.tokenizer.encode(list(clean_words(document, self.settings.cleaning)), limit).was_cut

    def _choose(self, document: str, best_first: Iterable[Span], budget: int) -> dict[Span, list[Word]]:
        """The best sentences, and the words read of each. The last may not be read to its end."""
        chosen: dict[Span, list[Word]] = {}
        for span in best_first:
            if span in chosen:
                continue
            piece = self.tokenizer.encode(words_in_context(document, span, self.settings.cleaning), budget)
            if piece.words and not (piece.was_cut and chosen and budget < SHORTEST_PIECE_TOKENS):
                chosen[span] = piece.words
            budget -= len(piece)
            if budget <= 0:
                break
        return chosen
