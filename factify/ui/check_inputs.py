"""Answers the Check tab's form: previews, the text in pictures, files, links and examples."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from factify.errors import InputError
from factify.examples import EXAMPLES
from factify.inputs.documents.read import read_document
from factify.inputs.ocr import read_post
from factify.inputs.source import Source
from factify.sources import demo
from factify.sources.reading import source_from_document, source_from_link
from factify.ui.hand_over import form_picture, form_source, form_values
from factify.ui.handlers import may_review
from factify.ui.uploads import uploaded

Reply = dict[str, Any]
Side = Literal["claim", "document"]
MOST_SOURCES = 20
# Each gives a claim and its picture, to be looked for in the demo library.
LIBRARY_EXAMPLES: dict[str, Callable[[], tuple[str, bytes | None]]] = {
    "No source: search": lambda: (demo.CLAIM, None),
    "An old photo": lambda: ("", demo.old_photo()),
}
EXAMPLE_TITLES = (*(example.title for example in EXAMPLES), *LIBRARY_EXAMPLES)


class CheckInputs:
    def __init__(self, reviewer: Callable[[], str]) -> None:
        """`reviewer` names the visitor, or raises if they may not review."""
        self.reviewer = reviewer
        self.actions = (self.preview, self.read_picture, self.open_files, self.open_links, self.example)

    def preview(self, side: Side, path: str) -> Reply:
        return form_picture(uploaded(path, f"{side} image"), f"{side} image")

    def read_picture(self, side: Side, path: str) -> Reply:
        if not path:
            raise InputError(f"There is no {side} picture; add one first.")
        found = read_post(uploaded(path, f"{side} image"), f"{side} image")
        if side == "document":
            return {"text": found.whole}
        return {"text": found.text, "left_out": found.left_out, "whole": found.whole}

    def open_files(self, paths: list[str]) -> Reply:
        def read(path: str) -> tuple[Source, Sequence[str]]:
            file = uploaded(path, "source file")
            document = read_document(file)
            return source_from_document(file.name, document), document.notes

        return _opened(paths, read)

    def open_links(self, links: list[str]) -> Reply:
        if not may_review(self.reviewer):
            raise InputError("Links are fetched only for reviewers; paste the page's text, or drop the saved page.")
        return _opened(links, lambda link: (source_from_link(link, public_only=True), ()))

    def example(self, title: str) -> Reply:
        if title in LIBRARY_EXAMPLES:
            claim, picture = LIBRARY_EXAMPLES[title]()
            return form_values(claim, picture, Source("", ""))
        if not (example := next((one for one in EXAMPLES if one.title == title), None)):
            raise InputError("There is no such example; reload the page.")
        claim_image, document_image = example.images()
        return form_values(example.claim, claim_image, Source("", example.document, document_image=document_image))


def refuse_too_many(sources: Sequence[object]) -> None:
    if len(sources) > MOST_SOURCES:
        raise InputError(f"There are {len(sources)} sources; give at most {MOST_SOURCES}, or add them to the library.")


def _opened(names: Sequence[str], read: Callable[[str], tuple[Source, Sequence[str]]]) -> Reply:
    """A source that cannot be read is named, and the rest go on."""
    refuse_too_many(names)
    sources, notes = [], []
    for name in names:
        try:
            source, remarks = read(name)
        except InputError as error:
            notes.append(str(error))
        else:
            sources.append(form_source(source))
            notes += remarks
    if not sources:
        raise InputError(" ".join(notes))
    return {"sources": sources, "notes": notes}
