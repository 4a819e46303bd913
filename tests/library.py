"""A stand-in for the embedder, so that the library's tests download nothing."""

import re
import zlib

import numpy as np
import pytest

WIDTH = 384
TRANSLATIONS = {"puente": "bridge", "cerrado": "closed", "verano": "summer", "coches": "cars", "puerto": "harbour"}


class WordEmbedder:
    """Two texts are alike if they share words, in English or in the little Spanish that it knows."""

    def __init__(self):
        self.embedded = []

    def embed(self, texts):
        self.embedded += texts
        sums = np.array([sum(map(_vector, _words(text) or [text])) for text in texts]).reshape(-1, WIDTH)
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def token_matches(self, query, texts):
        held = [set(_words(text)) for text in texts]
        return np.array([[word in own for word in _words(query) or [""]] for own in held], float)


def _words(text):
    return [TRANSLATIONS.get(word, word) for word in re.findall(r"\w{4,}", text.lower())]


def _vector(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=WIDTH).astype(np.float32)


@pytest.fixture(autouse=True)
def stand_in_encoders(request, monkeypatch):
    embedder = WordEmbedder()
    if request.path.parent.name != "real":
        monkeypatch.setattr("factify.sources.encoders.embedder", lambda: embedder)
    return embedder
