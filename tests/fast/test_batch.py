import datetime
import threading
import time
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest
from PIL import Image, ImageDraw, ImageFont

from factify import settings
from factify.batch import judging, to_file
from factify.cli import main
from factify.inputs.tables.rows import read_rows
from factify.labels import LABELS
from factify.review import models
from factify.review.store import Store
from tests import tiny
from tests.scripted import ScriptedChecker
from tests.servers import serving

WORKBOOKS = Path(__file__).parents[1] / "fixtures" / "tables"
FIRST_COLUMNS = ["Id", "Category", *LABELS, "needs_review", "error", "sheet_row", "finding", "deciding_passage"]
REPORT = "The harbour has three piers. The north pier is closed. The ferry was not sold."


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr("factify.cli.parsing.load_checker", lambda _model: ScriptedChecker())

    def rows(table, *options, out="out.csv"):
        if isinstance(table, list):
            table = tiny.write_csv(tmp_path / "in.csv", table)
        assert main(["batch", str(table), "-o", str(tmp_path / out), *options]) == 0
        if out.endswith(".csv"):
            return tiny.read_csv(tmp_path / out)
        header, *lines = openpyxl.load_workbook(tmp_path / out, data_only=True).active.values
        return [dict(zip(header, line, strict=True)) for line in lines]

    return rows


def test_a_bad_row_gets_its_reason_and_the_rest_go_on(trained, tmp_path, capsys):
    rows = tiny.make_rows(tmp_path, 5)
    picture = (tmp_path / rows[0]["claim_image"]).read_bytes()
    with serving(lambda _method, path, *_: (200, picture, {}) if path == "/a.jpg" else (404, b"", {})) as url:
        rows[0] |= {"claim_image": f"{url}/a.jpg", "Id": "=1+1"}
        rows[1]["claim_image"], rows[2]["document"], rows[3]["document_image"] = f"{url}/b.jpg", "", ""
        table = tiny.write_csv(tmp_path / "in.csv", rows)
        assert main(["batch", str(table), "-o", str(tmp_path / "out.csv"), "--model", str(trained())]) == 0
    out = tiny.read_csv(tmp_path / "out.csv")
    assert [row["Category"] for row in out] == [LABELS[0], "", "", LABELS[3], LABELS[4]]
    assert "HTTP 404" in out[1]["error"] and "document is empty" in out[2]["error"] and out[0]["Id"] == "'=1+1"
    assert sum(float(out[0][label]) for label in LABELS) == pytest.approx(1, abs=1e-4)
    said = capsys.readouterr().out
    assert "2 with an error. Against 3 labels: accuracy 1.000" in said and f"Model: {trained().name}." in said


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx"])
def test_the_users_own_columns_follow_ours(run, out, capsys):
    first, second = run(WORKBOOKS / "xlsx-topic-column.xlsx", out=out)
    assert list(first) == [*FIRST_COLUMNS, "Category (yours)", "Label", "Claim", "Document", "Post link"]
    shown = ("Category", "finding", "Category (yours)", "Label", "Post link")
    assert [first[name] for name in shown] == [
        "Support_Text",
        "Supported",
        "Transport",
        "to do",
        "https://example.org/1",
    ]
    assert second["deciding_passage"] == second["Document"].partition(" It will")[0]
    assert float(second["Support_Text"]) == 0.96
    assert "not scored" not in capsys.readouterr().out


def test_each_result_stands_beside_its_claim_and_sheet_row(run):
    assert [(row["Id"], row["sheet_row"], row["Claim"]) for row in run(WORKBOOKS / "xlsx-no-ids-blank-row.xlsx")] == [
        ("1", "4", "The north pier is closed."),
        ("2", "6", "The south pier is closed."),
        ("3", "7", "The harbour master resigned."),
    ]
    assert [row["sheet"] for row in run(WORKBOOKS / "xlsx-hidden-and-second-sheet.xlsx")] == ["Monday", "Tuesday"]
    assert [row["Id"] for row in run([{"Id": id, "claim": "a", "document": "b"} for id in ("2", "")])] == ["2", ""]


