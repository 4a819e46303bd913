import json

import pytest

from factify.cli import main
from factify.inputs.source import Source
from factify.sources.library import Library
from tests.library import stand_in_encoders  # noqa: F401
from tests.scripted import ScriptedChecker
from tests.servers import serving
from tests.tiny import encoded, photo

CLAIM = ["--claim", "The ferry carried 91,000 passengers."]
ACCOUNTS = "The ferry carried 38,200 passengers."


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs `factify check` in an empty folder, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("factify.cli.parsing.load_checker", lambda model: ScriptedChecker())

    def printed(*words, status=0):
        assert main(["check", *words]) == status
        output = capsys.readouterr()
        return output.err if status else output.out

    return printed


def test_the_model_that_review_chose_is_used_and_named(monkeypatch, capsys):
    loaded = []
    monkeypatch.setattr("factify.review.models.model_in_use", lambda given: "retrained")
    monkeypatch.setattr("factify.cli.parsing.load_checker", lambda model: loaded.append(model) or ScriptedChecker())
    assert main(["check", *CLAIM, "--document", ACCOUNTS]) == 0
    assert loaded == ["retrained"] and "Model: scripted" in capsys.readouterr().err


def test_a_file_is_read_in_the_encoding_given_and_named_in_the_report(run, tmp_path):
    (tmp_path / "rejs.txt").write_text("Prom płynie rano.", encoding="cp1250")
    run("--claim", "Prom płynie.", "--document-file", "rejs.txt", "--encoding", "cp1250", "--report", "r.json")
    report = json.loads((tmp_path / "r.json").read_text(encoding="utf-8"))
    assert (report["document"], report["source"]["title"]) == ("Prom płynie rano.", "rejs.txt")


def test_every_source_given_counts_and_can_be_published(run, tmp_path):
    (tmp_path / "a.txt").write_text(ACCOUNTS)
    (tmp_path / "b.txt").write_text("Our ferry carried 91,000 passengers.")
    with serving(lambda *_: (200, ACCOUNTS.encode(), {"content-type": "text/plain"})) as host:
        sources = ["--document-file", "a.txt", "--document-file", "b.txt", "--document", f"{host}/c"]
        answer = json.loads(run(*CLAIM, *sources, "--json", "--rating", "False", "--report", "review.jsonld"))
    assert answer["finding"] == "disagree" and len(answer["findings"]) == 3
    review = json.loads((tmp_path / "review.jsonld").read_text(encoding="utf-8"))
    assert review["reviewRating"]["alternateName"] == "False" and review["citation"][0]["url"] == f"{host}/c"
    assert "both --rating and --report" in run(*CLAIM, *sources, "--note", "No.", status=2)
    assert "one source" in run(*CLAIM, *sources, "--document-image", "a.jpg", status=2)


def test_with_no_source_the_library_is_searched_by_words_or_by_picture(run, tmp_path, monkeypatch):
    assert "factify sources add" in run(*CLAIM, status=2)
    with Library() as library:
        library.add([Source("accounts", ACCOUNTS, "Accounts", date="2019-05-01", document_image=encoded(photo(1)))])
    assert run(*CLAIM).startswith("1 source refutes this claim.")
    photo(1).save(tmp_path / "post.png")
    monkeypatch.setattr("factify.inputs.ocr.claim_or_its_picture_text", lambda claim, picture: claim)
    assert run("--claim-image", "post.png", "--report", "r.html").startswith("1 source holds this photo.")
    assert "2019-05-01" in (tmp_path / "r.html").read_text(encoding="utf-8")
