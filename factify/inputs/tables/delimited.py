"""CSV and TSV, in which a stray quotation mark costs at most its own row."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from factify.inputs.tables.layout import Layout
from factify.inputs.tables.records import HEADER_SEARCH_ROWS, ROW_CHARACTERS, GridRow, Record, names_in, under_header
from factify.inputs.tables.text_files import lines_of

# A header of one column fits them all. The first is then taken, so that commas in its claims stay text.
SEPARATORS = "\t,;|"
HEADER_CHARACTERS = 100_000
# Quotation marks that a row may hold beyond those around its cells, before the search for its end is given up.
SPARE_MARKS = 20
TOO_MANY_CELLS = "The row has more cells than the header; put text that holds the separator in quotes."
NEVER_CLOSED = "A quotation mark in the row is never closed; close it, or double it if it is text."
_QUOTED = ' *+"((?:[^"]++|"")*+)" *+'


def delimited_records(path: Path, encoding: str, layout: Layout) -> Iterator[Record]:
    csv.field_size_limit(2**31 - 1)
    above, separator, header = _find_header(path, encoding, layout)
    rows = _RowReader(islice(lines_of(path, encoding), above + 1, None), separator, len(header))
    return under_header(header, rows.numbered_from(above + 2), layout, path.name)


def _find_header(path: Path, encoding: str, layout: Layout) -> tuple[int, str, list[str]]:
    candidates = []
    for above, line in enumerate(islice(lines_of(path, encoding), HEADER_SEARCH_ROWS)):
        for separator in SEPARATORS:
            cells = next(csv.reader([line[:HEADER_CHARACTERS]], delimiter=separator, skipinitialspace=True), [])
            if layout.is_header(names_in(cells)):
                candidates.append((above, separator, names_in(cells)))
    if not candidates:
        raise layout.no_header(path.name)
    return max(candidates, key=lambda one: (layout.header_rank(one[2]), -one[0], len(one[2])))


class _RowReader:
    """Reads as `csv` does while the quoting is sound. Where it is not, one line is the row, and the rest are reread."""

    def __init__(self, lines: Iterator[str], separator: str, width: int) -> None:
        self.lines, self.separator, self.width = lines, separator, width
        self.put_back: deque[str] = deque()
        between = re.escape(separator)
        cell = f'(?:{_QUOTED}|(?! *")[^{between}\r\n]*+)'
        self.sound_row = re.compile(f"{cell}(?:{between}{cell})*+[\r\n]*")
        self.any_cell = re.compile(f"(?:{_QUOTED}| *+([^{between}]*+)){between}")

    def numbered_from(self, first: int) -> Iterator[GridRow]:
        for number in count(first):
            taken: list[str] = []
            cells = next(csv.reader(self._feed(taken), delimiter=self.separator, skipinitialspace=True), None)
            if cells is None:
                return
            problem = ""
            text = "".join(taken)
            if '"' in text and (not self.sound_row.fullmatch(text) or self._swallowed_rows(taken, cells)):
                self.put_back.extendleft(reversed(taken[1:]))
                cells, problem = self._line_alone(taken[0])
            if not problem and any(cell.strip() for cell in cells[self.width :]):
                problem = TOO_MANY_CELLS
            yield GridRow(number, cells, problem)

    def _feed(self, taken: list[str]) -> Iterator[str]:
        """The lines of one row, noted in `taken`. The bounds keep an open quotation from taking in the whole file."""
        characters = marks = 0
        while line := self.put_back.popleft() if self.put_back else next(self.lines, ""):
            taken.append(line)
            yield line
            characters += len(line)
            marks += line.replace('""', "").count('"')
            if characters > ROW_CHARACTERS or marks > 2 * self.width + SPARE_MARKS:
                return

    def _swallowed_rows(self, taken: list[str], cells: list[str]) -> bool:
        """Two stray marks make a sound cell of all between them. It shows in lines that are each a whole row."""
        lines = [line for line in taken if line.strip()]
        if self.width == 1 or sum(line.count('"') for line in lines) != 2:
            return False
        inside = sum(cell.count(self.separator) for cell in cells)
        # One comma in a cell is everyday text, and one tab is not.
        if inside < (1 if self.separator == "\t" else 2):
            return False
        if len(cells) != self.width and len(lines) > 1:
            lines = lines[1:]
        return all(map(self._is_whole_row, lines))

    def _is_whole_row(self, line: str) -> bool:
        cells = line.split(self.separator)
        punctuation = self.separator != "\t" and (f"{self.separator} " in line or re.search(r"\d,\d{3}\b", line))
        return len(cells) == self.width and not punctuation and any(len(cell.split()) > 2 for cell in cells)

    def _line_alone(self, line: str) -> tuple[list[str], str]:
        """The cells of a line in which a quotation mark that does not enclose a whole cell is text."""
        line = line.rstrip("\r\n")
        found = self.any_cell.findall(line + self.separator)
        cells = [quoted.replace('""', '"') or plain for quoted, plain in found]
        if self.separator == "\t" and len(cells) < self.width and line.count("\t") == self.width - 1:
            found = [("", plain) for plain in line.split("\t")]
            cells = line.split("\t")
        left_open = [plain.startswith('"') and plain.count('"') % 2 == 1 for _, plain in found]
        # Between tabs the cells are certain, unless the last one goes on in the next line.
        certain = self.separator == "\t" and len(cells) == self.width and not left_open[-1]
        return cells, NEVER_CLOSED if any(left_open) and not certain else ""
