"""Tables into the store and out again."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from factify.cli import main
from factify.inputs.images import read_image
from factify.inputs.pair import Pair
from factify.inputs.tables.locate import ImageLocator
from factify.inputs.tables.rows import Row, read_rows
from factify.labels import LABELS
from factify.review import models
from factify.review.export import cells_of, export_table, export_zip
from factify.review.importing import import_checked, import_one
from factify.review.overview import overview
from factify.review.pictures import preview
from factify.review.predictions import stored_verdict
from factify.review.queue import Queue
from factify.review.relabelling import relabel
from factify.review.store import Store
from tests import tiny
from tests.reviewing import OneAnswer, add_rows, decide_next, fill, item_named, pseudo_row, table_row
from train.data.tables import load_table


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


def add(store, *rows, checker=None):
    return add_rows(store, rows, store.folder.parent, checker or OneAnswer())


def exported(store):
    return [cells_of(item) for item in store.items()]


def labels(store):
    return [(cells["Category"], cells["label_origin"]) for cells in exported(store)]


def edited_export(store, **changes):
    """The store's export as a spreadsheet saves it, with the cells of each row `id0`, `id1`... changed."""
    out = store.folder.parent / "labels.csv"
    export_table(store, out)
    rows = [row | changes.get(f"id{row['Id']}", {}) for row in tiny.read_csv(out)]
    return list(read_rows(tiny.write_csv(out, rows)))


def as_reviewer(label, **cells):
    return {"Category": label, "label_origin": "reviewer"} | cells


def switch(store, name, label):
    models.choose(store, name, "ana")
    list(relabel(store, OneAnswer(label, name or "first")))


def test_importing_again_adds_nothing_and_touches_no_decision(store, tmp_path):
    rows = [row | {"Category": ""} for row in tiny.make_rows(tmp_path, 4)]
    rows[1]["claim_image"], rows[2]["claim"], rows[2]["claim_image"] = "gone.jpg", "", ""
    path = tiny.write_csv(tmp_path / "in.csv", [*rows, rows[0]])
    report = add_rows(store, read_rows(path), tmp_path, OneAnswer())
    assert (report.added, report.known, len(report.gaps), len(report.problems)) == (3, 1, 1, 1)
    assert "gone.jpg" in str(report) and "row 4: The claim is empty" in str(report)
    decide_next(Queue(store), "ana")
    before = list(store.items())
    (tmp_path / rows[0]["claim_image"]).unlink()
    assert add_rows(store, read_rows(path), tmp_path, checker=None).known == 4
    assert list(store.items()) == before


def test_an_export_trains_and_imports_unchanged(store, tmp_path):
    out = tmp_path / "out" / "labels.csv"
    tiny.photo(1).save(tmp_path / "a.png")
    texts = {"claim": "@desk पुल बंद है 😀", "document": "-1 is\n'cold'"}
    add(store, pseudo_row(0, **texts, claim_image="a.png", document_image="/gone.jpg"), pseudo_row(1))
    add(store, table_row(2, "Support_Text", confidence="0.9"))
    Queue(store).decide("ana", Queue(store).open("ana", item_named(store, 0).id).ticket, "label", "Refute", "=A1 हाँ")
    export_table(store, out)
    row = tiny.read_csv(out)[0]
    assert [row[name][:2] for name in ("claim", "document", "note", "document_image")] == ["'@", "'-", "'=", "mi"]
    assert [(one.claim, one.label, one.pseudo) for one in load_table(str(out)).examples] == [
        (texts["claim"], "Refute", False),
        ("Claim 1", "Support_Text", True),
        ("Claim 2", "Support_Text", False),
    ]
    assert load_table(str(export_zip(store, tmp_path))).examples[0].claim_image.endswith(".png")
    other = Store(tmp_path / "other")
    add_rows(other, read_rows(out), out.parent, OneAnswer())
    assert exported(other) == exported(store)


def test_a_tables_labels_outlive_switches_and_pseudo_labels_come_back(store):
    add(store, table_row(0, "Support_Text"), table_row(1, "insufficient"), pseudo_row(2), table_row(3))
    start = [("Support_Text", "table"), ("Insufficient_Text", "table"), (LABELS[2], "model"), ("Refute", "model")]
    assert labels(store) == start and item_named(store, 0).proposal.confidence == 0.01
    switch(store, "second", "Support_Text")
    assert labels(store) == [*start[:2], ("Support_Text", "model"), ("Support_Text", "model")]
    assert item_named(store, 0).proposal.confidence == 0.96
    switch(store, "", "Refute")
    assert labels(store) == start


