"""What each thing that can be added offers to the library."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace

from PIL import Image

from factify.errors import InputError
from factify.inputs.images import image_bytes, read_image, to_jpeg
from factify.inputs.pair import encodable
from factify.inputs.source import Source
from factify.sources.reading import tidied


@dataclass(frozen=True)
class Offer:
    """A source that is read only if the library has none with this id and fingerprint."""

    id: str
    fingerprint: str
    # Where it was found, for a message.
    place: str
    read: Callable[[], Source]
    # False where the id is only a link, which the checks of several claims can share.
    id_is_unique: bool = True
    # False where the id is only an upload's name, which another document may well have too.
    replaces: bool = True


@dataclass(frozen=True)
class Problem:
    place: str
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


@dataclass(frozen=True)
class WholeTable:
    """Follows the last row of a table. Sources whose ids start so, and were not offered, are its rows no longer."""

    prefix: str


Offered = Offer | Problem | WholeTable


def offer_of(source: Source, place: str, unnamed: str = "") -> Offer | Problem:
    """A source with no id is known by its link, or else by its text, after the prefix `unnamed`."""
    try:
        id = source.id or source.url.strip() or f"{unnamed}#{digest(source.title, str(source.document))[:12]}"
        picture = source.document_image
        if isinstance(picture, Image.Image):
            picture = to_jpeg(read_image(picture, "document image"))
        data = image_bytes(picture, "document image") if picture else None
        tidy = tidied(replace(source, id=encodable(id), document_image=data))
    except InputError as error:
        return Problem(place, str(error))
    facts = tidy.document, tidy.title, tidy.url, tidy.date, tidy.rating, tidy.fact_check
    fingerprint = digest(*facts, data and hashlib.sha256(data).hexdigest())
    return Offer(tidy.id, fingerprint, place, lambda: tidy, id_is_unique=bool(source.id))


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]
