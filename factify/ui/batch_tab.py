"""The Batch tab: a table in, a sortable result out."""

import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gradio as gr

from factify.batch import COLUMNS, Result, judge_rows, pair_of, summary
from factify.errors import FactifyError, InputError
from factify.inputs import limits
from factify.inputs.images import to_jpeg
from factify.inputs.tables.locate import ImageLocator
from factify.inputs.tables.rows import SUFFIXES
from factify.inputs.tables.spreadsheet import write_table
from factify.inputs.tables.upload import open_upload
from factify.review.importing import import_rows
from factify.studio import Studio
from factify.ui.downloads import Downloads, download_on_click
from factify.ui.hand_over import for_check, open_in_check
from factify.ui.handlers import IN_BULK, UNLISTED, plain_errors, reviewer_of
from factify.ui.views import notice, render
from factify.verdict import Verdict

HEADERS = ["Row", "Id", "Claim", "Category", "Probability", "Unsure", "Error"]
TYPES: Any = ["number", "str", "str", "str", "number", "str", "str"]
REFRESH_SECONDS = 2


@dataclass
class Job:
    """One visitor's table. Its unpacked files are deleted when the job is dropped."""

    folder: tempfile.TemporaryDirectory[str]
    locator: ImageLocator
    total: int
    results: list[Result] = field(default_factory=list)
    cancelled: bool = False

    def table(self) -> list[list[Any]]:
        return [
            [result.row.number, result.row.id, result.row.claim[:160], *_outcome(result)] for result in self.results
        ]


def table_upload(label: str) -> tuple[gr.File, gr.Checkbox]:
    file = gr.File(label=label, file_types=[*SUFFIXES, ".zip"], height=130)
    return file, gr.Checkbox(label="Judge the text alone", info="Ignore the table's picture columns.")


class BatchTab:
    def __init__(self, studio: Studio, downloads: Downloads) -> None:
        self.studio, self.downloads = studio, downloads
        job = gr.State(None, time_to_live=4 * limits.UPLOAD_LIFE_SECONDS)
        with gr.Row():
            with gr.Column(elem_id="batch-upload"):
                file, text_only = table_upload(
                    "A table with claim and document columns, or a zip of one with its pictures"
                )
            with gr.Column():
                with gr.Row():
                    run, cancel = gr.Button("Check every row", variant="primary"), gr.Button("Cancel")
                status = gr.HTML(elem_id="batch-status", apply_default_css=False, js_on_load=None)
                with gr.Row(visible=False) as keep:
                    download, send = gr.Button("Download results"), gr.Button("Send the unsure ones to review")
        table = gr.Dataframe(
            headers=HEADERS,
            datatype=TYPES,
            type="array",
            label="Results: sort from a column's menu, or click a row to open it in Check",
            column_widths=["6%", "7%", "31%", "17%", "10%", "8%", "20%"],
            interactive=False,
            wrap=True,
            visible=False,
            elem_id="batch-table",
        )
        run.click(self.run, [file, text_only], [job, status, table, keep], **UNLISTED, **IN_BULK)
        cancel.click(_cancel, job, queue=False, **UNLISTED)
        download_on_click(download, self.offer_results, [job])
        send.click(self.send_unsure, job, api_visibility="private", **IN_BULK)
        open_in_check(table.select, _open_row, [job])

    def run(self, path: str | None, text_only: bool) -> Iterator[tuple[Any, ...]]:
        hidden = gr.update(visible=False)
        try:
            if not path:
                raise InputError("No table is chosen; add one first.")
            folder = tempfile.TemporaryDirectory(prefix="factify-batch-")
            upload = open_upload(
                Path(path), Path(folder.name), text_only, limits.BATCH_TAB_ROWS, "factify batch TABLE -o OUT.csv"
            )
            job = Job(folder, upload.locator, upload.count)
            yield job, render("progress", done=0, total=job.total), hidden, hidden
            shown_at = time.monotonic()
            for result in judge_rows(self.studio.checker(), upload.rows(), upload.locator):
                job.results.append(result)
                if job.cancelled:
                    break
                if time.monotonic() - shown_at > REFRESH_SECONDS:
                    shown_at = time.monotonic()
                    yield gr.skip(), render("progress", done=len(job.results), total=job.total), gr.skip(), gr.skip()
        except FactifyError as error:
            yield None, notice(error, "error"), hidden, hidden
            return
        text = ("Cancelled. " if job.cancelled else "") + summary((one.row, one.cells()) for one in job.results)
        yield job, notice(text), gr.update(value=job.table(), visible=True), gr.update(visible=True)

    def offer_results(self, job: Job | None) -> str:
        def write(folder: Path) -> Path:
            write_table(folder / "factify-results.csv", COLUMNS, (result.cells() for result in _present(job).results))
            return folder / "factify-results.csv"

        with plain_errors():
            return self.downloads.offer(write)

    def send_unsure(self, job: Job | None, request: gr.Request, profile: gr.OAuthProfile | None) -> None:
        with plain_errors():
            reviewer_of(self.studio, request, profile)
            job = _present(job)
            rows = [one.row for one in job.results if isinstance(one.outcome, Verdict) and one.outcome.needs_review]
            reports = list(import_rows(self.studio.store(), rows, job.locator, self.studio.checker))
        gr.Info(
            f"Sent to review: {reports[-1].added} added, {reports[-1].known} already there."
            if reports
            else "No row is unsure."
        )


def _present(job: Job | None) -> Job:
    if not job:
        raise InputError("Those results are no longer kept; check the table again.")
    return job


def _cancel(job: Job | None) -> None:
    if job:
        job.cancelled = True


def _outcome(result: Result) -> list[Any]:
    if isinstance(result.outcome, InputError):
        return ["", None, "", str(result.outcome)]
    return [result.outcome.label, round(result.outcome.confidence, 3), "yes" if result.outcome.needs_review else "", ""]


def _open_row(job: Job | None, picked: gr.SelectData) -> Any:
    with plain_errors():
        job = _present(job)
        # The table may have been sorted, so the row is found by its number.
        row = next(result.row for result in job.results if result.row.number == int(picked.row_value[0]))
        if isinstance(pair := pair_of(row, job.locator), InputError):
            raise pair
    claim_image, document_image = (image and to_jpeg(image) for image in pair.images)
    return for_check(pair.claim, pair.document, claim_image, document_image)
