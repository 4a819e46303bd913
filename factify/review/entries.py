"""A row on its way into the store: checked, with its pictures kept, and decoded once."""

from dataclasses import dataclass, field

from PIL import Image

from factify.errors import InputError
from factify.inputs.images import image_bytes
from factify.inputs.pair import Pair
from factify.inputs.tables.locate import ImageLocator
from factify.inputs.tables.rows import Row
from factify.review.identity import Content
from factify.review.opinions import Said
from factify.review.pictures import keep_picture
from factify.review.records import GAP, SIDES, digest
from factify.review.store import Store
from factify.verdict import Verdict


@dataclass
class Entry:
    """`gaps` has the reason for each side whose picture could not be had."""

    row: Row
    said: Said
    content: Content
    images: dict[str, Image.Image] = field(default_factory=dict)
    gaps: dict[str, str] = field(default_factory=dict)
    verdict: Verdict | None = None
    model: str = ""

    @classmethod
    def of_texts(cls, row: Row) -> "Entry":
        said = Said.read(row)
        try:
            if row.problem:
                raise InputError(row.problem)
            Pair.read(row.claim, row.document)
        except InputError as error:
            raise InputError(f"{row.place}: {error}") from None
        content = {"name": row.id, "claim": row.claim, "document": row.document}
        return cls(row, said, content | {f"{side}_{name}": "" for side in SIDES for name in ("image", "cell")})

    def add_picture(self, store: Store, side: str, data: bytes) -> None:
        self.images[side], fields = keep_picture(store, data, side)
        self.content |= fields


def read_entry(store: Store, row: Row, locator: ImageLocator) -> Entry | InputError:
    try:
        entry = Entry.of_texts(row)
    except InputError as error:
        return error
    for side in SIDES:
        try:
            if path := locator.locate(row, side):
                entry.add_picture(store, side, image_bytes(path, f"{side} image"))
        except InputError as error:
            entry.content[f"{side}_image"] = GAP
            entry.gaps[side] = f"{row.place}: {error}"
        # An export writes "missing" for every gap, which names no picture.
        if entry.content[f"{side}_image"] and (cell := getattr(row, f"{side}_image")) != GAP:
            entry.content[f"{side}_cell"] = digest(cell)
    return entry
