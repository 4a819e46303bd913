"""Turns pairs into tensors, in the same way for training and for inference."""

import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from tokenizers import Encoding, Tokenizer
from torch import Tensor

from factify.hub.download import local_folder
from factify.inputs.cleaning import Word, claim_words, clean_words
from factify.inputs.pair import Pair
from factify.model.config import FactifyConfig
from factify.model.tone import tone_of
from factify.passages.ranker import rank_sentences
from factify.passages.sentences import Span, split_sentences
from factify.pictures.keypoints import agreement

SETTINGS_FILE, TOKENIZER_FILE = "processor_config.json", "tokenizer.json"
SPECIAL, CLAIM, DOCUMENT = 0, 1, 2
# A claim longer than this gets as much more of the document to be read with it.
USUAL_CLAIM_TOKENS = 40
# Less of a sentence than this is not worth reading.
SHORTEST_PIECE_TOKENS = 14


@dataclass
class ProcessorSettings:
    cleaning: str = "light"
    text_tokens: int = 256
    passage_tokens: int = 128
    reread_tokens: int = 0
    image_size: int = 224
    image_mean: Sequence[float] = (0.5, 0.5, 0.5)
    image_std: Sequence[float] = (0.5, 0.5, 0.5)
    cues: dict[str, float] = field(default_factory=dict)
    denials: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Tokens:
    """One sequence for the text encoder. Each token names its side, and its word on that side."""

    ids: list[int]
    types: list[int]
    sides: list[int]
    words: list[int]


@dataclass(frozen=True)
class Reading:
    """What the model reads of a pair's texts."""

    sequences: tuple[Tokens, ...]
    claim_words: list[Word]
    document_words: list[Word]
    # In `compare`, best first; otherwise in the document's order.
    sentences: list[Span]
    claim_was_cut: bool
    tone: float