def test_rows_below_a_threshold_stay_out_of_training_until_reviewed(store):
    add(store, *(pseudo_row(number, label="") for number in range(4)))
    switch(store, "second", "Support_Text")
    assert labels(store) == [("", "model")] * 4 and store.surer_ids(4) == []
    assert Queue(store).next("ana").item.proposal.label == "Support_Text"
    decide_next(Queue(store), "ana")
    assert labels(store)[0] == ("Refute", "reviewer")


def test_corrections_from_a_spreadsheet_count_and_a_clash_is_shown(store):
    fill(store, 4)
    queue = Queue(store)
    decide_next(queue, "ana", "Support_Text")
    rows = edited_export(store, id0=as_reviewer("Refute"), id1=as_reviewer("support", note="by phone"))
    report = add(store, *rows)
    assert (report.added, report.updated, report.known) == (0, 2, 2)
    assert "row 2 says Refute, but a reviewer decided Support_Text" in str(report)
    assert labels(store)[:2] == [("", "conflict"), ("Support_Text", "reviewer")]
    assert item_named(store, 1).standing.note == "by phone" and overview(store).double_labelled == 0
    # The same table neither settles its own clash, nor reopens it once settled.
    assert add(store, *rows).updated == 0
    decide_next(queue, "bo", "Support_Text", order="conflicts")
    report = add(store, *rows)
    assert report.updated == 0 and "that decision stands" in str(report)


def test_a_spreadsheet_settles_a_disagreement_that_it_showed(store):
    fill(store, 1)
    queue = Queue(store, second_opinion_share=1.0)
    decide_next(queue, "ana", "Refute")
    decide_next(queue, "bo", "Support_Text")
    assert not add(store, *edited_export(store, id0={"Category": "Refute"})).clashes
    assert labels(store) == [("Refute", "reviewer")]


def test_an_old_export_takes_back_no_later_work(store):
    fill(store, 2)
    queue = Queue(store)
    item = decide_next(queue, "ana", "Refute")
    old = edited_export(store)
    queue.decide("bo", queue.open("bo", item).ticket, "label", "Support_Text")
    switch(store, "second", "Insufficient_Text")
    before = exported(store)
    assert str(add(store, *old)) == "0 added, 2 already there." and exported(store) == before


def test_two_labels_for_one_pair_in_a_table_are_reported(store):
    report = add(
        store, table_row(0, "Refute"), table_row(1, "support", claim="Claim 0", document=pseudo_row(0).document)
    )
    assert labels(store) == [("Refute", "table")] and "row 1 says support, but row 0" in str(report)


@pytest.mark.parametrize("cell", ["{", "[1]", '"a"', json.dumps([{"action": "label", "label": "Yes", "at": 1}])])
def test_damaged_decisions_leave_the_row_out(store, cell):
    assert "row 0: review_decisions" in add(store, pseudo_row(0, review_decisions=cell)).problems[0]


def test_a_disagreement_in_an_export_without_decisions_stays_one(store):
    add(store, table_row(0, label_origin="conflict", note="see both"))
    assert labels(store) == [("", "conflict")] and item_named(store, 0).standing.note == "see both"


STEPS = st.tuples(st.sampled_from("abc"), st.sampled_from([*LABELS[:2], "skip", "flag"]), st.text("né=\"'", max_size=3))


@settings(max_examples=25)
@given(st.lists(STEPS, max_size=10), st.sampled_from(["doubt", "flagged", "conflicts"]))
def test_any_review_survives_an_export_and_an_import(tmp_path_factory, steps, last_order):
    folder = tmp_path_factory.mktemp("review")
    store, other = Store(folder / "store"), Store(folder / "other")
    add(store, pseudo_row(0), table_row(1, "Refute"), pseudo_row(2, label=""))
    queue = Queue(store, second_opinion_share=1.0)
    for turn, (reviewer, step, note) in enumerate(steps, 1):
        order = last_order if turn == len(steps) else "doubt"
        if queue.next(reviewer, order):
            decide_next(queue, reviewer, step, order, "label" if step in LABELS else step, note)
    rows = edited_export(store)
    assert not add(other, *rows).clashes
    assert exported(other) == exported(store) and overview(other).alpha == overview(store).alpha
    assert [add(one, *rows).known for one in (store, other)] == [3, 3]


