"""A model's verdicts on the rows of a table."""

from collections.abc import Sequence
from dataclasses import dataclass

from tqdm import tqdm

from factify import Checker, InputError, Verdict
from factify.inputs.pair import Pair
from factify.labels import labels_meant
from factify.metrics import Scores, score
from factify.parallel import in_parallel
from train.data.example import Example


@dataclass(frozen=True)
class Prediction:
    example: Example
    outcome: Verdict | InputError

    @property
    def verdict(self) -> Verdict:
        if isinstance(self.outcome, InputError):
            raise self.outcome
        return self.outcome

    @property
    def is_scorable(self) -> bool:
        return isinstance(self.outcome, Verdict) and bool(self.example.label) and not self.example.pseudo

    @property
    def is_right(self) -> bool:
        return self.verdict.label in labels_meant(self.example.label)


def predict(checker: Checker, examples: Sequence[Example]) -> list[Prediction]:
    pairs = in_parallel(lambda example: Pair.or_error(*example.inputs), examples, ahead=4)
    outcomes = tqdm(checker.judge_all(pairs), "Checking", len(examples), unit="row", leave=False, delay=2)
    return [Prediction(example, outcome) for outcome, example in zip(outcomes, examples, strict=True)]


def scorable(predictions: Sequence[Prediction]) -> list[Prediction]:
    return [one for one in predictions if one.is_scorable]


def probabilities(predictions: Sequence[Prediction]) -> list[list[float]]:
    return [list(one.verdict.probabilities.values()) for one in predictions]


def scores_of(predictions: Sequence[Prediction]) -> Scores:
    return score([one.example.label for one in predictions], probabilities(predictions))
