"""A library of trusted sources, searched by text and by picture."""

import functools
import logging
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from factify import settings
from factify.errors import InputError
from factify.inputs import limits
from factify.inputs.images import ImageSource, read_image
from factify.inputs.pair import encodable, read_text
from factify.inputs.source import Source
from factify.sources import ranking
from factify.sources.copies import Copies
from factify.sources.store import FILE_NAME, Store
from factify.sources.text_search import TextIndex

if TYPE_CHECKING:
    from factify.sources.adding import AddReport
    from factify.sources.photo_search import PhotoIndex

MOST_RESULTS = 200
# A source with the claim's photo goes ahead of any whose text is less close than this.
CLOSE_AS_A_PHOTO = 0.5
log = logging.getLogger("factify")


class Library:
    """The library in `folder`, or else in FACTIFY_DATA. Threads and processes can share one."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = Path(folder).expanduser() if folder else settings.data_folder()
        self.store = Store(self.folder / FILE_NAME)
        self.copies = Copies(self.store)
        self.texts = TextIndex(self.store)

    @classmethod
    def if_any(cls) -> "Library | None":
        """The one in FACTIFY_DATA if it holds anything. No file is made."""
        if not (settings.data_folder() / FILE_NAME).exists():
            return None
        if len(library := cls()):
            return library
        library.close()
        return None

    def add(self, what: Any, *, fact_checks: bool | None = None, encoding: str | None = None) -> "AddReport":
        """Adds a file, folder, zip, table, feed, link or Source, a list of them, or rows in memory.

        What cannot be read is logged and listed in the report. InputError is raised only if that is everything.
        """
        *_, report = self.adding(what, fact_checks=fact_checks, encoding=encoding)
        if len(report.problems) == report.done == 1:
            raise InputError(str(report.problems[0]))
        if report.problems or report.notes:
            log.warning("%s", report)
        return report

    def adding(
        self, what: Any, *, fact_checks: bool | None = None, encoding: str | None = None, uploaded: bool = False
    ) -> Iterator["AddReport"]:
        """As `add`, with the report so far every second or two. `uploaded` is for what reaches the app."""
        from factify.sources.adding import AddReport, add_all
        from factify.sources.gathering import Gatherer

        report = AddReport()
        return add_all(self.store, Gatherer(report.note, fact_checks, encoding, uploaded).offers(what), report)

    def search(self, claim: str | None = "", claim_image: ImageSource | None = None, top: int = 5) -> list[Source]:
        """Best first. A picture alone gives only the sources that hold the same photo, earliest first."""
        if not isinstance(top, int) or not 1 <= top <= MOST_RESULTS:
            raise InputError(f"The number of results is {top!r}; ask for 1 to {MOST_RESULTS}.")
        picture = read_image(claim_image, "claim image") if claim_image else None
        blank = claim is None or (isinstance(claim, str) and not claim.strip())
        claim = "" if blank and picture else read_text(claim, "claim", limits.CLAIM_CHARACTERS)
        if not len(self):
            return []
        ranked = ranking.rank(self.texts, claim, top) if claim else []
        by_text = {one.candidate.source: one for one in ranked}
        by_photo = self._photos.find(picture, top) if picture else []
        close = [number for number, one in by_text.items() if by_photo and one.closeness >= CLOSE_AS_A_PHOTO]
        # The earliest source with the photo always has a place, since it shows that an old photo is shared as new.
        order = dict.fromkeys([*close[: top - 1], *by_photo, *by_text])
        hits = []
        for number in list(order)[:top]:
            if source := self.store.source(number):
                source = replace(source, same_photo=number in by_photo, closeness=0.0 if claim else None)
                if found := by_text.get(number):
                    source = replace(source, passage=found.candidate.passage, closeness=found.closeness)
                hits.append(source)
        return hits

    def get(self, id: str) -> Source | None:
        number = self.store.number_of(self._known_as(id))
        return None if number is None else self.store.source(number)

    def newest(self, count: int, skip: int = 0) -> list[Source]:
        """The sources that were added or changed last."""
        return list(filter(None, map(self.store.source, self.store.newest(count, skip))))

    def remove(self, *ids: str | Path) -> int:
        """Removes sources by id, path or link. If one is not in the library, nothing is removed."""
        known = [self._known_as(id) for id in ids]
        if missing := [id for id in known if self.store.number_of(id) is None]:
            raise InputError(f'No source has the id "{missing[0][:200]}"; `factify sources list` shows the ids.')
        return self.store.remove(known)

    @property
    def last_change(self) -> int:
        """Differs after anything is added, updated or removed."""
        return self.store.value("SELECT max(at) FROM changes") or 0

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> "Library":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self.store.total("sources")

    def __iter__(self) -> Iterator[Source]:
        return filter(None, map(self.store.source, self.store.numbers()))

    def _known_as(self, id: str | Path) -> str:
        """A file is kept under its full path, however it was named."""
        given = encodable(str(id))
        full = os.path.abspath(os.path.expanduser(given))
        return full if self.store.number_of(given) is None and self.store.number_of(full) is not None else given

    @functools.cached_property
    def _photos(self) -> "PhotoIndex":
        from factify.sources.photo_search import PhotoIndex

        return PhotoIndex(self.store)
