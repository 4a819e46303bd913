"""The results as a table: our answer to each row, then the row's own cells."""

import datetime
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from factify.batch.judging import Result
from factify.errors import InputError
from factify.inputs.tables.layout import plain_name
from factify.inputs.tables.records import cell_text
from factify.inputs.tables.rows import Row
from factify.inputs.tables.spreadsheet import RESULT_COLUMNS, fitted, write_table, write_workbook
from factify.inputs.tables.table import Table
from factify.labels import LABELS, STANCES
from factify.verdict import Verdict
from factify.weighing import Weighing
from factify.wording import finding_in_words

# Our cells for one row, by column. One that does not apply is left out.
Answer = Mapping[str, Any]

LIBRARY_COLUMNS = ("library_summary", "library_source", "library_id", "library_url", "library_date", "library_rating")
NOT_CHECKED = "Not checked"
UNCHECKED: Answer = {"finding": NOT_CHECKED, "error": "The batch was stopped before this row."}
# A spreadsheet keeps 15 digits of a number, and a post's Id has more.
LARGEST_NUMBER = 10**15
_WIDE = ("claim", "document", "decidingpassage", "claimfrompicture", "librarysummary")


def answer_to(result: Result) -> Answer:
    outcome = result.outcome
    if isinstance(outcome, InputError):
        answer: dict[str, Any] = {"error": _one_line(str(outcome))}
    elif isinstance(outcome, Weighing):
        answer = _library_cells(outcome)
    else:
        answer = _verdict_cells(outcome)
    if result.claim != result.row.claim:
        answer["claim_from_picture"] = _one_line(result.claim)
    return answer


class ResultsTable:
    def __init__(self, table: Table, with_library: bool) -> None:
        self.ours = [*RESULT_COLUMNS, "sheet_row", "finding", "deciding_passage"]
        self.ours += ["sheet"] if table.has_sheets else []
        self.ours += ["claim_from_picture"] if table.lacks_claims else []
        self.ours += LIBRARY_COLUMNS if with_library else []
        self._id_column = table.column_for("id")
        self._own = _renamed([name for name in table.columns if name != self._id_column], self.ours)
        self.columns = [*self.ours, *self._own.values()]

    def id_of(self, row: Row) -> str:
        """Among a table's own Ids, none is made up."""
        return row.id if row.has_id or not self._id_column else ""

    def line(self, row: Row, answer: Answer) -> dict[str, Any]:
        own = {title: _own_value(row.cells.get(name)) for name, title in self._own.items()}
        return {**answer, "Id": fitted(self.id_of(row)), "sheet_row": row.number, "sheet": row.sheet} | own

    def write(self, path: Path, answered: Iterable[tuple[Row, Answer]]) -> None:
        lines = (self.line(row, answer) for row, answer in answered)
        if is_workbook(path):
            widths = {name: 60 if plain_name(name) in _WIDE else max(12, len(name) + 4) for name in self.columns}
            write_workbook(path, widths | {"Category": 24}, lines)
        else:
            write_table(path, self.columns, lines)


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def _verdict_cells(verdict: Verdict) -> dict[str, Any]:
    passage = verdict.evidence[0].text if verdict.evidence and verdict.evidence_bears else ""
    return {
        "Category": verdict.label,
        **{label: round(verdict.probabilities[label], 6) for label in LABELS},
        "needs_review": str(verdict.needs_review),
        "finding": finding_in_words(verdict.label),
        "deciding_passage": _one_line(passage),
    }


def _library_cells(weighing: Weighing) -> dict[str, Any]:
    cells = {}
    if deciding := weighing.deciding:
        # A disagreement has no one label, and a fact-check that restates a rumour reads as if it supported it.
        if weighing.finding in STANCES:
            cells = _verdict_cells(deciding.verdict)
        source = deciding.source
        facts = (source.name, source.id, source.url, source.date, source.rating)
        cells |= dict(zip(LIBRARY_COLUMNS[1:], map(_one_line, facts), strict=True))
        cells["deciding_passage"] = _one_line(deciding.quote)
    summary = {"library_summary": _one_line(weighing.sentence), "needs_review": str(weighing.needs_review)}
    return cells | summary | {"finding": weighing.words}


def _renamed(names: list[str], ours: list[str]) -> dict[str, str]:
    """Each of the user's columns with its title in the results."""
    clashing = set(map(plain_name, ours))
    titles: dict[str, str] = {}
    for name in names:
        title = name
        while plain_name(title) in clashing or (title != name and title in (*names, *titles.values())):
            title += " (yours)"
        titles[name] = title
    return titles


def _own_value(value: Any) -> Any:
    """Numbers and dates stay what they are, so that they still sort and add up."""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date()
    is_number = isinstance(value, int | float | Decimal) and -LARGEST_NUMBER < value < LARGEST_NUMBER
    return value if is_number or isinstance(value, datetime.date | datetime.time) else fitted(cell_text(value))


def _one_line(text: str) -> str:
    return fitted(" ".join(text.split()))
