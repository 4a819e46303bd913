"""When a row is an item that the store has already.

The texts must be the same, and each picture too: the same file, or the same pixels. A picture that could not be had
is known only by the cell that named it, or else by the row's Id.
"""

from itertools import product
from typing import Any

from factify.review.records import GAP, SIDES, digest

Content = dict[str, Any]
_PICTURE_FIELDS = ("image", "pixels", "cell")


def new_id(content: Content) -> str:
    pictures = [content[f"{side}_image"] for side in SIDES]
    gaps = [content[f"{side}_cell"] or content["name"] for side in SIDES if content[f"{side}_image"] == GAP]
    return digest(content["claim"], content["document"], *pictures, *gaps)


def lookup_keys(content: Content) -> set[int]:
    """Two contents that may be one item share at least one of these."""
    texts = digest(content["claim"], content["document"])
    keys = [digest(texts, *marks) for marks in product(*(_marks(content, side) for side in SIDES))]
    if any(content[f"{side}_image"] for side in SIDES):
        keys.append(digest(texts, content["name"]))
    return {int(key[:15], 16) for key in keys}


def same_pictures(stored: Content, new: Content) -> bool:
    return all(_same_picture(stored, new, side) for side in SIDES)


def same_but_for_gaps(stored: Content, new: Content, has_id: bool) -> bool:
    """Whether the Id must decide. One that was made up for the row counts only where no cell can."""
    for side in SIDES:
        if _same_picture(stored, new, side):
            continue
        files = stored[f"{side}_image"], new[f"{side}_image"]
        both_named = stored.get(f"{side}_cell") and new[f"{side}_cell"]
        if GAP not in files or "" in files or (both_named and not has_id):
            return False
    return bool(stored["name"] == new["name"])


def found_pictures(stored: Content, new: Content) -> Content:
    """The fields of `new` that fill the gaps of `stored`."""
    sides = [side for side in SIDES if stored[f"{side}_image"] == GAP and new[f"{side}_image"] != GAP]
    return {f"{side}_{field}": new[f"{side}_{field}"] for side in sides for field in _PICTURE_FIELDS}


def _same_picture(stored: Content, new: Content, side: str) -> bool:
    def agree(field: str) -> bool:
        return bool(stored.get(f"{side}_{field}")) and stored[f"{side}_{field}"] == new[f"{side}_{field}"]

    files = stored[f"{side}_image"], new[f"{side}_image"]
    if GAP in files:
        unnamed = files == (GAP, GAP) and not stored.get(f"{side}_cell") and not new[f"{side}_cell"]
        return agree("cell") or (unnamed and stored["name"] == new["name"])
    return files[0] == files[1] or agree("pixels")


def _marks(content: Content, side: str) -> list[str]:
    if not content[f"{side}_image"]:
        return [""]
    marks = (content.get(f"{side}_{field}") for field in _PICTURE_FIELDS)
    return [mark for mark in marks if mark and mark != GAP]
