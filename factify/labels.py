"""The five labels, and how each splits into a text finding and a picture finding."""

import re

from factify.errors import InputError

LABELS = ("Support_Multimodal", "Support_Text", "Insufficient_Multimodal", "Insufficient_Text", "Refute")
STANCES = ("support", "insufficient", "refute")


def stance_of(label: str) -> str:
    """The text finding of one of the five labels, or of a text-only label."""
    return label.partition("_")[0].lower()


def pictures_match(label: str) -> bool | None:
    """The picture finding of a label; None where the label does not give one."""
    return {"Multimodal": True, "Text": False}.get(label.partition("_")[2])


def labels_meant(label: str, both_images: bool = True) -> tuple[str, ...]:
    """The answers that count as right for a row. A text-only label leaves the pictures open."""
    same_stance = tuple(name for name in LABELS if stance_of(name) == stance_of(label))
    if not both_images:
        return same_stance[-1:]
    return (label,) if label in LABELS else same_stance


def parse_label(value: str, where: str) -> str:
    """One of LABELS or STANCES, whatever the letter case and the separator."""
    spellings = {name.lower(): name for name in (*STANCES, *LABELS)}
    try:
        return spellings[re.sub(r"[\s_-]+", "_", value.strip().lower())]
    except KeyError:
        raise InputError(
            f'{where}: Category "{value[:60]}" is not one of {", ".join(LABELS)} '
            "(or, for text alone, support or insufficient)."
        ) from None