class FactifyProcessor:
    def __init__(self, config: FactifyConfig, settings: ProcessorSettings, tokenizer_folder: Path) -> None:
        self.config = config
        self.settings = settings
        self._backend = _load_tokenizer(tokenizer_folder)
        self._padding = (config.text_architecture or {}).get("pad_token_id") or 0
        self._backend.no_padding()
        self._backend.no_truncation()
        # A typed "[SEP]" is text.
        self._backend.encode_special_tokens = True

    @classmethod
    def from_pretrained(cls, folder: Path, config: FactifyConfig) -> "FactifyProcessor":
        settings = ProcessorSettings(**json.loads((folder / SETTINGS_FILE).read_text(encoding="utf-8")))
        if config.own_weights_only:
            folder = local_folder(config.text_encoder, config.text_revision)
        return cls(config, settings, folder)

    def save_pretrained(self, folder: Path) -> None:
        (folder / SETTINGS_FILE).write_text(json.dumps(asdict(self.settings), ensure_ascii=False), encoding="utf-8")
        if not self.config.own_weights_only:
            self._backend.save(str(folder / TOKENIZER_FILE))

    def read(self, claim: str, document: str, passage_tokens: int = 0) -> Reading:
        return next(self.readings(claim, document, passage_tokens))

    def readings(self, claim: str, document: str, passage_tokens: int = 0) -> Iterator[Reading]:
        """The first reading and, where the model rereads and the document has more to give, a longer one."""
        words = claim_words(claim, self.settings.cleaning)
        if self.config.fusion != "compare":
            yield self._read_start(words, document)
            return
        spans, limit = split_sentences(document), self._most_tokens
        cleaned = " ".join(word.text for word in words)
        ranking = rank_sentences(cleaned, document, spans, self.settings.cues)
        best = next(ranking)
        tone = tone_of(cleaned, document, spans, best, self.settings.denials)
        best_first = (spans[index] for index in chain([best], ranking))
        extra = max(0, min(limit, len(self._encode(words)[0])) - USUAL_CLAIM_TOKENS)
        lengths, words_read = (passage_tokens or self.settings.passage_tokens, self.settings.reread_tokens), -1
        for tokens, ranked in zip(filter(None, lengths), tee(best_first), strict=False):
            chosen = self._choose(document, ranked, min(limit, tokens + extra))
            passage = [word for span in sorted(chosen) for word in chosen[span]]
            if len(passage) > words_read:
                yield self._tokenise(words, passage, list(chosen), tone)
            words_read = len(passage)

    def _tokenise(self, claim: list[Word], document: list[Word], sentences: list[Span], tone: float = 0.0) -> Reading:
        """Tokenises words that are already chosen."""
        limit = self._most_tokens
        parts = {CLAIM: self._encode(claim), DOCUMENT: self._encode(document)}
        was_cut = len(parts[CLAIM][0]) > limit
        for encoding, _ in parts.values():
            encoding.truncate(limit)
        # NLI checkpoints expect the premise first.
        order = (DOCUMENT, CLAIM) if self.config.fusion == "compare" else (CLAIM, DOCUMENT)
        groups = [order] if self.config.joint_text else [(side,) for side in order]
        sequences = tuple(self._join({side: parts[side] for side in group}) for group in groups)
        return Reading(sequences, claim, document, sentences, was_cut, tone)

    def text_tensors(self, readings: Sequence[Reading]) -> dict[str, Tensor]:
        longest = max(len(tokens.ids) for reading in readings for tokens in reading.sequences)

        def padded(name: str, filler: int) -> Tensor:
            rows = [[getattr(tokens, name) for tokens in reading.sequences] for reading in readings]
            return torch.tensor([[values + [filler] * (longest - len(values)) for values in row] for row in rows])

        tones = {"tone": torch.tensor([one.tone for one in readings])} if self.config.fusion == "compare" else {}
        return tones | {
            "input_ids": padded("ids", self._padding),
            "token_type_ids": padded("types", 0),
            "attention_mask": padded("sides", -1) >= 0,
        }

    def image_tensors(self, pairs: Sequence[Pair]) -> dict[str, Tensor]:
        compares = self.config.fusion == "compare"
        size = self.settings.image_size
        pixels = torch.zeros(len(pairs), 2, 3, size, size)
        present = torch.zeros(len(pairs), 2, dtype=torch.bool)
        strengths = torch.zeros(len(pairs))
        for row, pair in enumerate(pairs):
            for column, image in enumerate(pair.images):
                # `compare` has no use for one picture alone.
                if image and (pair.both_images or not compares):
                    pixels[row, column], present[row, column] = self._pixels(image), True
            if compares and pair.claim_image and pair.document_image:
                strengths[row] = agreement(pair.claim_image, pair.document_image).strength
        return {"pixel_values": pixels, "image_mask": present} | ({"keypoint_agreement": strengths} if compares else {})

    def __call__(self, pairs: Sequence[Pair], passage_tokens: int = 0) -> dict[str, Tensor]:
        readings = [self.read(pair.claim, pair.document, passage_tokens) for pair in pairs]
        return self.text_tensors(readings) | self.image_tensors(pairs)

    def _pixels(self, image: Image.Image) -> Tensor:
        """The whole picture, squeezed to a square: a crop could cut away the part that matches."""
        size = self.settings.image_size
        square = np.asarray(image.resize((size, size), Image.Resampling.BICUBIC, reducing_gap=3.0)) / 255
        return torch.from_numpy((square - self.settings.image_mean) / self.settings.image_std).permute(2, 0, 1).float()

    def _choose(self, document: str, ranked: Iterator[Span], budget: int) -> dict[Span, list[Word]]:
        """The best sentences, and the words read of each. The last may not be read to its end."""
        chosen = {}
        for span in ranked:
            words = list(clean_words(document, self.settings.cleaning, *span))
            encoding, owners = self._encode(words)
            if len(encoding) > budget:
                if budget < SHORTEST_PIECE_TOKENS:
                    break
                words = words[: max(1, owners[budget])]
            if words:
                chosen[span] = words
            budget -= len(encoding)
        return chosen

    def _read_start(self, claim: list[Word], document: str) -> Reading:
        limit = self._most_tokens
        words = list(islice(clean_words(document, self.settings.cleaning), limit))
        _, owners = self._encode(words)
        words = words[: owners[:limit][-1] + 1] if owners else []
        return self._tokenise(claim, words, split_sentences(document[: words[-1].end]) if words else [])

    @property
    def _most_tokens(self) -> int:
        return int(self.settings.text_tokens - self._backend.num_special_tokens_to_add(is_pair=False))

    def _encode(self, words: list[Word]) -> tuple[Encoding, list[int]]:
        """The tokens of some words, and the number of the word that each token is part of."""
        text, starts = "", []
        for number, word in enumerate(words):
            text += " " if number and word.start > words[number - 1].end else ""
            starts.append(len(text))
            text += word.text
        encoding = self._backend.encode(text, add_special_tokens=False)
        # A token's offsets may start at the space before it.
        return encoding, [
            max(0, bisect_right(starts, start + text[start : start + 1].isspace()) - 1) for start, _ in encoding.offsets
        ]

    def _join(self, parts: dict[int, tuple[Encoding, list[int]]]) -> Tokens:
        joined = self._backend.post_process(*(encoding for encoding, _ in parts.values()))
        places = ((side, word) for side, (encoding, owners) in parts.items() for word in owners[: len(encoding)])
        found = [(SPECIAL, -1) if special else next(places) for special in joined.special_tokens_mask]
        return Tokens(joined.ids, joined.type_ids, [side for side, _ in found], [word for _, word in found])


def _load_tokenizer(folder: Path) -> Any:
    # AutoTokenizer rebuilds what this file holds, which adds seconds to every start.
    if (folder / TOKENIZER_FILE).exists():
        return Tokenizer.from_file(str(folder / TOKENIZER_FILE))
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(folder).backend_tokenizer
