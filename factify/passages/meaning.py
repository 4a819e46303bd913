"""Compares texts by meaning, across languages."""

import functools
import threading
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import normalize
from transformers import AutoModel

from factify.hardware import best_device, fast_dtype
from factify.hub.download import local_folder
from factify.hub.quiet import quiet_loading
from factify.kernels import use_onednn

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
# The encoder was trained on no more than this.
MOST_TOKENS = 128
BATCH_TOKENS = 512
SCAN_TEXTS = 2_000
_loading = threading.Lock()


class Embedder:
    def __init__(self, folder: Path) -> None:
        self.device = best_device()
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)
        self._tokenizer.encode_special_tokens = True
        with quiet_loading():
            self._encoder = AutoModel.from_pretrained(folder, add_pooling_layer=False)
        self._encoder.eval().requires_grad_(False).to(self.device)
        # The vocabulary is four fifths of the weights. It stays as it is on disk, where few rows are ever read.
        self._dtype = fast_dtype(self.device)
        self._encoder.encoder.to(self._dtype)
        use_onednn(self._encoder.encoder)

    @classmethod
    def shared(cls, name: str = ENCODER, revision: str | None = REVISION) -> "Embedder":
        """One copy for the whole process."""
        with _loading:
            return _loaded(name, revision)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """A unit vector for each text."""
        rows = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]
        vectors = np.zeros((len(rows), self._encoder.config.hidden_size), np.float32)
        longest_first = sorted(range(len(rows)), key=lambda row: -len(rows[row]))
        start = 0
        while start < len(rows):
            batch = longest_first[start : start + BATCH_TOKENS // len(rows[longest_first[start]])]
            vectors[batch] = self._mean_states([rows[row] for row in batch]).cpu().numpy()
            start += len(batch)
        return vectors

    def token_matches(self, query: str, texts: Sequence[str]) -> np.ndarray:
        """(texts, the query's tokens): the likeness of the nearest token in each text.

        This looks up the vocabulary and runs no layer, so it can scan a whole book.
        """
        asked, *rows = self._token_ids([query, *texts])
        distinct, places = np.unique(np.fromiter(chain.from_iterable(rows), np.int32), return_inverse=True)
        starts = np.cumsum([0, *map(len, rows[:-1])])
        table = self._token_vectors(list(dict.fromkeys(asked))) @ self._token_vectors(distinct.tolist()).T
        return np.stack([np.maximum.reduceat(row[places], starts) for row in table.cpu().numpy()], axis=1)

    def _token_ids(self, texts: Sequence[str]) -> Iterator[list[int]]:
        for start in range(0, len(texts), SCAN_TEXTS):
            lowered = [text.lower() for text in texts[start : start + SCAN_TEXTS]]
            for encoding in self._tokenizer.encode_batch_fast(lowered, add_special_tokens=False):
                yield encoding.ids or [0]

    def _token_vectors(self, ids: list[int]) -> Tensor:
        return normalize(self._encoder.get_input_embeddings().weight[ids].float(), dim=1)

    @torch.no_grad()
    def _mean_states(self, rows: list[list[int]]) -> Tensor:
        ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True).to(self.device)
        lengths = torch.tensor([len(row) for row in rows], device=self.device)
        mask = torch.arange(ids.shape[1], device=self.device) < lengths[:, None]
        states = self._encoder.embeddings(ids).to(self._dtype)
        states = self._encoder.encoder(states, attention_mask=mask[:, None, None]).last_hidden_state
        return normalize((states.float() * mask[..., None]).sum(1), dim=1)


@functools.cache
def _loaded(name: str, revision: str | None) -> Embedder:
    return Embedder(local_folder(name, revision))
