"""Peak memory and time of `factify batch` as the table grows."""

import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from benchmarks.common import arguments, checks, peak_gigabytes, record
from tests import tiny
from train.fit import fit_tables
from train.recipe import load_recipe


def tiny_model(folder):
    """The real one would take an hour, and its weights would hide any growth."""
    tiny.save_encoders(folder)
    table = tiny.write_csv(folder / "train.csv", tiny.make_rows(folder))
    fit_tables(load_recipe("default", **tiny.overrides(folder, "default")), [str(table)], [], folder / "model")
    return folder / "model"


if __name__ == "__main__":
    given = arguments(__doc__, rows=500)
    rows, measured = checks(given.data, 500), []
    with tempfile.TemporaryDirectory() as folder:
        model = tiny_model(Path(folder))
        for count in (given.rows, 10 * given.rows):
            table = tiny.write_csv(Path(folder) / "rows.csv", list(islice(cycle(rows), count)))
            start = time.perf_counter()
            command = ["-m", "factify.cli", "batch", table, "-o", f"{folder}/{count}.csv", "--model", model]
            peak = peak_gigabytes(*command)
            measured.append((time.perf_counter() - start, peak))
    (short, least), (long, most) = measured
    record("batch_memory", {"rows": given.rows, "time": long / short, "memory": most / least})
