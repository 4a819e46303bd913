"""Rows with no document, and who may do what with a batch in the app."""

from contextlib import closing

import pytest

from factify import InputError
from factify.batch.jobs import Jobs
from factify.cli import main
from factify.inputs.source import Source
from factify.review.access import AccessError
from factify.sources.library import Library
from factify.studio import Studio
from factify.ui.batch_actions import BatchActions
from factify.ui.batch_view import Listing
from factify.weighing import weigh
from tests import tiny
from tests.fast.test_batch_jobs import wait_until
from tests.library import stand_in_encoders  # noqa: F401
from tests.scripted import ScriptedChecker

PIER = "The north pier is closed until summer."
SOURCES = [
    Source("pier", PIER, "Harbour notice", "https://example.org/pier", "2024-03-01"),
    Source("sold", "The island ferry was sold abroad."),
    Source("kept", "The island ferry was not sold abroad."),
]
ROWS = [
    {"claim": PIER, "document": ""},
    {"claim": "The island ferry was sold abroad.", "document": ""},
    {"claim": PIER, "document": "The north pier is not closed."},
]


class WeighingChecker(ScriptedChecker):
    def check_sources(self, claim, sources, claim_image=None):
        return weigh(self.judge_all, claim, sources, claim_image)


def fill_library():
    with Library() as library:
        library.add(SOURCES)


def test_the_command_checks_rows_with_no_document_against_the_library(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("factify.cli.parsing.load_checker", lambda _model: WeighingChecker())

    def run(rows):
        return main(["batch", str(tiny.write_csv(tmp_path / "t.csv", rows)), "-o", str(tmp_path / "out.csv")])

    assert run([{"claim": PIER}]) == 2 and "factify sources add" in capsys.readouterr().err
    fill_library()
    assert run([{"claim": PIER}]) == run(ROWS) == 0
    found, disputed, own = tiny.read_csv(tmp_path / "out.csv")
    shown = ("Category", "finding", "deciding_passage", "library_source", "library_date")
    assert [found[name] for name in shown] == ["Support_Text", "Supported", PIER, "Harbour notice", "2024-03-01"]
    assert (disputed["Category"], disputed["finding"], disputed["needs_review"]) == ("", "Sources disagree", "True")
    assert (own["finding"], own["library_summary"]) == ("Refuted", "")


def stranger():
    raise AccessError("Review is open only to reviewers.")


@pytest.fixture
def actions_for(tmp_path, monkeypatch):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    with closing(Studio()) as studio, closing(Jobs(WeighingChecker)) as jobs:
        yield lambda reviewer: BatchActions(studio, jobs, str, reviewer)


@pytest.mark.parametrize(("reviewer", "may_search"), [(lambda: "ana", True), (stranger, False)])
def test_the_app_searches_the_library_only_for_those_who_may(actions_for, tmp_path, reviewer, may_search):
    fill_library()
    actions = actions_for(reviewer)
    token = actions.start(str(tiny.write_csv(tmp_path / "t.csv", ROWS)), False, "")["token"]
    wait_until(lambda: not actions.look(token, Listing())["active"])
    table = actions.look(token, Listing())["table"]
    assert ("Harbour notice" in table, "document is empty" in table) == (may_search, not may_search)


def test_a_stranger_can_neither_send_rows_to_review_nor_check_claims_alone(actions_for, tmp_path):
    fill_library()
    with pytest.raises(AccessError):
        actions_for(stranger).send("")
    with pytest.raises(InputError, match="only for those who may search it"):
        actions_for(stranger).start(str(tiny.write_csv(tmp_path / "t.csv", [{"claim": PIER}])), False, "")
