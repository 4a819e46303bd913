"""Whether the ranker's words of judgement earn their place: the default model on dev sets, with and without them."""

from unittest.mock import patch

from benchmarks.common import arguments, record
from benchmarks.scoring import refuted_as_supported, set_score
from benchmarks.verdicts import checker, judged
from factify.labels import stance_of

SETS = ("desk", "debunks", "fact_checks", "news")


def scores(name, rows, verdicts):
    answers = [stance_of(verdict.label) for verdict in verdicts]
    return {"score": set_score(name, rows, answers), "as_supported": refuted_as_supported(rows, answers)}


def compared(data, name):
    rows, verdicts = judged("default", data, name)
    with patch("factify.passages.ranker.JUDGING_BONUS", 0.0):
        without = list(checker("default").check_many(rows))
    return {"with": scores(name, rows, verdicts), "without": scores(name, rows, without)}


if __name__ == "__main__":
    folder = arguments(__doc__).data
    record("judging_words", {"sets": {name: compared(folder, name) for name in SETS}})
