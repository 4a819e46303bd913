"""Runs the benchmarks, each in a process of its own, and writes docs/benchmarks.md from their figures."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import jinja2

from benchmarks.common import RESULTS

PARTS = (
    *("quality", "baselines", "paper", "held_out", "faithfulness", "speed", "interfaces", "features"),
    *("training", "batch_memory", "review_queue", "load", "limits", "rehearsal"),
)
PAGE = RESULTS.parents[1] / "docs" / "benchmarks.md"


def against(value, least=None, most=None, style=".3f"):
    """Two table cells: the figure, marked if it misses its target, and the target."""
    missed = value < least if most is None else value > most
    target = f"At least {least}" if most is None else f"At most {most}"
    return f"{value:{style}}{', **missed**' * missed} | {target}"


def page():
    figures = {part: json.loads((RESULTS / f"{part}.json").read_text(encoding="utf-8")) for part in PARTS}
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"against": against, "f": lambda value, places=2: f"{value:.{places}f}"}
    return environment.from_string(Path(__file__).with_name("page.md.jinja").read_text("utf-8")).render(figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", help="the folder that holds text/, photo_pairs/ and five_classes/")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS, help="the others keep their last figures")
    given = parser.parse_args()
    for name in given.only:
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", given.data], check=True)
    PAGE.write_text(page(), encoding="utf-8")
