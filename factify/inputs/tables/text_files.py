"""A text file, read piece by piece."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from factify.errors import InputError
from factify.inputs.encoding import undecodable
from factify.inputs.tables.records import ROW_CHARACTERS


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        with path.open(encoding=encoding, newline="") as file:
            if file.read(1) != "\ufeff":
                file.seek(0)
            yield file
    except UnicodeError:
        raise undecodable(path, encoding.replace("_", "-")) from None


def lines_of(path: Path, encoding: str) -> Iterator[str]:
    with open_text(path, encoding) as file:
        while line := file.readline(ROW_CHARACTERS):
            if len(line) == ROW_CHARACTERS:
                raise InputError(f'"{path.name}" has a line of over {ROW_CHARACTERS:,} characters; shorten it.')
            yield line
