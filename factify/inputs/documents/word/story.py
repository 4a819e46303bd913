"""Turns one part of a Word file (its body, its notes, a header) into paragraphs and tables.

An element that is not named here is read through, so text counts whatever it is wrapped in: an insertion, a field,
a content control, a link or a smart tag.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from factify.inputs.documents.grids import MOST_COLUMNS, Cell, table_blocks
from factify.inputs.documents.lines import finished, lowered, raised
from factify.inputs.documents.word.package import Event
from factify.inputs.documents.word.styles import PROPERTIES, Numbering, Properties, is_on, number

_UNSHOWN = frozenset(
    "del moveFrom rPrChange pPrChange tcPrChange trPrChange tblPrChange sectPrChange sdtPr sdtEndPr rt tabs".split()
)
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# The signs of the Symbol and Wingdings fonts that bear on what a sentence says.
_SYMBOLS = {
    "Symbol": {"2D": "−", "3C": "<", "3E": ">", "6D": "µ", "A3": "≤", "B0": "°", "B1": "±", "B3": "≥", "B4": "×"}
    | {"B9": "≠", "BB": "≈", "25": "%", "61": "α", "62": "β", "67": "γ", "44": "Δ"},
    "Wingdings": {"6F": "☐", "A8": "☐", "78": "☒", "FD": "☒", "FE": "☑", "FB": "✗", "FC": "✓", "E0": "→"},
}
# How far a figure must be lifted to be a superscript, in half points.
LEAST_LIFT = 4


@dataclass
class Shared:
    """What the parts of one file have in common."""

    styles: dict[str, Properties]
    numbering: Numbering
    # The mark of each note that shown text refers to, by its kind and id.
    marks: dict[tuple[str, str], str] = field(default_factory=dict)


@dataclass(slots=True)
class _Paragraph:
    pieces: list[str]
    properties: Properties = field(default_factory=dict)
    # What its text boxes hold.
    boxes: list[str] = field(default_factory=list)
    joins_the_next: bool = False


@dataclass(slots=True)
class _Row:
    cells: list[Cell] = field(default_factory=list)
    deleted: bool = False


class Story:
    def __init__(self, shared: Shared, embedded: Callable[[str], list[str]]) -> None:
        """`embedded` gives the blocks of another part, such as a diagram, by the id of the link to it."""
        self.blocks: list[str] = []
        self.notes: dict[tuple[str, str], list[str]] = {}
        # Whether each is a header or a footer, and the id of the link to it.
        self.margins: list[tuple[str, str]] = []
        self._shared, self._embedded = shared, embedded
        self._open = [""]
        self._targets = [self.blocks]
        self._paragraphs = [_Paragraph([])]
        self._carried: list[str] = []
        self._runs: list[Properties] = [{}]
        self._tables = [[_Row([Cell()])]]
        # For each open field, whether its instruction is being read and not yet its result.
        self._fields: list[bool] = []
        self._form: Properties = {}
        self._choices: list[str] = []
        self._choice_was_read = False

    def read(self, events: Iterable[Event]) -> "Story":
        stream = iter(events)
        for starts, name, attributes, text in stream:
            if not starts:
                self._end(self._open.pop(), text)
            elif name in _UNSHOWN or (name == "Fallback" and self._choice_was_read):
                if name in ("del", "moveFrom"):
                    self._note_deletion()
                _skip(stream)
            else:
                self._start(name, attributes)
                self._open.append(name)
        self.blocks += _lines(self._carried)
        return self

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if name == "r":
            self._runs.append({})
        elif name == "p":
            self._paragraphs.append(_Paragraph(self._carried))
            self._carried = []
        elif name in PROPERTIES:
            if self._open[-2:] == ["r", "rPr"]:
                self._runs[-1][name] = attributes.get("val", "")
            elif self._open[-1] in ("pPr", "numPr"):
                self._paragraphs[-1].properties[name] = attributes.get("val", "")
        elif name in _CHARACTERS:
            self._write(_CHARACTERS[name])
        else:
            self._start_in_table(name, attributes.get("val"))
            self._start_in_field(name, attributes)
            self._start_other(name, attributes)

    def _start_in_table(self, name: str, value: str | None) -> None:
        row = self._tables[-1][-1]
        match name:
            case "tbl":
                self._tables.append([_Row()])
            case "tr":
                self._tables[-1].append(_Row())
            case "tc":
                row.cells.append(Cell())
                self._targets.append(row.cells[-1].lines)
            case "gridBefore" if number(value) > 0:
                row.cells.append(Cell(columns=min(number(value), MOST_COLUMNS)))
            case "gridSpan" if row.cells:
                row.cells[-1].columns = min(max(1, number(value)), MOST_COLUMNS)
            case "vMerge" if row.cells and value != "restart":
                # Word does not show what the lower part of a merged cell holds.
                row.cells[-1].continues = True
                self._targets[-1] = []

    def _start_in_field(self, name: str, attributes: dict[str, str]) -> None:
        match name, attributes.get("fldCharType"):
            case "fldChar", "begin":
                self._fields.append(True)
                self._form, self._choices = {}, []
            case "fldChar", "separate" if self._fields:
                self._fields[-1] = False
            case "fldChar", "end" if self._fields:
                self._fields.pop()
            case "checked" | "default" | "result", _:
                self._form[name] = attributes.get("val", "")
            case "listEntry", _:
                self._choices.append(attributes.get("val", ""))

    def _start_other(self, name: str, attributes: dict[str, str]) -> None:
        match name:
            case "txbxContent":
                self._targets.append(self._paragraphs[-1].boxes)
            case "footnote" | "endnote":
                self._targets.append(self.notes.setdefault((name, attributes.get("id", "")), []))
            case "footnoteReference" | "endnoteReference" if self._look() is not None:
                marks, note = self._shared.marks, (name.removesuffix("Reference"), attributes.get("id", ""))
                self._paragraphs[-1].pieces.append(raised(marks.setdefault(note, f"[{len(marks) + 1}]")))
            case "headerReference" | "footerReference":
                self.margins.append((name.removesuffix("Reference"), attributes.get("id", "")))
            case "relIds":
                self._paragraphs[-1].boxes += self._embedded(attributes.get("dm", ""))
            case "altChunk":
                self._targets[-1] += self._embedded(attributes.get("id", ""))
            case "sym":
                signs = _SYMBOLS.get(attributes.get("font", ""), {})
                self._write(signs.get(attributes.get("char", "")[-2:].upper(), " "))
            case "Choice":
                # An emoji is the one thing whose text is only in the fallback for older programs.
                self._choice_was_read = attributes.get("Requires") != "w16se"
            case "num" | "den":
                self._write(" " if name == "num" else "/")

    def _end(self, name: str, text: str) -> None:
        match name:
            case "t":
                self._write(text.replace("\n", " "))
            case "r":
                self._runs.pop()
            case "p":
                self._end_paragraph()
            case "tc" | "txbxContent" | "footnote" | "endnote":
                self._targets.pop().extend(_lines(self._carried))
                self._carried = []
            case "tbl":
                self._targets[-1] += table_blocks([row.cells for row in self._tables.pop() if not row.deleted])
            case "checkBox":
                ticked = is_on(self._form.get("checked", self._form.get("default")))
                self._paragraphs[-1].pieces.append("☒" if ticked else "☐")
            case "ddList":
                chosen = number(self._form.get("result", self._form.get("default")))
                self._paragraphs[-1].pieces += self._choices[chosen : chosen + 1]

    def _end_paragraph(self) -> None:
        paragraph = self._paragraphs.pop()
        if paragraph.joins_the_next:
            self._carried = paragraph.pieces
        elif paragraph.pieces and (lines := _lines(paragraph.pieces)):
            properties = self._style(paragraph.properties.get("pStyle")) | paragraph.properties
            lines[0] = f"{self._shared.numbering.next_label(properties)} {lines[0]}".lstrip()
            self._targets[-1] += lines
        self._targets[-1] += paragraph.boxes

    def _note_deletion(self) -> None:
        if self._open[-1] == "trPr":
            self._tables[-1][-1].deleted = True
        elif self._open[-2:] == ["pPr", "rPr"]:
            self._paragraphs[-1].joins_the_next = True

    def _write(self, text: str) -> None:
        if (look := self._look()) is None:
            return
        is_lifted = text.isdigit() and number(look.get("position")) >= LEAST_LIFT
        if look.get("vertAlign") == "superscript" or is_lifted or "sup" in self._open:
            text = raised(text)
        elif look.get("vertAlign") == "subscript" or "sub" in self._open:
            text = lowered(text)
        self._paragraphs[-1].pieces.append(text)

    def _look(self) -> Properties | None:
        """The formatting of the run being read, or None if it is hidden, struck out or a field's instruction."""
        run = self._runs[-1]
        look = self._style(self._paragraphs[-1].properties.get("pStyle")) | self._style(run.get("rStyle")) | run
        unshown = look and any(is_on(look.get(name)) for name in ("vanish", "strike", "dstrike"))
        return None if unshown or any(self._fields[-10:]) else look

    def _style(self, name: str | None) -> Properties:
        return self._shared.styles.get(name, {}) if name else {}


def _lines(pieces: list[str]) -> list[str]:
    return [line for line in map(finished, "".join(pieces).split("\n")) if line]


def _skip(stream: Iterator[Event]) -> None:
    """Passes over the element that has just started."""
    depth = 1
    for event in stream:
        depth += 1 if event.starts else -1
        if not depth:
            return
