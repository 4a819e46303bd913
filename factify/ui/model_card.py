"""A model's card as HTML, with its strengths and weaknesses taken out to stand first."""

import re
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markupsafe import Markup

GOOD_AT, BAD_AT = ("good at",), ("bad at", "known failures")


@dataclass(frozen=True)
class ModelCard:
    good_at: Markup
    bad_at: Markup
    rest: Markup


def read_card(path: Path) -> ModelCard:
    text = path.read_text(encoding="utf-8", errors="replace") if path.exists() else "This model has no card."
    good_at = bad_at = rest = ""
    for section in re.split(r"(?m)^(?=## )", re.sub(r"(?s)\A---\n.*?\n---\n", "", text)):
        heading, _, body = section.partition("\n")
        title = heading.removeprefix("## ").strip().lower()
        if title in GOOD_AT:
            good_at += body
        elif title in BAD_AT:
            bad_at += body
        else:
            rest += section
    return ModelCard(_html(good_at), _html(bad_at), _html(rest))


def _html(markdown: str) -> Markup:
    """A card from the Hub is a stranger's text: no HTML, and no picture from another site."""
    return Markup(MarkdownIt("js-default").disable("image").render(markdown))
