"""An item's pictures. One that is absent or damaged is a gap, and stops nothing."""

import hashlib
from contextlib import suppress
from pathlib import PurePosixPath

from PIL import Image

from factify.errors import InputError
from factify.inputs.images import image_suffix, read_image, to_jpeg
from factify.inputs.pair import Pair
from factify.review.identity import Content
from factify.review.records import GAP, SIDES
from factify.review.store import Store, StoreError

PREVIEW_SIDE = 560


def keep_picture(store: Store, data: bytes, side: str) -> tuple[Image.Image, Content]:
    """The decoded picture, and the fields that name it in an item."""
    image = read_image(data, f"{side} image")
    name = store.files.keep_picture(data, image_suffix(data, f"{side} image"))
    if not store.files.path(_preview_name(name)).exists():
        store.files.keep(_preview_name(name), to_jpeg(image, PREVIEW_SIDE))
    pixels = hashlib.sha256(repr(image.size).encode() + image.tobytes()).hexdigest()[:32]
    return image, {f"{side}_image": name, f"{side}_pixels": pixels}


def picture_bytes(store: Store, name: str) -> bytes | None:
    return None if name in ("", GAP) else store.files.read(name)


def stored_picture(store: Store, name: str) -> Image.Image | None:
    with suppress(InputError):
        if data := picture_bytes(store, name):
            return read_image(data, "picture")
    return None


def stored_pair(store: Store, content: Content) -> Pair:
    pictures = (stored_picture(store, content[f"{side}_image"]) for side in SIDES)
    return Pair(content["claim"], content["document"], *pictures)


def preview(store: Store, name: str) -> bytes | None:
    """A small copy, made on import or, after a restore, when it is first shown."""
    if name in ("", GAP):
        return None
    small = None
    # Neither a backup that is out of reach nor a full disk may keep the item off the screen.
    with suppress(StoreError):
        small = store.files.local(_preview_name(name))
        if not small and (image := stored_picture(store, name)):
            small = to_jpeg(image, PREVIEW_SIDE)
            store.files.keep(_preview_name(name), small)
    return small


def _preview_name(name: str) -> str:
    return f"previews/{PurePosixPath(name).stem}.jpg"
