"""Zip files, which Word and Excel files are too, within limits."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

from factify.errors import InputError
from factify.inputs import limits

_UTF8_FLAG = 0x800


@contextmanager
def open_zip(path: Path, most_bytes: int) -> Iterator[zipfile.ZipFile]:
    """zipfile stops at a member's declared size, so the declared sizes are what must be checked."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if len(members) > limits.ZIP_MEMBERS or sum(member.file_size for member in members) > most_bytes:
                raise InputError(
                    f'"{path.name}" unpacks to over {most_bytes // limits.MEGABYTE:,} MB or '
                    f"{limits.ZIP_MEMBERS:,} files; split it."
                )
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, NotADirectoryError, FileExistsError):
        raise InputError(
            f'"{path.name}" is damaged, locked with a password or not what its name says; save it again.'
        ) from None


def unpack(path: Path, folder: Path) -> None:
    with open_zip(path, limits.UNPACKED_BYTES) as archive:
        for member in archive.infolist():
            # Read as Windows does, since its own tools have written backslashes.
            name = PureWindowsPath(_name_of(member))
            if name.anchor or ".." in name.parts:
                raise InputError(f'"{path.name}" holds a path that leads out of it; zip the folder itself again.')
            if name.parts and "__MACOSX" not in name.parts and not member.filename.endswith(("/", "\\")):
                member.filename = name.as_posix()
                archive.extract(member, folder)


def _name_of(member: zipfile.ZipInfo) -> str:
    """macOS and Linux write names in UTF-8 without the flag that says so."""
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename
