"""Peak memory and time of `factify batch` as the table and its pictures grow, of a large CSV and of a long claim."""

import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.common import arguments, checks, children_seconds, peak_gigabytes, record
from factify.inputs import limits
from tests import tiny
from train.api import fit

FORTY_MEGAPIXELS, NEARLY_120_MEGAPIXELS = (7746, 5164), (13_400, 8_950)
EXPLAIN = (
    "import sys; from factify import Checker; claim = ('大桥周一关闭维修。' * 3000)[: int(sys.argv[1])]; "
    "Checker.from_pretrained('default').explain(claim, '大桥已经开放。' * 200)"
)
FIRST_ROW = "import sys; from factify.inputs.tables.rows import read_rows; next(read_rows(sys.argv[1]))"


def tiny_model(folder):
    """The real one would take an hour, and its weights would hide any growth."""
    tiny.save_encoders(folder)
    table = tiny.write_csv(folder / "train.csv", tiny.make_rows(folder))
    return fit(table, folder / "model", **tiny.overrides(folder, "default")).folder


def batch(folder, model, rows, count):
    """The processor seconds and gigabytes that `count` of these rows take."""
    table = tiny.write_csv(folder / "rows.csv", list(islice(cycle(rows), count)))
    start = children_seconds()
    peak = peak_gigabytes("-m", "factify.cli", "batch", table, "-o", folder / "out.csv", "--model", model)
    return children_seconds() - start, peak


def large_pictures(folder, model, size, *counts):
    """Gigabytes more than one row, for rows with two constructed PNGs each."""
    tiny.photo(0).resize(size).save(folder / "large.png", compress_level=1)
    row = {"claim": "The bridge opened.", "document": "It opened.", "claim_image": "large.png"}
    one, *more = (batch(folder, model, [row | {"document_image": "large.png"}], count)[1] for count in (1, *counts))
    return {str(count): peak - one for count, peak in zip(counts, more, strict=True)}


def long_claim():
    """Gigabytes more that the default model takes to explain the longest claim, in Chinese, than a short one."""
    short, longest = (peak_gigabytes("-c", EXPLAIN, str(length)) for length in (20, limits.CLAIM_CHARACTERS))
    return longest - short


def first_row(folder, megabytes):
    """Gigabytes that reading the first row of a constructed CSV takes, Python's own included."""
    line = ("The café is open.," + "It opened on Monday. " * 47).ljust(998) + "\n"
    with (folder / "large.csv").open("w", encoding="utf-8") as file:
        file.write("claim,document\n")
        file.writelines(line for _ in range(1000 * megabytes))
    return peak_gigabytes("-c", FIRST_ROW, folder / "large.csv")


if __name__ == "__main__":
    given = arguments(__doc__, rows=100)
    rows = checks(given.data, 500)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = tiny_model(folder)
        (short, least), (long, most) = (batch(folder, model, rows, count) for count in (given.rows, 10 * given.rows))
        figures = {"rows": given.rows, "time": long / short, "memory": most / least}
        figures["large_pictures"] = large_pictures(folder, model, FORTY_MEGAPIXELS, 16, 160)
        figures["largest_pictures"] = large_pictures(folder, model, NEARLY_120_MEGAPIXELS, 16)
        figures["long_claim"] = long_claim()
        figures["first_row"] = {str(megabytes): first_row(folder, megabytes) for megabytes in (200, 2000)}
    record("batch_memory", figures)
