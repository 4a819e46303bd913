"""Reads the text in a screenshot or a meme."""

import functools
import threading
from dataclasses import dataclass
from typing import Any

from PIL import Image, ImageOps

from factify.errors import InputError
from factify.inputs.images import ImageSource, read_image

_TURN = threading.Lock()


@dataclass(frozen=True)
class PictureText:
    text: str
    left_out: tuple[str, ...]
    whole: str


def read_picture(picture: ImageSource) -> str:
    return read_post(picture).text


def read_post(picture: ImageSource, field: str = "picture") -> PictureText:
    text = read_picture_text(picture, field)
    return PictureText(text, (), text)


def read_page(image: ImageSource, field: str = "page") -> str:
    try:
        return read_picture_text(image, field)
    except InputError:
        return ""


def read_picture_text(source: ImageSource, field: str) -> str:
    image = read_image(source, field)
    # The detector scales the short side up, which would make a thin strip enormous.
    shortest = max(image.size) // 4 + 1
    canvas = (max(image.width, shortest), max(image.height, shortest))
    with _TURN:
        lines = _engine()(ImageOps.pad(image, canvas, Image.Resampling.NEAREST, color="white")).txts
    if not lines:
        raise InputError(f"No text could be read in the {field}; type or paste the text.")
    return " ".join(lines)


def claim_or_its_picture_text(claim: str | None, picture: ImageSource | None) -> str:
    if str(claim or "").strip() or not picture:
        return claim or ""
    try:
        return read_picture_text(picture, "claim image")
    except InputError:
        read_image(picture, "claim image")
        raise InputError("The claim is empty and its picture holds no text that can be read; type the claim.") from None


@functools.cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    # By default the short side is scaled up to 736 pixels, which triples the time and reads no better.
    return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False, "Det.limit_side_len": 320})
