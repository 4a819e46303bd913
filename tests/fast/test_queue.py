import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factify import InputError
from factify.labels import LABELS
from factify.review import queue as queue_module
from factify.review.export import cells_of
from factify.review.overview import overview
from factify.review.queue import Queue, StaleError
from factify.review.search import search
from factify.review.store import Store
from tests.reviewing import add_rows, decide_next, fill, pseudo_row


@pytest.fixture
def queue(tmp_path):
    store = Store(tmp_path)
    fill(store, 6)
    return Queue(store)


def name(assignment):
    return assignment and assignment.item.content["name"]


def test_orders(queue):
    assert [name(queue.next("ana", order)) for order in ("doubt", "Refute", "flagged")] == ["0", "4", None]
    decide_next(queue, "ana", action="flag", note="Blurry")
    decide_next(queue, "ana", action="skip")
    assert [name(queue.next("ana", order)) for order in ("flagged", "skipped", "doubt")] == ["0", "1", "2"]
    assert name(queue.next("bo")) == "1"
    assert [[row.name for row in search(queue.store, words)] for words in ("blurry", "document 3 BEGINS", "%")] == [
        ["0"],
        ["3"],
        [],
    ]


def test_a_ticket_labels_only_the_item_that_it_showed(queue):
    stale, current = queue.next("ana"), queue.next("ana")
    for reviewer, ticket in (("ana", stale.ticket), ("bo", current.ticket)):
        with pytest.raises(StaleError):
            queue.decide(reviewer, ticket, "label", "Refute")
    for _ in range(2):
        queue.decide("ana", current.ticket, "label", "Refute")
    with pytest.raises(StaleError):
        queue.decide("ana", current.ticket, "label", "Support_Text")
    assert len(queue.store.records_of_kind("decision")) == 1


def test_held_items_are_not_all_done_and_come_back_when_abandoned(queue, monkeypatch):
    held = queue.next("bo")
    for _ in range(5):
        decide_next(queue, "ana")
    assert queue.next("ana") is None and "1 held by other" in queue.why_empty("ana", "doubt")
    later = time.time() + queue_module.HOLD_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert decide_next(queue, "ana") == held.item.id
    assert queue.why_empty("ana", "doubt").startswith("All done")


def test_eight_reviewers_never_share_an_item(tmp_path):
    fill(Store(tmp_path), 200)

    def review(reviewer):
        own, seen = Queue(Store(tmp_path)), []
        while assignment := own.next(reviewer):
            seen.append(assignment.item.id)
            own.decide(reviewer, assignment.ticket, "label", "Refute")
        return seen

    with ThreadPoolExecutor(8) as pool:
        seen = [item for items in pool.map(review, "abcdefgh") for item in items]
    assert len(seen) == len(set(seen)) == 200


def test_a_second_opinion_can_conflict_and_be_settled(queue):
    queue = Queue(queue.store, second_opinion_share=1.0)
    first = decide_next(queue, "ana", "Refute")
    assert name(queue.next("ana")) == "1"
    assert decide_next(queue, "bo", "Support_Text") == first
    cells = cells_of(queue.store.item(first))
    assert (cells["Category"], cells["label_origin"]) == ("", "conflict")
    assert decide_next(queue, "cy", "Refute", order="conflicts") == first
    assert queue.store.item(first).standing.label == "Refute"
    state = overview(queue.store)
    assert (state.double_labelled, state.alpha, state.confusion["Refute", LABELS[0]]) == (1, 0, 1)
    assert queue.undo("cy").item.standing.status == "conflict"


def test_the_audit_counts_only_random_items(tmp_path):
    queue = Queue(Store(tmp_path))
    fill(queue.store, 200)
    decide_next(queue, "ana")
    for turn in range(10):
        shown = queue.next("ana", "random")
        wrong = next(label for label in LABELS if label != shown.item.proposal.label)
        queue.decide("ana", shown.ticket, "label", wrong if turn < 2 else shown.item.proposal.label)
    assert "about 80% right (95% interval 49% to 94%, from 10 random items)" in overview(queue.store).audit


