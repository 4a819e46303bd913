"""JSON Lines, and one JSON array of objects."""

import json
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from factify.errors import InputError
from factify.inputs.tables.records import ROW_CHARACTERS, Record
from factify.inputs.tables.text_files import lines_of, open_text

PIECE_CHARACTERS = 2**16
_ARRAY = re.compile(r"\s*\[(?=\s*[{\]])")
_BETWEEN = re.compile(r"[\s,]*")


def json_records(path: Path, encoding: str) -> Iterator[Record]:
    with open_text(path, encoding) as file:
        opening = _ARRAY.match(file.read(PIECE_CHARACTERS))
    values = _array(path, encoding, opening.end()) if opening else _lines(path, encoding)
    for number, value in values:
        if isinstance(value, dict):
            yield Record(number, value)
        else:
            yield Record(number, {}, "The row is not one JSON object; write one object a line, or an array of them.")


def _lines(path: Path, encoding: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines_of(path, encoding), 1):
        if line.strip():
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError):
                yield number, None


def _array(path: Path, encoding: str, opening: int) -> Iterator[tuple[int, Any]]:
    """`json.load` would hold the whole file, several times over."""
    decoder, text, at = json.JSONDecoder(), "", 0
    with open_text(path, encoding) as file:
        file.read(opening)
        for number in count(1):
            while True:
                at = _BETWEEN.match(text, at).end()  # type: ignore[union-attr]
                if text.startswith("]", at):
                    if (text[at + 1 :] + file.read(PIECE_CHARACTERS)).strip():
                        raise InputError(f'"{path.name}" goes on after its JSON array ends; join its rows into one.')
                    return
                try:
                    value, at = decoder.raw_decode(text, at)
                    break
                except (ValueError, RecursionError):
                    text, at = text[at:], 0
                # The row may only be unfinished. Doubling what is held keeps the retries linear.
                more = file.read(max(PIECE_CHARACTERS, len(text))) if len(text) < ROW_CHARACTERS else ""
                if not more:
                    raise InputError(f'"{path.name}" is cut off or not valid JSON at its row {number}; save it again.')
                text += more
            yield number, value
