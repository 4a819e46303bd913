"""Finds the passages that may be about a claim, by their words and by their meaning."""

import math
import threading
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from factify.inputs.cleaning import STOP_WORDS, clean_words
from factify.sources import encoders
from factify.sources.passages import stems, under_title
from factify.sources.store import AMONG, Store, signs_of

# The rarest of a claim's words are looked up until this many passages hold them, which bounds a search's time.
MOST_POSTINGS = 12_000
MOST_STEMS = 64
# Passages taken from each index, and of those by meaning, how many are first picked by their signs alone.
BY_WORDS, BY_MEANING, BY_SIGNS = 60, 60, 400
PASSAGES_A_SOURCE = 3
# A smaller library says little of how rare a word is, so it counts as a part of one of this many passages.
USUAL_PASSAGES = 10_000
# Signs of removed passages are left in memory until there are this many.
MOST_STALE = 50


@dataclass(frozen=True)
class Query:
    text: str
    stems: list[str]
    vector: np.ndarray

    @classmethod
    def of(cls, claim: str) -> "Query":
        # Chinese comes a character at a time, and must not gain spaces.
        words = clean_words(claim, "light")
        text = "".join(" " * claim[word.start - 1 : word.start].isspace() + word.text for word in words).strip()
        return cls(text, stems([text])[0], encoders.embedder().embed([text])[0])


@dataclass(frozen=True)
class Candidate:
    source: int
    title: str
    date: str
    passage: str
    stems: list[str]
    similarity: float

    @property
    def text(self) -> str:
        return under_title(self.title, self.passage)


class TextIndex:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._stop_stems = set(stems([" ".join(STOP_WORDS)])[0])
        self._loading = threading.Lock()
        self._numbers, self._signs = np.zeros(0, np.int64), np.zeros((0, 0), np.uint64)
        self._dropped = 0

    def candidates(self, query: Query, sources: int) -> list[Candidate]:
        """The best passages of about so many sources, by their reciprocal ranks in the two indexes."""
        scores: dict[int, float] = {}
        depth = max(BY_WORDS, 2 * sources)
        for ranking in (self._by_words(query, depth), self._by_meaning(query, depth)):
            for rank, number in enumerate(self._few_of_each_source(ranking)[:depth]):
                scores[number] = scores.get(number, 0) + 1 / (10 + rank)
        found: dict[int, list[Candidate]] = {}
        for candidate in self._read(sorted(scores, key=lambda number: -scores[number]), query):
            if candidate.source in found or len(found) < sources:
                found.setdefault(candidate.source, []).append(candidate)
        return [candidate for passages in found.values() for candidate in passages[:PASSAGES_A_SOURCE]]

    def rarities(self, words: Iterable[str]) -> dict[str, float]:
        """Each stem's inverse document frequency."""
        counts = self._counts(words)
        total = max(self._store.total("passages"), USUAL_PASSAGES)
        return {
            stem: 0.0 if stem in self._stop_stems else math.log(total / (min(count, total - 2) + 2))
            for stem, count in counts.items()
        }

    def _counts(self, words: Iterable[str]) -> dict[str, int]:
        counts = dict.fromkeys(words, 0)
        return counts | self._store.mapping(f"SELECT stem, passages FROM stem_counts WHERE stem {AMONG}", list(counts))

    def _by_words(self, query: Query, depth: int) -> list[int]:
        counts = self._counts(stem for stem in query.stems if stem not in self._stop_stems)
        chosen: list[str] = []
        postings = 0
        for stem in sorted(filter(counts.get, counts), key=counts.__getitem__)[:MOST_STEMS]:
            postings += counts[stem]
            if postings <= MOST_POSTINGS or not chosen:
                chosen.append(f'"{stem}"')
        if not chosen:
            return []
        sql = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY bm25(words) LIMIT ?"
        return [number for (number,) in self._store.rows(sql, " OR ".join(chosen), max(BY_SIGNS, depth))]

    def _by_meaning(self, query: Query, depth: int) -> list[int]:
        numbers, signs = self._all_signs()
        if len(numbers) > (most := max(BY_SIGNS, 2 * depth)):
            distances = np.zeros(len(numbers), np.uint16)
            for row, own in zip(signs, signs_of(query.vector), strict=True):
                distances += np.bitwise_count(row ^ own)
            numbers = numbers[np.argpartition(distances, most)[:most]]
        rows = self._store.rows(f"SELECT passage, vector FROM passage_contents WHERE passage {AMONG}", numbers.tolist())
        rows.sort(key=lambda row: -(encoders.unit_vector(row["vector"]) @ query.vector))
        return [row["passage"] for row in rows]

    def _all_signs(self) -> tuple[np.ndarray, np.ndarray]:
        """Every passage's number, and its signs as a column. Another process may have added some since last time."""
        with self._loading:
            if (dropped := self._store.total("dropped")) > self._dropped + MOST_STALE:
                self._numbers, self._dropped = self._numbers[:0], dropped
            last = int(self._numbers[-1]) if len(self._numbers) else 0
            sql = "SELECT number, signs FROM passages WHERE number > ? AND signs IS NOT NULL ORDER BY number"
            if rows := self._store.rows(sql, last):
                signs = np.frombuffer(b"".join(row[1] for row in rows), np.uint64).reshape(len(rows), -1).T
                self._signs = np.hstack([self._signs, signs]) if last else signs.copy()
                self._numbers = np.concatenate([self._numbers, [row[0] for row in rows]])
            return self._numbers, self._signs

    def _few_of_each_source(self, ranking: list[int]) -> list[int]:
        """One long report must not crowd out every other source."""
        owners = self._store.mapping(f"SELECT number, source FROM passages WHERE number {AMONG}", ranking)
        taken: dict[int | None, int] = {}
        kept = []
        for number in ranking:
            owner = owners.get(number)
            taken[owner] = taken.get(owner, 0) + 1
            if taken[owner] <= PASSAGES_A_SOURCE:
                kept.append(number)
        return kept

    def _read(self, numbers: list[int], query: Query) -> list[Candidate]:
        rows = self._store.rows(
            "SELECT passage, source, title, date, text, stems, vector FROM passages "
            "JOIN passage_contents ON passage = passages.number JOIN words ON words.rowid = passages.number "
            f"JOIN sources ON sources.number = source WHERE passages.number {AMONG}",
            numbers,
        )
        places = {number: place for place, number in enumerate(numbers)}
        rows.sort(key=lambda row: places[row["passage"]])
        late = iter(encoders.stored_vectors([under_title(row[2], row["text"]) for row in rows if not row["vector"]]))
        similarities = (float(encoders.unit_vector(row["vector"] or next(late)) @ query.vector) for row in rows)
        return [
            Candidate(row["source"], row["title"], row["date"], row["text"], row["stems"].split(), similarity)
            for row, similarity in zip(rows, similarities, strict=True)
        ]
