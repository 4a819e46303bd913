"""How the paper's models read: the opening of each text."""

from itertools import islice

from factify.inputs.cleaning import claim_words, clean_words
from factify.passages.sentences import split_sentences
from factify.reading.processor import FactifyProcessor
from factify.reading.tokens import CLAIM, DOCUMENT, Reading


class OpeningProcessor(FactifyProcessor):
    def read(self, claim: str, document: str) -> Reading:
        cleaning, limit = self.settings.cleaning, self.most_tokens
        parts = {
            CLAIM: self.tokenizer.encode(claim_words(claim, cleaning), limit),
            DOCUMENT: self.tokenizer.encode(list(islice(clean_words(document, cleaning), limit)), limit),
        }
        groups = [parts] if self.config.joint_text else [{side: part} for side, part in parts.items()]
        words = parts[DOCUMENT].words
        sentences = split_sentences(document[: words[-1].end]) if words else []
        sequences = tuple(map(self.tokenizer.join, groups))
        return Reading(sequences, parts[CLAIM].words, words, sentences, parts[CLAIM].was_cut)
