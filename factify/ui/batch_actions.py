"""What the Batch tab's script can ask for."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from factify.batch.jobs import Job, Jobs
from factify.batch.judging import library_for
from factify.errors import InputError
from factify.inputs.images import image_bytes
from factify.inputs.tables.layout import Layout
from factify.inputs.tables.locate import SIDES
from factify.inputs.tables.texts import with_texts
from factify.review.importing import import_checked
from factify.sources.library import Library
from factify.studio import Studio
from factify.ui.batch_view import Listing, status_view, table_view
from factify.ui.hand_over import for_check
from factify.ui.handlers import may_review
from factify.ui.uploads import uploaded

Reply = dict[str, Any]
NO_LIBRARY = " To check claims that have no document, fill the library in the Sources tab."
NOT_A_REVIEWER = " Claims that have no document are checked against the library only for those who may search it."


@dataclass(frozen=True)
class BatchActions:
    studio: Studio
    jobs: Jobs
    offer: Callable[[Callable[[Path], Path]], str]
    # Gives the visitor's name as a reviewer, or raises AccessError.
    reviewer: Callable[[], str]

    def start(self, path: str, text_only: bool, encoding: str) -> Reply:
        job = Job(uploaded(path, "table"), text_only, Layout(encoding or None, claims_alone=True))
        try:
            hint = NO_LIBRARY if may_review(self.reviewer) else NOT_A_REVIEWER
            job.library = library_for(job.upload.table, self._library, hint)
            self.jobs.start(job)
        except BaseException:
            job.delete_files()
            raise
        return {"token": job.token}

    def look(self, token: str, listing: Listing) -> Reply:
        job = self.jobs.get(token)
        # Read first, so that the last answer of a batch that ends meanwhile is still asked for.
        active = job.is_active
        table = table_view(job, listing) if job.done else ""
        return {"active": active, "status": status_view(job, self.jobs.ahead_of(job)), "table": table}

    def cancel(self, token: str) -> Reply:
        self.jobs.stop(self.jobs.get(token), "Cancelled.")
        return {}

    def resume(self, token: str) -> Reply:
        job = self.jobs.get(token)
        if job.library is not None and self._library() is None:
            raise InputError("You can no longer search the library; check the table again.")
        self.jobs.start(job)
        return {}

    def forget(self, token: str) -> Reply:
        self.jobs.drop(token)
        return {}

    def save(self, token: str, kind: Literal["csv", "xlsx"]) -> Reply:
        job = self.jobs.get(token)
        name = f"{Path(job.name).stem[:60]}-results.{kind}"
        return {"download": self.offer(lambda folder: job.write(folder / name))}

    def open(self, token: str, place: int) -> Reply:
        job = self.jobs.get(token)
        if not 0 <= place < len(job.lines):
            raise InputError("The table has no such row; reload the page.")
        [(row, _)] = job.whole_rows({place})
        row = with_texts(row, job.upload.locator)
        if row.problem:
            raise InputError(row.problem)
        # The files themselves, so that Review knows the row again if it is sent from Check.
        paths = (job.upload.locator.locate(row, side) for side in SIDES)
        claim_image, document_image = (image_bytes(path, "picture") if path else None for path in paths)
        return {"inputs": for_check(row.claim, row.document, claim_image, document_image, f"{job.name}, {row.place}")}

    def send(self, token: str) -> Reply:
        self.reviewer()
        job = self.jobs.get(token)
        locator = job.upload.locator
        unsure = {place for place, line in enumerate(job.lines) if line.unsure_verdict}
        checked = (
            (with_texts(row, locator), line.unsure_verdict)
            for row, line in job.whole_rows(unsure)
            if line.unsure_verdict
        )
        return {"message": f"Sent to review: {import_checked(self.studio.store(), checked, locator, job.model)}"}

    def _library(self) -> Library | None:
        """Never the demo, whose invented sources must not end up in a desk's results."""
        return self.studio.shelf.own_for_search(may_review(self.reviewer))
