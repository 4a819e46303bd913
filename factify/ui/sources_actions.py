"""What the Sources tab's script can ask for. Each action checks the visitor's rights itself."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from factify.errors import InputError
from factify.inputs.fact_checks import is_brief, is_fact_check
from factify.inputs.images import image_bytes, read_image, to_jpeg
from factify.inputs.source import Source, earliest
from factify.report.rendering import data_uri
from factify.review.access import AccessError
from factify.sources.job import AddingJob
from factify.sources.library import Library
from factify.sources.shelf import NO_BACKUP, Shelf
from factify.ui.hand_over import form_values
from factify.ui.uploads import uploaded
from factify.ui.views import render
from factify.weighing import is_off_the_subject, was_checked_in

PAGE, HITS = 10, 10
THUMBNAIL_SIDE = 192
OPENING_CHARACTERS = 300
PROBLEMS_SHOWN = 200
ONLY_REVIEWERS = "Only reviewers can see or change this app's own sources."


@dataclass(frozen=True)
class SourcesActions:
    shelf: Shelf
    job: AddingJob
    # Why this visitor may not review, if they may not.
    refusal: AccessError | None

    @property
    def actions(self) -> tuple[Callable[..., dict[str, Any]], ...]:
        return self.browse, self.search, self.open, self.add, self.progress, self.stop, self.remove

    def browse(self, page: Annotated[int, Field(ge=0, le=10**9)] = 0) -> dict[str, Any]:
        library = self._searchable()
        # A library that is open to searching is not thereby open to being read through.
        listed = self.shelf.is_demo(library) or not self.refusal
        pages = -(-len(library) // PAGE) if listed else 0
        page = min(page, max(0, pages - 1))
        sources = library.newest(PAGE, page * PAGE) if listed else []
        return self._listing(library, sources, page=page, pages=pages) | {"page": page}

    def search(self, claim: str, picture: str | None = None) -> dict[str, Any]:
        library = self._searchable()
        hits = library.search(claim, uploaded(picture, "picture") if picture else None, HITS)
        return self._listing(library, hits, searched=True, by_text=bool(claim.strip()))

    def open(self, claim: str, picture: str | None = None, id: str | None = None) -> dict[str, Any]:
        """With no id, the Check tab searches the library itself."""
        source = Source("", "") if id is None else self._searchable().get(id)
        if source is None:
            raise InputError("That source is no longer in the library; search again.")
        data = image_bytes(uploaded(picture, "picture"), "picture") if picture else None
        return {"inputs": json.dumps(form_values(claim, data, source))}

    def add(
        self, files: dict[str, str], links: list[str], fact_checks: bool | None = None, encoding: str = ""
    ) -> dict[str, Any]:
        library = self._own()
        paths: dict[str, Path] = {name: uploaded(path, "file") for name, path in files.items()}
        self.job.start(library, paths, links, fact_checks, encoding or None)
        return self.progress()

    def progress(self) -> dict[str, Any]:
        self._own()
        active = self.job.is_active
        return {"active": active, "status": render("sources_status", job=self.job, active=active, most=PROBLEMS_SHOWN)}

    def stop(self) -> dict[str, Any]:
        self._own()
        self.job.stop()
        return self.progress()

    def remove(self, id: str) -> dict[str, Any]:
        return {"removed": self._own().remove(id)}

    def _own(self) -> Library:
        if self.refusal:
            raise AccessError(f"{ONLY_REVIEWERS} {self.refusal}")
        return self.shelf.own()

    def _searchable(self) -> Library:
        return self.shelf.for_search(may_review=not self.refusal)

    def _listing(self, library: Library, sources: list[Source], **how: object) -> dict[str, Any]:
        is_demo = self.shelf.is_demo(library)
        may_add = not self.refusal and self.shelf.can_keep_sources
        oldest = earliest(source for source in sources if source.same_photo)
        values = {"searched": False, "by_text": False, "page": 0, "pages": 0} | how
        about = render(
            "sources_about",
            count=len(library),
            is_demo=is_demo,
            closed=ONLY_REVIEWERS if self.refusal else "" if may_add else NO_BACKUP,
            backup=self.shelf.backup.state() if may_add and self.shelf.backup else "",
        )
        rows = [_row(source, source is oldest) for source in sources]
        listing = render("sources_list", rows=rows, may_remove=may_add and not is_demo, **values)
        return {"about": about, "listing": listing, "may_add": may_add}


def _row(source: Source, is_earliest: bool) -> dict[str, Any]:
    picture = source.document_image and read_image(source.document_image, "source's picture")
    opening = source.document[:OPENING_CHARACTERS] + "…" * (len(source.document) > OPENING_CHARACTERS)
    return {
        "source": source,
        "text": source.passage or opening,
        "thumbnail": data_uri(to_jpeg(picture, THUMBNAIL_SIDE)) if picture else "",
        "is_earliest": is_earliest,
        "checked_before": was_checked_in(source),
        "is_fact_check": is_fact_check(source),
        "is_distant": is_off_the_subject(source),
        # Checked alone, a restated rumour would read as support.
        "can_be_checked": not (is_fact_check(source) and is_brief(source)),
    }
