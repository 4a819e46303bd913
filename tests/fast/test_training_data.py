from collections import Counter

from factify.labels import STANCES
from tests import tiny
from train.data.example import Example, Table
from train.data.sampling import mixed, split_by_group
from train.data.tables import load_table
from train.data.written import written_cases


def test_every_written_case_has_its_reasons_in_its_own_texts():
    cases = written_cases().examples
    assert len(cases) >= 2000 and len({case.document for case in cases}) >= 150
    cases += load_table("written-short").examples
    assert Counter(case.label for case in cases).keys() == set(STANCES)
    for case in cases:
        assert bool(case.at_fault) == (case.label != "support") and all(one in case.claim for one in case.at_fault)
        assert case.evidence or case.label == "insufficient"
        assert all(one in case.document for one in (*case.evidence, *case.key_words))


def test_a_mix_takes_both_sides_of_a_refuted_claim_and_other_claims_too(tmp_path):
    rows = [{"claim": f"Claim {n}", "document": "Yes.", "Category": "support"} for n in range(30)]
    rows += [{"claim": f"Claim {n}", "document": "No.", "Category": "refute"} for n in (7, 21)]
    [taken] = mixed([load_table(tiny.write_csv(tmp_path / "rows.csv", rows))], "4/0/2", seed=0)
    counts = Counter(row.claim for row in taken.examples)
    assert (counts["Claim 7"], counts["Claim 21"], len(counts)) == (2, 2, 4)


def test_a_split_keeps_each_group_on_one_side_and_scores_no_pseudo_label():
    rows = [Example(f"{n}", "a", f"text {n}", "support", pseudo=n >= 80, group=f"story {n % 20}") for n in range(100)]
    train, aside = split_by_group(Table("rows", rows), 0.25)
    assert len({row.group for row in aside.examples}) == 5 and not any(row.pseudo for row in aside.examples)
    assert {row.group for row in train.examples}.isdisjoint(row.group for row in aside.examples)
    assert (len(train.examples), len(aside.examples)) == (75, 20)