def test_own_cells_keep_their_values_and_run_no_formula(run, tmp_path):
    own = {"evidence": "two\nlines", "=A1": "=1+1", "Error": "-5", "Error (yours)": "x", "long": "é" * 40_000}
    [row] = run([{"claim": "a", "document": "b"} | own])
    assert list(row.items())[-5:-1] == [
        ("evidence", "two\nlines"),
        ("'=A1", "'=1+1"),
        ("Error (yours) (yours)", "-5"),
        ("Error (yours)", "x"),
    ]
    assert len(row["long"]) == 32_767 and row["long"].endswith("spreadsheet]")
    book = openpyxl.Workbook()
    book.active.append(["claim", "document", "seen", "shares", "note"])
    book.active.append(["a", "b", datetime.date(2024, 3, 1), 1200, "- ask Ana"])
    book.save(tmp_path / "in.xlsx")
    [row] = run(tmp_path / "in.xlsx", out="out.xlsx")
    assert (row["seen"], row["shares"], row["note"]) == (datetime.datetime(2024, 3, 1), 1200, "- ask Ana")


def test_results_never_read_back_as_peoples_labels(run, tmp_path):
    run([{"claim": "- The ferry was sold.", "document": REPORT, "Category": "support", "label_origin": "reviewer"}])
    [row] = read_rows(tmp_path / "out.csv")
    assert (row.claim, row.label, row.is_pseudo, row.confidence) == ("- The ferry was sold.", "Refute", True, "0.96")


def test_a_row_is_read_from_its_picture_and_its_file(run, tmp_path):
    picture = Image.new("RGB", (560, 90), "white")
    ImageDraw.Draw(picture).text((20, 25), "The north pier is closed.", "black", ImageFont.load_default(36))
    picture.save(tmp_path / "post.png")
    (tmp_path / "report.txt").write_text(REPORT)
    [row] = run([{"Claim picture": "Post.PNG", "Document": "report.txt"}])
    assert row["claim_from_picture"] == row["deciding_passage"] == "The north pier is closed."


def test_the_encoding_is_named_or_given(run, tmp_path, caplog):
    (tmp_path / "t.csv").write_bytes(f"claim,document\nProm nie płynie z Łeby,{REPORT}\n".encode("cp1250"))
    assert run(tmp_path / "t.csv", "--encoding", "cp1250")[0]["claim"] == "Prom nie płynie z Łeby" and not caplog.text
    run(tmp_path / "t.csv")
    assert caplog.text.count("Windows-1252 (cp1252) was assumed") == 1


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx"])
def test_a_stopped_batch_resumes_after_its_last_whole_row(run, tmp_path, monkeypatch, out):
    table = [{"claim": f'Claim "{number}"\nof two lines', "document": REPORT} for number in range(1, 9)]
    judged = []

    def stopping(*arguments):
        for result in judging.judge_rows(*arguments):
            judged.append(result.row.id)
            if len(judged) == 5:
                raise RuntimeError("stopped")
            yield result

    monkeypatch.setattr(to_file, "judge_rows", stopping)
    with pytest.raises(RuntimeError):
        run(table, out=out)
    with next(tmp_path.glob("*out*.csv")).open("a") as file:
        file.write('"5","Refute","Claim ""5""\n')
    assert [row["claim"] for row in run(table, out=out)] == [row["claim"] for row in table]
    assert "".join(judged) == "123455678"
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", out}


def test_shards_split_the_rows(run, table):
    assert [[row["Id"] for row in run(table, "--shard", f"{k}/3")] for k in (1, 3)] == [
        ["1", "4", "7", "10"],
        ["3", "6", "9"],
    ]


def test_the_table_is_never_overwritten(table, capsys):
    assert main(["batch", str(table), "-o", str(table)]) == 2
    assert "is the table itself" in capsys.readouterr().err


def test_rows_are_decoded_one_at_a_time(run, monkeypatch):
    threads, with_texts = set(), judging.with_texts

    def watched(*arguments):
        threads.add(threading.get_ident())
        # Long enough for a pool to start another thread, if it may.
        time.sleep(0.01)
        return with_texts(*arguments)

    monkeypatch.setattr(judging, "with_texts", watched)
    assert len(run([{"claim": "a", "document": "b"}] * 8)) == 8 and len(threads) == 1


def test_the_command_follows_the_model_that_review_chose(table, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr("factify.cli.parsing.load_checker", lambda model: asked.append(model) or ScriptedChecker())
    with closing(Store(settings.data_folder())) as store:
        folder = models.folder_of(store, "retrained")
        folder.mkdir(parents=True)
        (folder / "config.json").write_text("{}")
        models.keep_model(store, "retrained", [folder / "config.json"], {})
        models.choose(store, "retrained", "ana")
    for options in ([], ["--model", "quick"]):
        assert main(["batch", str(table), "-o", str(tmp_path / "out.csv"), "--text-only", *options]) == 0
    assert asked == [folder, "quick"]