def test_a_gap_is_filled_and_judged_again_and_equals_no_other_picture(store, tmp_path):
    texts = {"claim": "The pier", "document": "The quay"}
    rows = [table_row(number, **texts, claim_image=f"{number}.png") for number in range(3)]
    tiny.photo(1).save(tmp_path / "1.png")
    assert add(store, *rows).added == 3
    reviewed = decide_next(Queue(store), "ana")
    tiny.photo(0).save(tmp_path / "0.png")
    model = OneAnswer("Support_Text")
    report = add(store, *rows, checker=model)
    assert (report.added, report.updated, report.filled, len(report.gaps)) == (0, 1, 1, 1)
    assert [pair.claim_image is not None for pair in model.pairs] == [True]
    item = store.item(reviewed)
    assert preview(store, item.content["claim_image"]) and item.standing.label == "Refute"
    assert item.content["claim_image"] in store.file_names()
    assert add(store, *rows).known == 3


def test_a_text_only_label_gets_its_picture_finding_once_the_gap_is_filled(store, tmp_path):
    row = table_row(0, "support", claim_image="a.png", document_image="a.png")
    add(store, row, checker=(model := OneAnswer("Support_Multimodal")))
    assert labels(store) == [("Support_Text", "table")]
    tiny.photo(1).save(tmp_path / "a.png")
    add(store, row, checker=model)
    assert labels(store) == [("Support_Multimodal", "table")]


@pytest.mark.parametrize(("has_id", "items"), [(True, 1), (False, 2)])
def test_a_corrected_path_fills_the_gap_of_the_same_id(store, tmp_path, has_id, items):
    tiny.photo(1).save(tmp_path / "right.png")
    for cell in ("wrong.png", "right.png"):
        add(store, table_row(0, claim_image=cell, has_id=has_id))
    assert len(exported(store)) == items and exported(store)[-1]["claim_image"].endswith(".png")


def test_a_picture_is_decoded_once(store, tmp_path, monkeypatch):
    tiny.photo(1).save(tmp_path / "a.png")
    decoded = []
    monkeypatch.setattr("factify.review.pictures.read_image", lambda *given: decoded.append(1) or read_image(*given))
    model = OneAnswer()
    add(store, table_row(0, claim_image="a.png"), checker=model)
    assert decoded == [1] and isinstance(model.pairs[0].claim_image, Image.Image)


@pytest.mark.parametrize("damage", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:99])])
def test_a_lost_picture_is_a_gap_until_it_is_imported_again(store, tmp_path, damage):
    tiny.photo(1).save(tmp_path / "a.png")
    add(store, row := pseudo_row(0, claim_image="a.png"))
    name = item_named(store, 0).content["claim_image"]
    damage(store.folder / name)
    next(store.folder.glob("previews/*")).unlink()
    switch(store, "second", "Support_Text")
    assert preview(store, name) is None
    assert [(one.claim_image, one.label) for one in edited_export(store)] == [("missing", "Support_Text")]
    assert add(store, row).known == 1 and preview(store, name)


def test_a_row_from_batch_keeps_its_verdict_and_is_the_same_item_from_check(store, tmp_path):
    tiny.photo(1).save(tmp_path / "a.jpg")
    read_image(tmp_path / "a.jpg", "picture").save(tmp_path / "shown.png")
    row = Row(2, "7", claim="The pier is shut", document="Quay news. More", claim_image="a.jpg", label="Transport")
    [verdict] = OneAnswer().judge([Pair(row.claim, row.document)])
    assert import_checked(store, [(row, verdict)], ImageLocator(tmp_path / "t.csv"), "first").added == 1
    assert stored_verdict(item_named(store, 7)) == verdict
    assert not import_one(
        store, row.claim, row.document, [(tmp_path / "shown.png").read_bytes(), None], verdict, "first"
    )
    assert import_one(store, row.claim, row.document, [None, None], verdict, "first")


def test_the_command_takes_an_encoding(tmp_path):
    table = "claim,document,Category,label_origin,confidence\nRzeka płynie,Woda,Refute,model,0.5\n"
    (tmp_path / "in.csv").write_bytes(table.encode("cp1250"))
    assert main(["review", "import", str(tmp_path / "in.csv"), "--encoding", "cp1250"]) == 0
    assert exported(Store(tmp_path / "data"))[0]["claim"] == "Rzeka płynie"
