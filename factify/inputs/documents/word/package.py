"""The parts of a Word file, streamed so that memory follows the text and not the markup."""

import posixpath
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from xml.parsers import expat

from factify.inputs import limits
from factify.inputs.documents.document import Unreadable

# About 2,000 pages as Word writes them.
MOST_TAGS = 4_000_000
MOST_DEPTH = 500
LONGEST_ELEMENT_BYTES = 8 * limits.MEGABYTE
CHUNK_BYTES = 2**14
DAMAGED = "is not a Word file that can be read; save it again"


class Event(NamedTuple):
    """An element's start, with its attributes, or its end, with the text in it. Names have no namespace."""

    starts: bool
    name: str
    attributes: dict[str, str]
    text: str = ""


class Link(NamedTuple):
    kind: str
    part: str


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        self._tags = 0

    def links(self, part: str = "") -> dict[str, Link]:
        """The parts that one part refers to, by the id that it uses."""
        folder, name = posixpath.split(part)
        found = {}
        for event in self.events(posixpath.join(folder, "_rels", f"{name}.rels")):
            if (target := event.attributes.get("Target")) and event.attributes.get("TargetMode") != "External":
                path = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
                found[event.attributes.get("Id", "")] = Link(posixpath.basename(event.attributes.get("Type", "")), path)
        return found

    def events(self, part: str) -> Iterator[Event]:
        """Nothing, for a part that the file does not have."""
        for chunk in self._chunks(part):
            self._tags += chunk.count(b"<")
            if self._tags > MOST_TAGS:
                raise Unreadable(f"has over {MOST_TAGS:,} tags of markup (about 2,000 pages); use a part of it")
        parser = _Parser()
        for chunk in self._chunks(part):
            yield from parser.feed(chunk)
        if parser.depth:
            raise Unreadable(DAMAGED)

    def _chunks(self, part: str) -> Iterator[bytes]:
        if member := self._members.get(part.lower()):
            with self._archive.open(member) as file:
                while chunk := file.read(CHUNK_BYTES):
                    yield chunk


def part_of_kind(links: dict[str, Link], kind: str) -> str:
    return next((link.part for link in links.values() if link.kind == kind), "")


class _Parser:
    def __init__(self) -> None:
        self.depth = self._characters = self._pending = 0
        self._events: list[Event] = []
        self._text: list[str] = []
        self._expat = expat.ParserCreate()
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._text.append
        self._expat.StartDoctypeDeclHandler = self._refuse

    def feed(self, chunk: bytes) -> list[Event]:
        self._events = []
        try:
            self._expat.Parse(chunk)
        except (expat.ExpatError, LookupError, ValueError):
            raise Unreadable(DAMAGED) from None
        self._pending = 0 if self._events else self._pending + len(chunk)
        self._characters += sum(len(event.text) for event in self._events if event.name == "t")
        if self._characters > limits.DOCUMENT_CHARACTERS or self._pending > LONGEST_ELEMENT_BYTES:
            raise Unreadable("has too much text to read; use a part of it")
        return self._events

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        if self.depth > MOST_DEPTH:
            raise Unreadable(DAMAGED)
        self._text.clear()
        if attributes:
            attributes = {_local(key): value for key, value in attributes.items()}
        self._events.append(Event(True, _local(name), attributes))

    def _end(self, name: str) -> None:
        self.depth -= 1
        self._events.append(Event(False, _local(name), {}, "".join(self._text)))
        self._text.clear()

    def _refuse(self, *_: object) -> None:
        """Word writes no DOCTYPE, and its entities could grow without bound."""
        raise Unreadable(DAMAGED)


@lru_cache(maxsize=1024)
def _local(name: str) -> str:
    return name.rpartition(":")[2]