def test_changing_an_opened_item_corrects_it_and_is_no_second_opinion(queue):
    item = decide_next(queue, "ana", "Support_Text")
    queue.decide("bo", queue.open("bo", item).ticket, "label", "Refute")
    now = queue.store.item(item)
    assert (now.standing.status, now.standing.label) == ("done", "Refute")
    assert [(one.reviewer, one.body["label"]) for one in now.decisions] == [("ana", "Support_Text"), ("bo", "Refute")]
    assert overview(queue.store).double_labelled == 0
    assert queue.undo("bo").item.standing.label == "Support_Text"


def test_changing_ones_own_label_still_gets_a_second_opinion(queue):
    queue = Queue(queue.store, second_opinion_share=1.0)
    item = decide_next(queue, "ana", "Support_Text")
    queue.decide("ana", queue.open("ana", item).ticket, "label", "Refute")
    second = queue.next("bo")
    assert (second.item.id, second.item.standing.label, second.shows_opinions) == (item, "Refute", False)


def test_neither_undo_nor_open_takes_a_colleagues_item(queue):
    item = decide_next(queue, "ana", action="skip")
    theirs = queue.next("bo")
    for mine in (queue.undo("ana"), queue.open("ana", item)):
        assert (mine.item.id, mine.holder, mine.ticket) == (item, "bo", "")
    assert queue.decide("bo", theirs.ticket, "label", "Refute") == item


def test_undo_gives_the_note_back_and_the_old_ticket_is_spent(queue):
    ticket = queue.next("ana").ticket
    queue.decide("ana", ticket, "label", "Refute", "Ask the desk")
    assert queue.undo("ana").note == "Ask the desk"
    with pytest.raises(StaleError):
        queue.decide("ana", ticket, "label", "Refute")


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("2", ["2"]),
        ("12", ["12"]),
        ("77", []),
        ("DONE", ["0"]),
        ('"done"', ["12"]),
        ("école", ["12"]),
        ("ECOL", ["12"]),
        ("strasse", ["12"]),
        ("पुल", ["13"]),
        ("पल", []),
        ("关闭", ["13"]),
        ("refuted", ["0", "4"]),
        ("open refute", ["4"]),
        ("not settled", ["2", "3", "12", "13"]),
        ("ÜBER", ["0"]),
        ('" OR * NEAR( \0 \ud800', []),
    ],
)
def test_search(queue, typed, found):
    rows = [
        pseudo_row(12, claim="The ÉCOLE had 2 floors done by 7701 Straße"),
        pseudo_row(13, claim="पुल बंद है", document="大桥已经关闭了"),
    ]
    add_rows(queue.store, rows)
    decide_next(queue, "ana", note="über alles")
    assert [row.name for row in search(queue.store, typed)] == found


def test_a_search_and_a_decision_do_not_wait_for_each_other(queue):
    with ThreadPoolExecutor(1) as pool, queue.store.transaction():
        assert len(pool.submit(search, queue.store, "claim").result(30)) == 6
        assert pool.submit(queue.store.survey.label_counts).result(30)


def derived(store):
    listed = sorted(search(store, ""), key=lambda row: row.id)
    pools = [store.holds.out_of_reach(reviewer, 1.0) for reviewer in "ab"]
    return listed, store.totals(), [(pool.skipped, pool.awaiting_second) for pool in pools]


@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from([*LABELS, "skip", "flag", "undo"])), max_size=12))
def test_any_history_rebuilds_from_its_records_and_undoes_to_nothing(tmp_path_factory, steps):
    queue = Queue(Store(tmp_path_factory.mktemp("store")), 0.5)
    fill(queue.store, 4)
    start, standing = derived(queue.store), {"a": 0, "b": 0}
    for reviewer, step in steps:
        if step == "undo" and standing[reviewer]:
            queue.undo(reviewer)
            standing[reviewer] -= 1
        elif step != "undo" and queue.next(reviewer):
            decide_next(queue, reviewer, step, action="label" if step in LABELS else step)
            standing[reviewer] += 1
    rebuilt = Store(tmp_path_factory.mktemp("rebuilt"))
    for record in reversed(queue.store.copies.oldest(100)):
        rebuilt.append([record])
    assert derived(rebuilt) == derived(queue.store)
    for reviewer, count in standing.items():
        for _ in range(count):
            queue.undo(reviewer)
        with pytest.raises(InputError, match="no decision left"):
            queue.undo(reviewer)
    assert derived(queue.store) == start
