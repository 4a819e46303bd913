"""The models that the search uses. Each is loaded when it is first needed, so that listing a library needs none."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from factify.passages.meaning import Embedder


def embedder() -> "Embedder":
    from factify.passages.meaning import Embedder

    return Embedder.shared()


def stored_vectors(texts: Sequence[str]) -> list[bytes]:
    vectors = embedder().embed(texts)
    return [np.round(vector * 127 / np.abs(vector).max()).astype(np.int8).tobytes() for vector in vectors]


def unit_vector(stored: bytes) -> np.ndarray:
    vector = np.frombuffer(stored, np.int8).astype(np.float32)
    return vector / np.linalg.norm(vector)
