import json
import zipfile

import datasets
import pandas as pd
import pytest

from factify import InputError
from tests import tiny
from train.api import Layout, evaluate, pseudo_label
from train.cli import main


def test_evaluate_and_baseline_report_alike(trained, table, tmp_path):
    answer = tmp_path / "answer.zip"
    assert (
        main(["evaluate", str(table), *tiny.flags({"model": trained(), "out": tmp_path / "a", "answer": answer})]) == 0
    )
    assert main(["baseline", *tiny.flags({"train": table, "val": table, "out": tmp_path / "b"})]) == 0
    common = {"scores.json", "confusion.png", "calibration.png"}
    assert {path.name for path in (tmp_path / "b").iterdir()} == common
    assert {path.name for path in (tmp_path / "a").iterdir()} == common | {"predictions.csv", "errors.csv"}
    assert json.loads((tmp_path / "a" / "scores.json").read_text())["weighted_f1"] == 1
    assert zipfile.ZipFile(answer).read("answer.csv").startswith(b"Id,Category\n1,Support_Multimodal\n2,Support_Text\n")


def test_each_row_has_its_line_and_the_parts_are_scored_apart(trained, table, tmp_path):
    rows = [row | {"Desk": "city" if int(row["Id"]) <= 2 else "sport"} for row in tiny.read_csv(table)]
    rows[0]["Category"], rows[4]["Category"], rows[9]["claim"] = "Support_Text", "support", ""
    rows[9]["claim_image"] = ""
    path = tiny.write_csv(table.with_name("changed.csv"), rows)
    scores = evaluate(path, trained(), out=tmp_path, by="desk").scores
    assert (scores["rows"], scores["text"]["accuracy"], scores["pictures"]["accuracy"]) == (9, 8 / 9, 7 / 8)
    assert {desk: part["accuracy"] for desk, part in scores["by"]["Desk"].items()} == {"city": 1 / 2, "sport": 6 / 7}
    lines = tiny.read_csv(tmp_path / "predictions.csv")
    assert [line["right"] for line in lines] == ["False", *["True"] * 3, "False", *["True"] * 4, ""]
    assert "claim is empty" in lines[9]["error"]
    unflagged = [line["right"] == "True" for line in lines if line["needs_review"] == "False"]
    assert scores["unflagged"]["accuracy"] == sum(unflagged) / len(unflagged)
    errors = tiny.read_csv(tmp_path / "errors.csv")
    surest = sorted((line for line in lines if line["right"] == "False"), key=lambda line: -float(line["confidence"]))
    assert [(one["Id"], one["label_origin"]) for one in errors] == [(line["Id"], "table") for line in surest]
    with pytest.raises(InputError, match='no column "topic"'):
        evaluate(path, trained(), by="topic")


def test_two_models_are_compared_on_answers_from_another_file(trained, table, tmp_path, capsys):
    rows = tiny.read_csv(table)
    answers = tiny.write_csv(
        tmp_path / "answers.csv", [{"Id": row["Id"], "Category": row.pop("Category")} for row in rows]
    )
    command = ["evaluate", str(tiny.write_csv(table.with_name("test.csv"), rows)), "--model", str(trained())]
    assert main(command) == 2 and "--answers-from" in capsys.readouterr().err
    assert main([*command, "--answers-from", str(answers), "--against", str(trained("paper-conv1d"))]) == 0
    printed = capsys.readouterr().out
    assert "On 10 rows: accuracy 1.000" in printed and "is no better than" in printed


def test_an_id_in_a_submission_is_no_formula(trained, tmp_path):
    evaluate([{"Id": "=1+1", "claim": "a", "document": "b"}], trained(), answer=tmp_path / "answer.zip")
    assert b"\n'=1+1," in zipfile.ZipFile(tmp_path / "answer.zip").read("answer.csv")


@pytest.mark.parametrize("kind", [pd.DataFrame, datasets.Dataset.from_list])
def test_an_nli_table_in_memory_needs_only_a_mapping(trained, tmp_path, kind):
    rows = kind([{"premise": "The river rose.", "hypothesis": f"It fell {n}.", "gold": n % 3 - 1} for n in range(6)])
    columns = {"claim": "hypothesis", "document": "premise", "label": "gold"}
    layout = Layout(columns=columns, labels={"0": "support", "1": "refute", "-1": ""})
    assert evaluate(rows, trained(), layout=layout).scores["rows"] == 4
    assert pseudo_label(rows, tmp_path / "out.csv", trained(), layout=layout).model_labelled == 2
