"""Runs the benchmarks, each in a process of its own, and writes docs/benchmarks.md from their figures."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import jinja2

from benchmarks.common import RESULTS

PARTS = (
    *("quality", "untouched", "baselines", "paper", "changes", "post_text", "faithfulness", "library"),
    *("judging_words", "small_fit", "adding"),
    *("speed", "interfaces", "features", "training", "source_files", "batch_memory", "review_queue"),
    *("load", "limits", "backup", "rehearsal"),
)
PAGE = RESULTS.parents[1] / "docs" / "benchmarks.md"


def against(value, least=None, most=None, style=".3f"):
    """Two table cells: the figure, marked if it misses its target, and the target."""
    target = f"At least {least}" if most is None else f"At most {most}"
    if jinja2.is_undefined(value):
        return f"Not measured | {target}"
    return f"{marked(value, least, most, style)} | {target}"


def marked(value, least=None, most=None, style=".1f"):
    missed = value < least if most is None else value > most
    return f"{value:{style}}{', **missed**' * missed}"


def rounded(value, places=2):
    return "Not measured" if jinja2.is_undefined(value) else f"{value:.{places}f}"


def page():
    figures = {path.stem: json.loads(path.read_text(encoding="utf-8")) for path in RESULTS.glob("*.json")}
    environment = jinja2.Environment(undefined=jinja2.ChainableUndefined, trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {"against": against, "marked": marked, "f": rounded}
    return environment.from_string(Path(__file__).with_name("page.md.jinja").read_text("utf-8")).render(
        figures, parts=dict(sorted(figures.items()))
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", help="the folder that holds text/, photo_pairs/ and five_classes/")
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS, help="the others keep their last figures")
    given = parser.parse_args()
    for name in given.only:
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", given.data], check=True)
    PAGE.write_text(page(), encoding="utf-8")
