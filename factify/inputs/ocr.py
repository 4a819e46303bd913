"""Reads the text in a screenshot, a meme or a scanned page."""

from dataclasses import dataclass

import numpy as np

from factify.errors import InputError
from factify.inputs.images import ImageSource, read_lettering
from factify.inputs.lettering.devanagari import can_read_devanagari
from factify.inputs.lettering.layout import Block, blocks, joined
from factify.inputs.lettering.shapes import UNREAD

# With more of its width unread than this, what is left of a text would mislead.
MOST_UNREAD = 0.2
UNREAD_NOTE = "(words that could not be read)"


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
    return joined(_legible(found))


def read_picture_text(source: ImageSource, field: str) -> str:
    return read_post(source, field).whole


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
    left_out = [block.text for block in _legible([block for block in found if block not in own])]
    if any(UNREAD in block.text for block in found):
        left_out.append(UNREAD_NOTE)
    return PictureText(joined(_legible(own)), tuple(left_out), joined(_legible(found)))


def _read_blocks(picture: ImageSource, field: str) -> tuple[list[Block], np.ndarray]:
    # OpenCV is slow to load, and most checks read no picture's text.
    from factify.inputs.lettering.recognise import read_lines

    lines, pixels = read_lines(np.asarray(read_lettering(picture, field)), field)
    return blocks(lines), pixels


def _legible(found: list[Block]) -> list[Block]:
    kept = [
        Block([line for line in block.lines if UNREAD not in line.text or block.table], block.table) for block in found
    ]
    return [block for block in kept if block.lines]


def _refuse_if_unread(found: list[Block], field: str) -> None:
    lines = [line for block in found for line in block.lines]
    if sum(line.width for line in lines if UNREAD in line.text) <= MOST_UNREAD * sum(line.width for line in lines):
        return
    scripts = (
        "Latin, Chinese, Japanese and Devanagari are"
        if can_read_devanagari()
        else ("Latin, Chinese and Japanese are, and Devanagari once Tesseract's Hindi is installed")
    )
    raise InputError(
        f"The text in the {field} is blurred or in a script that cannot be read ({scripts}); type or paste the text."
    )
