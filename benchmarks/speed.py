"""One check, an explanation and a batch in Python, and a cold `factify check`, against the paper's encoders."""

import subprocess
import sys
import tracemalloc
from statistics import fmean, median

from benchmarks.common import arguments, checks, median_seconds, paper_pass, record, seconds
from benchmarks.inputs import PICTURES, enlarged, prose
from factify import Checker
from tests.tiny import flags


def python_peak(work, *values):
    tracemalloc.start()
    work(*values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def cold(*command):
    return seconds(subprocess.run, [sys.executable, *command], check=True, capture_output=True)


if __name__ == "__main__":
    given = arguments(__doc__, rows=48)
    checker, paper, rows = Checker.from_pretrained("default"), paper_pass(), checks(given.data, given.rows)

    def check(row):
        return checker.check(**row)

    # In turn, so that both see the machine in the same state.
    check(rows[0]), paper()
    timed = [(seconds(check, row), number % 8 == 0 and seconds(paper)) for number, row in enumerate(rows)]
    ours, yardstick = [one for one, _ in timed], median(theirs for _, theirs in timed if theirs)
    figures = {
        "yardstick": yardstick,
        "check": median(ours),
        "median_ratio": yardstick / median(ours),
        "mean_ratio": yardstick / fmean(ours),
        "explanation": median_seconds(lambda row: checker.explain(**row), rows[:6]) / yardstick,
        "batch": sum(ours) / seconds(list, checker.check_many(rows)),
    }
    row = rows[0]
    longer = [row | {"document": prose(given.data, length) + row["document"]} for length in (10**5, 10**6, 10**7)]
    larger = [row | {name: enlarged(row[name], megapixels) for name in PICTURES} for megapixels in (1, 10, 50)]
    figures["documents"] = [median_seconds(check, [one]) / median(ours) for one in longer]
    figures["bytes_a_character"] = [python_peak(check, one) / len(one["document"]) for one in longer[:2]]
    figures["pictures"] = [median_seconds(check, [one]) / median(ours) for one in larger]
    starts = [
        (cold("-m", "factify.cli", "check", *flags(one)), cold("-c", "from benchmarks.common import *; paper_pass()()"))
        for one in rows[:3]
    ]
    figures["cold"], theirs = map(median, zip(*starts, strict=True))
    record("speed", figures | {"cold_ratio": figures["cold"] / theirs})
