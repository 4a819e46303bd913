"""Reads the text in a screenshot, a meme or a scanned page."""

import re
from dataclasses import dataclass

import numpy as np

from factify.errors import InputError
from factify.inputs.images import ImageSource, read_lettering
from factify.inputs.lettering.devanagari import can_read_devanagari
from factify.inputs.lettering.layout import Block, blocks, joined
from factify.inputs.lettering.shapes import UNREAD

# With more of its width unread than this, what is left of a text would mislead.
MOST_UNREAD = 0.2


@dataclass(frozen=True)
class PictureText:
    """A post's own words, what else the picture says, and the two together in reading order."""

    text: str
    left_out: tuple[str, ...]
    whole: str


def read_picture(picture: ImageSource) -> str:
    """A picture's text; of a post's screenshot, the post's own words."""
    return read_post(picture).text


def read_post(picture: ImageSource, field: str = "picture") -> PictureText:
    if found := _read_post(picture, field):
        return found
    raise InputError(f"No text could be read in the {field}; type or paste the text.")


def read_page(image: ImageSource, field: str = "page") -> str:
    """All the text in reading order, which is empty for a blank page."""
    found, _ = _read_blocks(image, field)
    _refuse_if_unread(found, field)
    return _with_gaps(joined(found))


def claim_or_its_picture_text(claim: str | None, picture: ImageSource | None) -> str:
    if str(claim or "").strip() or not picture:
        return claim or ""
    if found := _read_post(picture, "claim image"):
        return found.text
    raise InputError("The claim is empty and its picture holds no text that can be read; type the claim.")


def _read_post(picture: ImageSource, field: str) -> PictureText | None:
    from factify.inputs.lettering.post import own_words

    found, pixels = _read_blocks(picture, field)
    if not found:
        return None
    own = own_words(found, pixels)
    _refuse_if_unread(own, field)
    left_out = tuple(_with_gaps(block.text) for block in found if block not in own)
    return PictureText(_with_gaps(joined(own)), left_out, _with_gaps(joined(found)))


def _read_blocks(picture: ImageSource, field: str) -> tuple[list[Block], np.ndarray]:
    # OpenCV is slow to load, and most checks read no picture's text.
    from factify.inputs.lettering.recognise import read_lines

    lines, pixels = read_lines(np.asarray(read_lettering(picture, field)), field)
    return blocks(lines), pixels


def _with_gaps(text: str) -> str:
    return re.sub(f"{UNREAD}( {UNREAD})*", "[…]", text)


def _refuse_if_unread(found: list[Block], field: str) -> None:
    lines = [line for block in found for line in block.lines]
    if sum(line.width for line in lines if UNREAD in line.text) <= MOST_UNREAD * sum(line.width for line in lines):
        return
    hint = "" if can_read_devanagari() else " (Devanagari needs Tesseract with its Hindi model)"
    raise InputError(
        f"The text in the {field} is blurred or in a script that cannot be read{hint}; type or paste the text."
    )
