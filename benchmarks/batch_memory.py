"""Peak memory and time of `factify batch` as the table grows."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from benchmarks.common import arguments, checks, show
from tests.tiny import write_csv

if __name__ == "__main__":
    given = arguments(__doc__, model="default", rows=500)
    rows, measured = checks(given.data, 500), []
    for count in (given.rows, 10 * given.rows):
        with tempfile.TemporaryDirectory() as folder:
            table = write_csv(Path(folder) / "rows.csv", list(islice(cycle(rows), count)))
            start = time.perf_counter()
            command = ["-m", "factify.cli", "batch", table, "-o", f"{folder}/out.csv", "--model", given.model]
            _, status, usage = os.wait4(subprocess.Popen([sys.executable, *command]).pid, 0)
            assert status == 0
            measured.append((time.perf_counter() - start, usage.ru_maxrss))
            show(f"{count:,} rows: peak memory, GB", usage.ru_maxrss / 1e6)
    show("ten times the rows: time", measured[1][0] / measured[0][0])
    show("ten times the rows: peak memory", measured[1][1] / measured[0][1])
