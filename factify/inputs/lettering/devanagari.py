"""Reads lines of Devanagari, which the built-in reader cannot, with Tesseract where that is installed."""

import csv
import functools
import io
import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from PIL import Image, ImageOps

from factify.inputs.lettering.lines import Word

LINE_HEIGHT, MARGIN = 64, 16
# Tesseract finds Devanagari in any script, but is then less sure than this, out of 100.
SURE = 72
SECONDS_A_LINE = 10


@functools.cache
def can_read_devanagari() -> bool:
    return shutil.which("tesseract") is not None and "hin" in _tesseract("--list-langs").split()


def read_devanagari(strips: Sequence[np.ndarray]) -> list[list[Word]]:
    """The words in each picture of a line; none where it is not Devanagari."""
    if not strips or not can_read_devanagari():
        return [[] for _ in strips]
    first, *rest = map(_dark_on_light, strips)
    pages = io.BytesIO()
    first.save(pages, "TIFF", save_all=True, append_images=rest)
    options = ("-l", "hin+eng", "--psm", "7", "-c", "tessedit_create_tsv=1")
    table = _tesseract("stdin", "stdout", *options, data=pages.getvalue(), lines=len(strips))
    found: list[list[dict[str, str]]] = [[] for _ in strips]
    for row in csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
        if row["text"].strip():
            found[int(row["page_num"]) - 1].append(row)
    return [_words(rows, len(strip) / LINE_HEIGHT) for rows, strip in zip(found, strips, strict=True)]


def _words(rows: list[dict[str, str]], scale: float) -> list[Word]:
    sureness = [float(row["conf"]) for row in rows if re.search("[\u0904-\u0939]", row["text"])]
    if len(sureness) <= len(rows) / 3 or fmean(sureness) < SURE:
        return []
    lefts = [int(row["left"]) - MARGIN for row in rows]
    return [
        Word(row["text"], left * scale, (left + int(row["width"])) * scale)
        for row, left in zip(rows, lefts, strict=True)
    ]


def _dark_on_light(strip: np.ndarray) -> Image.Image:
    grey = Image.fromarray(strip.astype(np.uint8)).convert("L")
    if np.median(np.asarray(grey)) < np.asarray(grey).mean():
        grey = ImageOps.invert(grey)
    grey = grey.resize((round(grey.width * LINE_HEIGHT / grey.height), LINE_HEIGHT), Image.Resampling.BICUBIC)
    return ImageOps.expand(grey, MARGIN, int(np.median(np.asarray(grey))))


def _tesseract(*arguments: str, data: bytes = b"", lines: int = 1) -> str:
    """Nothing if it fails, which leaves the lines reported as unread."""
    # Its threads cost more than they save on a few lines.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    try:
        command, patience = ["tesseract", *arguments], SECONDS_A_LINE * lines
        done = subprocess.run(command, input=data, env=environment, timeout=patience, capture_output=True, check=True)
    except (OSError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode("utf-8")
