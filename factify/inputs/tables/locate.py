"""Finds the picture that a table's cell names."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from factify.errors import InputError
from factify.inputs.tables.rows import Row
from factify.labels import LABELS

SIDES = ("claim", "document")


def is_url(cell: str) -> bool:
    return bool(re.match(r"https?://", cell, re.IGNORECASE))


@dataclass(frozen=True)
class ImageLocator:
    """`confined_to` is set for an upload: its cells may name files in that folder and nothing else."""

    table: Path
    confined_to: Path | None = None
    text_only: bool = False

    def locate(self, row: Row, side: str) -> Path | None:
        """The picture's file; None for an empty cell; InputError for one that is named but cannot be had."""
        cell: str = getattr(row, f"{side}_image")
        if not cell or self.text_only:
            return None
        field = f"{side} image"
        if is_url(cell) and (kept := self.kept_copy(row, side)):
            return kept
        if is_url(cell) and not self.confined_to:
            from factify.inputs.fetch import fetch_image

            return fetch_image(cell, field)
        for spelling in (cell, cell.replace("\\", "/")):
            if self._usable(path := self.table.parent / spelling):
                return path.absolute()
        place = "in the zip; add it" if self.confined_to else "found; correct the path"
        raise InputError(f'The {field} "{cell[:200]}" was not {place} or clear the cell.')

    def kept_copy(self, row: Row, side: str) -> Path | None:
        """A downloaded copy at `<side>/[<Category>/]<id>.jpg`, in a folder named after the table or beside it."""
        folder, name = self.table.parent, self.table.stem
        categories = [label for label in LABELS if label.lower() == row.label.lower()] or LABELS
        for root in (folder / name, folder / "images" / name, folder, folder / "images"):
            if (root / side).is_dir():
                paths = (root / side / category / f"{row.id}.jpg" for category in ("", *categories))
                return next((path.absolute() for path in paths if self._usable(path)), None)
        return None

    def _usable(self, path: Path) -> bool:
        if "\0" in str(path):
            return False
        inside = self.confined_to is None or Path(os.path.abspath(path)).is_relative_to(self.confined_to)
        return inside and os.path.isfile(path)
