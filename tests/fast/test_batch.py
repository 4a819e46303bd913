import pytest

from factify import batch
from factify.cli import main
from factify.labels import LABELS
from tests import tiny
from tests.servers import serving


@pytest.fixture
def run(trained, tmp_path):
    def rows(table, *options):
        assert main(["batch", str(table), "-o", str(tmp_path / "out.csv"), "--model", str(trained()), *options]) == 0
        return tiny.read_csv(tmp_path / "out.csv")

    return rows


def test_a_bad_row_gets_its_reason_and_the_rest_go_on(run, tmp_path, capsys):
    rows = tiny.make_rows(tmp_path, 5)
    picture = (tmp_path / rows[0]["claim_image"]).read_bytes()
    with serving(lambda _method, path, *_: (200, picture, {}) if path == "/a.jpg" else (404, b"", {})) as url:
        rows[0] |= {"claim_image": f"{url}/a.jpg", "Id": "=1+1"}
        rows[1]["claim_image"], rows[2]["claim"], rows[3]["document_image"] = f"{url}/b.jpg", "", ""
        out = run(tiny.write_csv(tmp_path / "in.csv", rows))
    assert [row["Category"] for row in out] == [LABELS[0], "", "", LABELS[3], LABELS[4]]
    assert "HTTP 404" in out[1]["error"] and "claim is empty" in out[2]["error"] and out[0]["Id"] == "'=1+1"
    assert sum(float(out[0][label]) for label in LABELS) == pytest.approx(1, abs=1e-4)
    assert "2 with an error. Against 3 labels: accuracy 1.000" in capsys.readouterr().out


def test_a_stopped_batch_resumes_after_its_last_whole_row(run, table, tmp_path, monkeypatch):
    judge_rows, judged = batch.judge_rows, []

    def stopping(*arguments):
        for result in judge_rows(*arguments):
            judged.append(result.row.id)
            if len(judged) == 5:
                raise RuntimeError("stopped")
            yield result

    monkeypatch.setattr(batch, "judge_rows", stopping)
    with pytest.raises(RuntimeError):
        run(table)
    with (tmp_path / "out.csv").open("a") as file:
        file.write('"5","Ref')
    assert [(row["Id"], row["Category"]) for row in run(table)] == [
        (row["Id"], row["Category"]) for row in tiny.read_csv(table)
    ]
    assert judged == list(map(str, [1, 2, 3, 4, 5, 5, 6, 7, 8, 9, 10]))


def test_shards_split_the_rows(run, table):
    assert [[row["Id"] for row in run(table, "--shard", f"{k}/3")] for k in (1, 3)] == [
        ["1", "4", "7", "10"],
        ["3", "6", "9"],
    ]


def test_the_table_is_never_overwritten(table, capsys):
    assert main(["batch", str(table), "-o", str(table)]) == 2
    assert "is the table itself" in capsys.readouterr().err
