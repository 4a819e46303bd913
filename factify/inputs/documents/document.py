"""What reading a source file gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Document:
    """A file's text, and whatever else the file says about itself."""

    text: str
    title: str = ""
    # The day of publication, as YYYY-MM-DD.
    date: str = ""
    url: str = ""
    # The lead picture's address, and its bytes where the file holds them.
    picture_url: str = ""
    picture: bytes | None = None
    # From a fact-check's ClaimReview markup.
    rating: str = ""
    # Sentences for the user about how the file was read.
    notes: tuple[str, ...] = ()


class Unreadable(Exception):
    """Why a file cannot be read and what to do, worded to follow the file's name."""
