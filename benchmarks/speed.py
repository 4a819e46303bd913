"""One check, an explanation and a batch in Python, and a cold `factify check`, against the paper's encoders."""

import io
import subprocess
import sys
import tracemalloc
from statistics import median

from PIL import Image

from benchmarks.common import arguments, checks, median_seconds, paper_pass, seconds, show, text_rows
from factify import Checker


def enlarged(path, megapixels):
    image, buffer = Image.open(path).convert("RGB"), io.BytesIO()
    scale = (megapixels * 1e6 / (image.width * image.height)) ** 0.5
    image.resize((int(image.width * scale), int(image.height * scale))).save(buffer, "JPEG")
    return buffer.getvalue()


def python_peak(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


if __name__ == "__main__":
    given = arguments(__doc__, rows=32)
    checker, paper, rows = Checker.from_pretrained("default"), paper_pass(), checks(given.data, given.rows)

    def check(row):
        return checker.check(**row)

    # In turn, so that both see the machine in the same state.
    check(rows[0]), paper()
    timed = [(seconds(check, row), number % 8 == 0 and seconds(paper)) for number, row in enumerate(rows)]
    usual, yardstick = median(ours for ours, _ in timed), median(theirs for _, theirs in timed if theirs)
    show("a check, seconds", usual)
    show("the paper's encoders, seconds", yardstick)
    show("the paper's encoders over a check", yardstick / usual)
    show(
        "an explanation over the paper's encoders",
        median_seconds(lambda row: checker.explain(**row), rows[:6]) / yardstick,
    )
    show("a loop over check, over check_many", sum(ours for ours, _ in timed) / seconds(list, checker.check_many(rows)))

    prose, row = "\n".join(one["document"] for one in text_rows(given.data, "long_sources")) * 2, rows[0]
    base = median_seconds(check, [row] * 3)
    for length in (28_000, 1_000_000, 5_000_000):
        longer = row | {"document": prose[: length - len(row["document"])] + row["document"]}
        show(
            f"a document of {length:,} characters, over the same check without", median_seconds(check, [longer]) / base
        )
        show("  Python's peak memory, bytes a character", python_peak(lambda longer=longer: check(longer)) / length)
    for megapixels in (1, 10, 50):
        larger = row | {name: enlarged(row[name], megapixels) for name in ("claim_image", "document_image")}
        show(f"two pictures of {megapixels} megapixels, over the same check", median_seconds(check, [larger]) / base)

    flags = [text for name, value in row.items() for text in (f"--{name.replace('_', '-')}", value)]
    cold = [
        seconds(subprocess.run, [sys.executable, *command], check=True, capture_output=True)
        for command in (
            ["-m", "factify.cli", "check", *flags],
            ["-c", "from benchmarks.common import *; paper_pass()()"],
        )
    ]
    show("a cold `factify check`, seconds", cold[0])
    show("a cold `factify check`, over a cold pass of the paper's encoders", cold[0] / cold[1])
