"""Tokens that can be traced back to the words that were typed."""

from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokenizers import Encoding, Tokenizer

from factify.errors import ModelError
from factify.inputs.cleaning import Word
from factify.passages.sentences import Span

TOKENIZER_FILE = "tokenizer.json"
SPECIAL, CLAIM, DOCUMENT = 0, 1, 2


@dataclass(frozen=True)
class Tokens:
    """One sequence for the text encoder. Each token names its side, and its word on that side."""

    ids: list[int]
    types: list[int]
    sides: list[int]
    words: list[int]


@dataclass(frozen=True)
class Reading:
    """What the model reads of a pair's texts, in the order in which it was written."""

    sequences: tuple[Tokens, ...]
    claim_words: list[Word]
    document_words: list[Word]
    sentences: list[Span]
    claim_was_cut: bool

    def sentence_numbers(self) -> list[int]:
        """For each of the document's words, its place in `sentences`."""
        starts = [start for start, _ in self.sentences]
        return [bisect_right(starts, word.start) - 1 for word in self.document_words]


@dataclass(frozen=True)
class EncodedWords:
    words: list[Word]
    encoding: Encoding
    # The number of the word that each token is part of.
    owners: list[int]
    was_cut: bool

    def __len__(self) -> int:
        return len(self.owners)


class WordTokenizer:
    def __init__(self, backend: Any) -> None:
        self._backend = backend
        backend.no_padding()
        backend.no_truncation()
        # A typed "[SEP]" is text.
        backend.encode_special_tokens = True

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        # The backend's own pickle loses `encode_special_tokens`.
        return type(self), (self._backend,)

    @classmethod
    def load(cls, folder: Path) -> "WordTokenizer":
        try:
            # AutoTokenizer rebuilds what this file holds, which adds seconds to every start.
            if (folder / TOKENIZER_FILE).exists():
                return cls(Tokenizer.from_file(str(folder / TOKENIZER_FILE)))
            from transformers import AutoTokenizer

            return cls(AutoTokenizer.from_pretrained(folder).backend_tokenizer)
        # The tokenizers library raises a bare Exception.
        except Exception:
            raise ModelError(f'The tokenizer in "{folder}" is missing or damaged; copy or download it again.') from None

    def save(self, folder: Path) -> None:
        self._backend.save(str(folder / TOKENIZER_FILE))

    def special_tokens(self, pair: bool) -> int:
        return int(self._backend.num_special_tokens_to_add(is_pair=pair))

    def encode(self, words: list[Word], most_tokens: int) -> EncodedWords:
        """Keeps only the words that begin within `most_tokens`."""
        text, starts = "", []
        for number, word in enumerate(words[: most_tokens + 1]):
            text += " " if number and word.start > words[number - 1].end else ""
            starts.append(len(text))
            text += word.text
        encoding = self._backend.encode(text, add_special_tokens=False)
        was_cut = len(encoding) > most_tokens or len(words) > most_tokens + 1
        encoding.truncate(most_tokens)
        # A token's offsets may start at the space before it.
        first_letters = (start + text[start : start + 1].isspace() for start, _ in encoding.offsets)
        owners = [max(0, bisect_right(starts, letter) - 1) for letter in first_letters]
        return EncodedWords(words[: max(owners, default=-1) + 1] if was_cut else words, encoding, owners, was_cut)

    def join(self, parts: dict[int, EncodedWords]) -> Tokens:
        """One sequence from one side or from both, with the encoder's special tokens."""
        joined = self._backend.post_process(*(part.encoding for part in parts.values()))
        places = ((side, word) for side, part in parts.items() for word in part.owners)
        found = [(SPECIAL, -1) if special else next(places) for special in joined.special_tokens_mask]
        return Tokens(joined.ids, joined.type_ids, [side for side, _ in found], [word for _, word in found])
