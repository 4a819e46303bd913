"""Turns a reader's marks on tokens into the deciding sentences and the words at fault."""

from bisect import bisect_left
from dataclasses import dataclass

import torch
from torch import Tensor

from factify.inputs.cleaning import Word
from factify.inputs.pair import Pair
from factify.labels import STANCES
from factify.model.marks import FINDING, KEY_WORD, POINTER
from factify.passages.context import CELL_BORDER
from factify.passages.ranker import Ranking
from factify.passages.sentences import FULL_STOPS, Span
from factify.reading.tokens import CLAIM, DOCUMENT, Reading
from factify.verdict import Disputed, Passage

MOST_PASSAGES = 3
# A further sentence is shown only if the reader gave it this share of what it gave the first.
FURTHER_SENTENCE = 0.15
# A word joins a run if its mark is this strong, as a share of the strongest.
IN_THE_RUN = 0.55
# How likely to be at fault the strongest run must be, and any further one.
FIRST_RUN, FURTHER_RUN = 0.5, 0.6
# Below this, no words of the source are quoted against the claim's.
WEAKEST_KEY_WORD = 0.15
# An answer of up to this many characters is quoted with its question.
BARE_ANSWER = 30
_TRIMMED = FULL_STOPS + ",;:\"'“”‘’()"


@dataclass(frozen=True)
class WordMarks:
    # For each of the claim's words, its probability of each finding: (words, 3).
    findings: Tensor
    # For each of the document's words, its share of the reader's pointer, and the probability that it decides.
    pointer: Tensor
    key_words: Tensor
    # The pointer's share for "no sentence bears on the claim".
    nowhere: float

    @property
    def at_fault(self) -> Tensor:
        return 1 - self.findings[:, STANCES.index("support")]


@dataclass(frozen=True)
class Reasons:
    evidence: list[Passage]
    disputed: list[Disputed]
    bears: bool = True


def word_marks(reading: Reading, marks: Tensor) -> WordMarks:
    [tokens] = reading.sequences
    sides, words = torch.tensor(tokens.sides), torch.tensor(tokens.words)
    marks, claim, document = marks[: len(sides)], sides == CLAIM, sides == DOCUMENT

    def by_word(values: Tensor, side: Tensor, count: int, how: str) -> Tensor:
        places = words[side].view(-1, *[1] * (values.dim() - 1)).expand_as(values)
        return values.new_zeros(count, *values.shape[1:]).scatter_reduce(0, places, values, how, include_self=False)

    findings = by_word(marks[claim, FINDING], claim, len(reading.claim_words), "mean").softmax(-1)
    pointer = torch.cat([marks[:1, POINTER], marks[document, POINTER]]).softmax(0)
    count = len(reading.document_words)
    key_words = by_word(marks[document, KEY_WORD].sigmoid(), document, count, "amax")
    return WordMarks(findings, by_word(pointer[1:], document, count, "sum"), key_words, pointer[0].item())


def sentence_shares(reading: Reading, marks: WordMarks) -> Tensor:
    """How the reader's pointer is shared among the sentences that it read."""
    numbers = torch.tensor(reading.sentence_numbers(), dtype=torch.long)
    return torch.zeros(len(reading.sentences)).index_add(0, numbers, marks.pointer)


def reasons(pair: Pair, stance: str, reading: Reading, marks: WordMarks | None, ranking: Ranking) -> Reasons:
    """A model with no marks gives the sentences that match the claim best, and disputes no words."""
    if marks is None or not reading.document_words:
        read = [span for span in ranking.best_first if span in reading.sentences] or ranking.best_first
        return Reasons([Passage.of(pair.document, *span) for span in read[:MOST_PASSAGES]], [])
    shares, order = sentence_shares(reading, marks).sort(descending=True, stable=True)
    kept = order[shares >= FURTHER_SENTENCE * shares[0]][:MOST_PASSAGES].tolist()
    ends: dict[int, int] = {}
    for start, end in (_with_its_question(reading.sentences[number], ranking) for number in kept):
        ends[start] = max(end, ends.get(start, end))
    evidence = [Passage.of(pair.document, *span) for span in ends.items()]
    if stance == "support":
        return Reasons(evidence, [])
    source = _source_words(pair.document, reading, marks, evidence[0]) if stance == "refute" else None
    bears = stance == "refute" or marks.nowhere < 0.5
    return Reasons(evidence, _disputed(pair.claim, stance, reading, marks, source), bears)


def _with_its_question(sentence: Span, ranking: Ranking) -> Span:
    """A bare "No." says nothing when it is quoted alone."""
    number = bisect_left(ranking.sentences, sentence)
    if number == 0 or sentence[1] - sentence[0] > BARE_ANSWER:
        return sentence
    start, end = ranking.sentences[number - 1]
    return (start, sentence[1]) if ranking.document[end - 1] in "?？؟" else sentence


def _disputed(claim: str, stance: str, reading: Reading, marks: WordMarks, source: Passage | None) -> list[Disputed]:
    """The strongest run takes the verdict's own finding. In a refuted claim, another run may be merely unstated."""
    strengths = marks.at_fault.tolist()
    if max(strengths, default=0) < FIRST_RUN:
        return []
    strongest, *others = _runs(strengths)
    disputed = []
    for run in [strongest, *(run for run in others if max(strengths[slice(*run)]) >= FURTHER_RUN)]:
        _, unstated, contradicted = marks.findings[slice(*run)].sum(0).tolist()
        finding = stance if run == strongest or contradicted > unstated else "insufficient"
        start, end = _typed_span(claim, reading.claim_words[slice(*run)])
        disputed.append(Disputed(start, end, claim[start:end], finding, source if run == strongest else None))
    return sorted(disputed, key=lambda one: one.start)


def _source_words(document: str, reading: Reading, marks: WordMarks, sentence: Passage) -> Passage | None:
    inside = [
        number for number, word in enumerate(reading.document_words) if sentence.start <= word.start < sentence.end
    ]
    strengths = marks.key_words[inside].tolist()
    if max(strengths, default=0) < WEAKEST_KEY_WORD:
        return None
    words = [reading.document_words[number] for number in inside[slice(*_runs(strengths)[0])]]
    # Of a table's row, only the cell with the strongest word is quoted.
    strongest = reading.document_words[inside[strengths.index(max(strengths))]]
    in_its_cell = [word for word in words if not CELL_BORDER.search(document, *sorted((word.start, strongest.start)))]
    return Passage.of(document, *_typed_span(document, in_its_cell))


def _runs(strengths: list[float]) -> list[Span]:
    """Runs of strongly marked words, the strongest first. One weak word between two strong ones joins them."""
    floor = IN_THE_RUN * max(strengths)
    runs: list[Span] = []
    for number, strength in enumerate(strengths):
        if strength < floor:
            continue
        if runs and number - runs[-1][1] <= 1:
            runs[-1] = (runs[-1][0], number + 1)
        else:
            runs.append((number, number + 1))
    return sorted(runs, key=lambda run: -max(strengths[slice(*run)]))


def _typed_span(text: str, words: list[Word]) -> Span:
    """Where the words were typed, without the punctuation around them."""
    start, end = words[0].start, words[-1].end
    typed = text[start:end]
    if not typed.strip(_TRIMMED):
        return start, end
    return start + len(typed) - len(typed.lstrip(_TRIMMED)), start + len(typed.rstrip(_TRIMMED))
