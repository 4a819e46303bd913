"""What a table's columns mean, by their names or by the user's mapping."""

import functools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from factify.errors import InputError
from factify.inputs.tables.spreadsheet import ORIGIN_COLUMN
from factify.labels import parse_label

# Two columns for one of these would leave the row in doubt.
MAIN_FIELDS = ("id", "claim", "document", "claim_image", "document_image", "label")
FIELDS = (
    *MAIN_FIELDS,
    "claim_ocr",
    "document_ocr",
    ORIGIN_COLUMN,
    "confidence",
    "group",
    "note",
    "evidence",
    "at_fault",
    "review_status",
    "review_decisions",
)
# What pandas calls an index that it wrote with no name. The Factify files have their Ids in one.
UNNAMED_FIRST = "Unnamed: 0"
PICTURE_WORD = "(?:image|img|picture|pic|photo|screenshot)s?"

_EXACT_NAMES = {name.replace("_", ""): name for name in FIELDS} | {"category": "label"}
_NEAR_NAMES = {
    re.compile(f"(?:{side}{PICTURE_WORD}|{PICTURE_WORD}(?:ofthe|of)?{side})(?:url|link|path|file|filename|name)?"): name
    for name, side in {"claim_image": "(?:claim|post)s?", "document_image": "(?:document|doc|source)s?"}.items()
} | {re.compile("unnamed0"): "id"}
_STAND_INS = {"claim": ("claim_ocr", "claim_image"), "document": ("document_ocr",)}


class NoHeader(InputError):
    """No line names the columns that are required."""


@dataclass(frozen=True)
class Layout:
    """How to read a table. With nothing set, it takes our own layout and both of Factify's."""

    encoding: str | None = None
    # Our name for a column, to the table's: {"claim": "hypothesis"}.
    columns: Mapping[str, str] = field(default_factory=dict)
    # The table's labels, to ours, or to "" for none: {"entailment": "support", "-1": ""}.
    labels: Mapping[str, str] = field(default_factory=dict)
    required: Sequence[str] = ("claim", "document")
    # Whether `open_table` takes a table that has no document column.
    claims_alone: bool = False
    # For a table of another kind: any one of these plain names makes a header, in place of `required`.
    any_of: Sequence[str] = ()
    # Columns that are the user's own, though they have one of our names.
    own: Collection[str] = ()

    def __post_init__(self) -> None:
        for name in self.columns:
            if plain_name(name) not in _EXACT_NAMES:
                raise InputError(f'There is no column "{name}" to map; use one of {", ".join(MAIN_FIELDS)}.')
        for value, label in self.labels.items():
            if label:
                parse_label(label, f'The mapping of "{value}"')

    def meaning(self, name: str) -> str | None:
        """The field that a column of this name could fill."""
        mapped = {plain_name(theirs): _EXACT_NAMES[plain_name(ours)] for ours, theirs in self.columns.items()}
        plain = plain_name(name)
        if plain in mapped:
            return mapped[plain]
        meaning = _usual_meaning(plain)
        return None if name in self.own or meaning in mapped.values() else meaning

    def fields(self, names: Iterable[str], table: str) -> dict[str, str]:
        """The column that fills each field. One of our own names goes before a near one."""
        found: dict[str, str] = {}
        for name in sorted(names, key=is_near_name):
            if not (meaning := self.meaning(name)):
                continue
            if meaning in found and meaning in MAIN_FIELDS and not is_near_name(name):
                raise two_columns(table, meaning)
            found.setdefault(meaning, name)
        return found

    def label(self, value: str) -> str:
        spellings = {str(theirs).strip().casefold(): ours for theirs, ours in self.labels.items()}
        return spellings.get(value.casefold(), value)

    def is_header(self, names: Iterable[str]) -> bool:
        if self.any_of:
            return any(plain_name(name) in self.any_of for name in names)
        meanings = set(map(self.meaning, names))
        return all(meanings & {name, *_STAND_INS.get(name, ())} for name in self.required)

    def header_rank(self, names: Collection[str]) -> tuple[bool, bool]:
        """Where one column is enough, a title can pass for the header, so a line with more of ours goes first."""
        known = [name for name in names if self.meaning(name) or plain_name(name) in self.any_of]
        return self.is_header(names), len(known) > 1

    def no_header(self, table: str, more: str = "") -> NoHeader:
        if self.any_of:
            return NoHeader(f'The table "{table}" has no header with a column "{self.any_of[0]}"; add one.{more}')
        wanted = " and ".join(f'"{self.columns.get(name, name)}"' for name in self.required)
        plural = len(self.required) > 1
        return NoHeader(
            f'The table "{table}" has no header with the column{"s" if plural else ""} {wanted}; '
            f"add or rename {'them' if plural else 'it'}.{more}"
        )

    def require_mapped(self, names: Iterable[str], table: str) -> None:
        present = set(map(plain_name, names))
        for ours, theirs in self.columns.items():
            if plain_name(theirs) not in present:
                raise InputError(f'The table "{table}" has no column "{theirs}" to read as "{ours}"; check its name.')


def two_columns(table: str, meaning: str) -> InputError:
    return InputError(f'The table "{table}" has two columns for "{meaning}"; remove or rename one.')


def plain_name(name: str) -> str:
    """Letter case, spaces and punctuation make no difference to a column's name."""
    return re.sub(r"[\W_]", "", name[:100].casefold())


def is_near_name(name: str) -> bool:
    return plain_name(name) not in _EXACT_NAMES


@functools.lru_cache(1024)
def _usual_meaning(plain: str) -> str | None:
    near = (meaning for pattern, meaning in _NEAR_NAMES.items() if pattern.fullmatch(plain))
    return _EXACT_NAMES.get(plain) or next(near, None)
