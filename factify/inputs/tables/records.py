"""What every format is read into: a row's cells under their column names."""

import datetime
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from factify.inputs import limits
from factify.inputs.pair import encodable
from factify.inputs.tables.layout import MAIN_FIELDS, UNNAMED_FIRST, Layout, plain_name, two_columns
from factify.inputs.tables.spreadsheet import ORIGIN_COLUMN, are_results, unguard

# How far down a header is looked for, below a title or notes.
HEADER_SEARCH_ROWS = 30
# Room for a document that is over its limit, so that it costs only its own row.
ROW_CHARACTERS = 2 * limits.DOCUMENT_CHARACTERS

# Takes a sentence on how the table was read, for the user.
Say = Callable[[str], object]


class Record(NamedTuple):
    number: int
    cells: Mapping[str, Any]
    problem: str = ""
    sheet: str = ""


class GridRow(NamedTuple):
    number: int
    cells: Sequence[Any]
    problem: str = ""


def under_header(header: Sequence[Any], rows: Iterable[GridRow], layout: Layout, table: str) -> Iterator[Record]:
    titles = names_in(header)
    names = _distinct(titles, layout, table)
    ours = plain_name(ORIGIN_COLUMN) in map(plain_name, names) or are_results(names)
    for number, values, problem in rows:
        if names_in(values[:1]) == titles[:1] and names_in(values) == titles:
            continue
        cells = {}
        for place, (name, value) in enumerate(zip_longest(names, values), 1):
            if name or value not in (None, ""):
                cells[name or f"Column {place}"] = unguard(value) if ours and isinstance(value, str) else value
        yield Record(number, cells, problem)


def names_in(cells: Iterable[Any]) -> list[str]:
    return [cell_text(cell).strip() for cell in cells]


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return encodable(value).replace("\r\n", "\n")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return "\n".join(map(cell_text, value))
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    # Excel keeps a date as its midnight.
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return encodable(str(value))


def _distinct(titles: Sequence[str], layout: Layout, table: str) -> list[str]:
    names: dict[str, int] = {}
    distinct = []
    for title in [titles[0] or UNNAMED_FIRST, *titles[1:]]:
        names[title] = names.get(title, 0) + 1
        repeated = title and names[title] > 1
        if repeated and (meaning := layout.meaning(title)) in MAIN_FIELDS:
            raise two_columns(table, str(meaning))
        distinct.append(f"{title} ({names[title]})" if repeated else title)
    return distinct
