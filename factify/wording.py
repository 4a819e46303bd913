"""The plain name of each finding and label, and text that is safe to print."""

from factify.labels import pictures_match, stance_of

FINDINGS = {"support": "Supported", "insufficient": "Not settled", "refute": "Refuted"}
SIGNS = {"support": "✓", "insufficient": "–", "refute": "✕"}
_PICTURES = {True: ", same photo", False: ", no matching photo", None: ""}


def finding_in_words(label: str) -> str:
    """What one of the five labels, or a text-only one, says of the text."""
    return FINDINGS[stance_of(label)]


def label_in_words(label: str) -> str:
    """The finding, with what the label says of the pictures: "Supported, same photo"."""
    return finding_in_words(label) + _PICTURES[pictures_match(label)]


def printable(text: str) -> str:
    """One line with no control characters, which must not reach a terminal."""
    return "".join(filter(str.isprintable, " ".join(text.split())))
