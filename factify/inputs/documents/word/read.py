"""A Word file's headers, body, notes and footers, in that order."""

from pathlib import Path

from factify.inputs import limits
from factify.inputs.archives import open_zip
from factify.inputs.documents.document import Document, Unreadable
from factify.inputs.documents.grids import joined
from factify.inputs.documents.lines import is_page_number
from factify.inputs.documents.word.package import DAMAGED, Package, part_of_kind
from factify.inputs.documents.word.story import Shared, Story
from factify.inputs.documents.word.styles import Numbering, read_styles

_IMPORTED = "holds a part that was imported from another file and not yet converted; open it in Word and save it again"


def read_word(path: Path) -> Document:
    with open_zip(path, 2 * limits.SOURCE_FILE_BYTES) as archive:
        return Document(joined(_WordFile(Package(archive)).blocks()))


class _WordFile:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._main = part_of_kind(package.links(), "officeDocument")
        if not self._main.startswith("word/"):
            raise Unreadable(DAMAGED)
        self._links = package.links(self._main)
        self._parts_read: set[str] = set()
        self._shared = Shared(
            read_styles(package.events(part_of_kind(self._links, "styles"))),
            Numbering(package.events(part_of_kind(self._links, "numbering"))),
        )

    def blocks(self) -> list[str]:
        body = self._story(self._main)
        texts: dict[tuple[str, str], list[str]] = {}
        for kind in ("footnotes", "endnotes"):
            texts |= self._story(part_of_kind(self._links, kind)).notes
        notes = []
        for note, mark in self._shared.marks.items():
            if blocks := texts.get(note):
                notes += [f"{mark} {blocks[0]}", *blocks[1:]]
        return self._margin(body, "header") + body.blocks + notes + self._margin(body, "footer")

    def _margin(self, body: Story, wanted: str) -> list[str]:
        """What the headers or the footers say, each line once."""
        blocks = (block for kind, link in body.margins if kind == wanted for block in self._linked(link))
        return [block for block in dict.fromkeys(blocks) if not is_page_number(block)]

    def _linked(self, link_id: str) -> list[str]:
        link = self._links.get(link_id)
        if link and link.kind == "aFChunk":
            raise Unreadable(_IMPORTED)
        return self._story(link.part, follows_links=False).blocks if link else []

    def _story(self, part: str, follows_links: bool = True) -> Story:
        events = () if part in self._parts_read else self._package.events(part)
        self._parts_read.add(part)
        return Story(self._shared, self._linked if follows_links else lambda _: []).read(events)
