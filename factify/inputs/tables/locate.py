"""Finds the file that a table's cell names."""

import os
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from factify.errors import InputError
from factify.inputs.fetch import fetch_image
from factify.inputs.tables.rows import Row
from factify.labels import LABELS

SIDES = ("claim", "document")
PICTURE_SUFFIXES = tuple(".jpg .jpeg .jfif .png .webp .gif .avif .heic .heif .tif .tiff .bmp".split())


def is_url(cell: str) -> bool:
    return bool(re.match(r"https?://", cell, re.IGNORECASE))


def names_a_picture(cell: str) -> bool:
    return cell[-5:].lower().endswith(PICTURE_SUFFIXES)


@dataclass(frozen=True)
class ImageLocator:
    """`confined_to` is set for an upload: its cells may name files in that folder and nothing else."""

    table: Path
    confined_to: Path | None = None
    text_only: bool = False
    _listings: dict[Path, dict[str, list[str]]] = field(default_factory=dict, init=False, compare=False, repr=False)

    def locate(self, row: Row, side: str) -> Path | None:
        """The picture's file; None for an empty cell; InputError for one that is named but cannot be had."""
        cell: str = getattr(row, f"{side}_image")
        if not cell or self.text_only:
            return None
        what = f"{side} image"
        if not is_url(cell):
            return self.file(cell, what)
        if kept := self.kept_copy(row, side):
            return kept
        if self.confined_to:
            raise InputError(
                f"The {what} is a link, and this server fetches none; zip the picture with the table, "
                'or tick "Judge the text alone".'
            )
        return fetch_image(cell, what)

    def file(self, cell: str, what: str) -> Path:
        """Tables are made on Windows and macOS, where neither letter case nor Unicode form tells names apart."""
        for spelling in (cell, cell.replace("\\", "/")):
            if self._usable(path := self.table.parent / spelling):
                return path.absolute()
        matches = [path for path in self._spelled_alike(Path(os.path.abspath(path))) if self._usable(path)]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(f'The {what} "{cell[:200]}" could be any of {len(matches)} files; spell it exactly.')
        fix = "in the zip; zip it with the table" if self.confined_to else "found; correct the path"
        raise InputError(f'The {what} "{cell[:200]}" was not {fix} or clear the cell.')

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
        inside = self.confined_to is None or Path(os.path.abspath(path)).is_relative_to(self.confined_to)
        return inside and os.path.isfile(path)

    def _spelled_alike(self, path: Path) -> list[Path]:
        root = self.confined_to or Path(path.anchor)
        if not path.is_relative_to(root):
            return []
        found = [root]
        for part in path.relative_to(root).parts:
            found = [folder / name for folder in found for name in self._listing(folder).get(_folded(part), [])]
        return found

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing: dict[str, list[str]] = {}
            for name in os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []:
                listing.setdefault(_folded(name), []).append(name)
            self._listings[folder] = listing
        return self._listings[folder]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold())
