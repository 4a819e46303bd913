"""Which encoding a text file is read in."""

from pathlib import Path

import charset_normalizer

from factify.errors import InputError

# Nothing tells one legacy code page from another in a short file, so one is assumed and the user is told.
ASSUMED = "cp1252"
SAMPLE_BYTES = 2**20
_FIX = "save it as UTF-8 or name its encoding (in a command, as in --encoding cp1250)"


def encoding_of(path: Path, given: str | None = None) -> tuple[str, str]:
    """The encoding, and a sentence for the user if it had to be assumed."""
    if given:
        try:
            " ".encode(given)
        except (LookupError, ValueError):
            raise InputError(f'The encoding "{given[:40]}" is not known; use a name such as utf-8 or cp1250.') from None
        return given, ""
    candidates = ["utf_8", "utf_16", "utf_32", ASSUMED]
    match = charset_normalizer.from_bytes(_sample(path), cp_isolation=candidates, preemptive_behaviour=False).best()
    if match is None:
        raise undecodable(path, f"Unicode or Windows-1252 ({ASSUMED})")
    if match.encoding != ASSUMED:
        return match.encoding, ""
    return (
        ASSUMED,
        f'"{path.name}" is not Unicode, so Windows-1252 ({ASSUMED}) was assumed. If letters look wrong, {_FIX}.',
    )


def undecodable(path: Path, encoding: str) -> InputError:
    return InputError(f'"{path.name}" is not text that can be read as {encoding}; {_FIX}.')


def _sample(path: Path) -> bytes:
    """The first block that is not plain ASCII, which is the first that tells encodings apart."""
    with path.open("rb") as file:
        block = file.read(SAMPLE_BYTES)
        while block.isascii() and (following := file.read(SAMPLE_BYTES)):
            block = following
    end = len(block)
    if end == SAMPLE_BYTES:
        # The block must not end inside a character.
        while end and block[end - 1] > 127:
            end -= 4
    return block[:end]
