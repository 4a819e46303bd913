"""A claim and its source, validated and decoded."""

import re
from dataclasses import dataclass
from typing import Any

from PIL import Image

from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.cleaning import clean_words
from factify.inputs.images import ImageSource, read_image


@dataclass(frozen=True)
class Pair:
    claim: str
    document: str
    claim_image: Image.Image | None = None
    document_image: Image.Image | None = None

    @classmethod
    def read(
        cls,
        claim: object,
        document: object,
        claim_image: ImageSource | None = None,
        document_image: ImageSource | None = None,
    ) -> "Pair":
        return cls(
            read_text(claim, "claim", limits.CLAIM_CHARACTERS),
            read_text(document, "document", limits.DOCUMENT_CHARACTERS),
            _optional_image(claim_image, "claim image"),
            _optional_image(document_image, "document image"),
        )

    @classmethod
    def or_error(cls, *inputs: Any) -> "Pair | InputError":
        """As `read`, for a row whose error must not stop the others."""
        try:
            return cls.read(*inputs)
        except InputError as error:
            return error

    @property
    def images(self) -> tuple[Image.Image | None, Image.Image | None]:
        return self.claim_image, self.document_image

    @property
    def both_images(self) -> bool:
        return self.claim_image is not None and self.document_image is not None


def read_text(value: object, field: str, limit: int) -> str:
    if value is not None and not isinstance(value, str):
        raise InputError(f"The {field} must be text, not {type(value).__name__}.")
    if value and len(value) > limit:
        raise InputError(f"The {field} has {len(value):,} characters; shorten it to {limit:,} or fewer.")
    if not value or value.isspace():
        raise InputError(f"The {field} is empty; type or paste its text.")
    if not any(character.isalnum() for word in clean_words(value, "light") for character in word.text):
        raise InputError(f"The {field} holds only links or symbols; paste its words, since links are not opened.")
    return encodable(value)


def encodable(text: str) -> str:
    """Half an emoji, as left by a cut-off tweet, becomes one replacement mark, so offsets hold."""
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def _optional_image(source: ImageSource | None, field: str) -> Image.Image | None:
    return None if source is None or (isinstance(source, str) and not source) else read_image(source, field)
