"""A model's verdicts on the rows of a table."""

from collections.abc import Sequence

from tqdm import tqdm

from factify import Checker, InputError, Verdict
from factify.inputs.pair import Pair
from factify.parallel import in_parallel
from train.data.tables import Example


def predict(checker: Checker, examples: Sequence[Example]) -> list[Verdict | InputError]:
    pairs = in_parallel(_pair, examples, ahead=4)
    return list(tqdm(checker.judge_all(pairs), "Checking", len(examples), unit="row", leave=False, delay=2))


def _pair(example: Example) -> Pair | InputError:
    try:
        return example.pair()
    except InputError as error:
        return error
