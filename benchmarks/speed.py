"""One check, an explanation and a batch in Python, and a cold `factify check`, against the paper's encoders."""

import subprocess
import sys
import tracemalloc
from statistics import fmean, median

from benchmarks.common import arguments, checks, median_seconds, paper_pass, peak_gigabytes, record, seconds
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

    quick = Checker.from_pretrained("quick")
    # In turn, so that all see the machine in the same state.
    check(rows[0]), quick.check(**rows[0]), paper()
    ours, quicker, theirs = [], [], []
    for number, row in enumerate(rows):
        ours.append(seconds(check, row))
        quicker.append(seconds(quick.check, **row))
        theirs += [seconds(paper)] if number % 8 == 0 else []
    yardstick, usual = median(theirs), fmean(ours)
    figures = {
        "yardstick": yardstick,
        "check": usual,
        "mean_ratio": yardstick / usual,
        "median_ratio": yardstick / median(ours),
        "quick_check": fmean(quicker),
        "quick_ratio": yardstick / fmean(quicker),
        "explanation": sum(seconds(checker.explain, **row) for row in rows[:8]) / sum(ours[:8]),
        "batch": sum(ours) / seconds(list, checker.check_many(rows)),
    }
    row = rows[0]
    longer = [row | {"document": prose(given.data, length) + row["document"]} for length in (10**5, 10**6, 10**7)]
    larger = [row | {name: enlarged(row[name], megapixels) for name in PICTURES} for megapixels in (1, 10, 50)]
    figures["documents"] = [median_seconds(check, [one]) / usual for one in longer]
    figures["bytes_a_character"] = [python_peak(check, one) / len(one["document"]) for one in longer[:2]]
    figures["pictures"] = [median_seconds(check, [one]) / usual for one in larger]
    figures["memory"] = peak_gigabytes("-m", "factify.cli", "check", *flags(row))
    figures["cold"] = median(cold("-m", "factify.cli", "check", *flags(one)) for one in rows[:3])
    record(f"speed_{checker.hardware[1]}", figures)
