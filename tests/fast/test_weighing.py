import json
from dataclasses import replace

import pytest

from factify.errors import InputError
from factify.inputs.source import Source
from factify.weighing import Finding, weigh
from tests.scripted import ScriptedChecker, verdict_of

CLAIM = "The ferry will stop in October."
FOR, AGAINST = Source("for", CLAIM), Source("against", "The ferry will not stop in October.")
UNRELATED = Source("unrelated", "Parking costs more.")
RUMOUR = Source("rumour", CLAIM, title="Ferry to stop", fact_check=True, closeness=0.9)
LONG = CLAIM + " Our reporters asked around." * 40


def weighed(*sources):
    return weigh(ScriptedChecker().judge_all, CLAIM, sources, None)


@pytest.mark.parametrize(
    ("sources", "finding", "sentence"),
    [
        ([FOR, UNRELATED, CLAIM], "support", "2 sources support this claim."),
        ([AGAINST], "refute", "1 source refutes this claim."),
        (
            [*[FOR] * 9, AGAINST],
            "disagree",
            "The sources disagree: 9 sources support this claim and 1 source refutes it.",
        ),
        ([], "none", "No source bears on this claim."),
        ([UNRELATED, replace(FOR, closeness=0.0)], "none", "No source bears on this claim."),
        ([RUMOUR], "checked_before", "This claim was checked before."),
        (
            [replace(RUMOUR, rating="False"), AGAINST],
            "refute",
            "1 source refutes this claim. This claim was checked before and rated “False”.",
        ),
    ],
)
def test_one_line_sums_up_the_sources(sources, finding, sentence):
    weighing = weighed(*sources)
    assert (weighing.finding, weighing.sentence) == (finding, sentence)
    assert len(json.loads(json.dumps(weighing.to_dict()))["findings"]) == len(sources)


@pytest.mark.parametrize(
    ("source", "finding"),
    [
        (replace(RUMOUR, closeness=0.1), "none"),
        (replace(RUMOUR, document=AGAINST.document), "checked_before"),
        (Source("file", CLAIM, title="Will the ferry stop?"), "checked_before"),
        (Source("file", f"Rumour: {CLAIM}"), "checked_before"),
        (Source("file", f"The rumour is false: {AGAINST.document}"), "refute"),
        (Source("file", LONG, rating="False"), "checked_before"),
        (Source("file", LONG, title="Will the ferry stop?"), "support"),
        (Source("file", CLAIM, title="Will the ferry stop?", fact_check=False), "support"),
    ],
)
def test_a_restated_rumour_never_counts_as_support(source, finding):
    assert weighed(source).findings[0].finding == finding


def test_a_loose_match_counts_only_with_a_sure_verdict():
    def finding(closeness, unsure):
        return Finding(replace(AGAINST, closeness=closeness), verdict_of("Refute", [], needs_review=unsure)).finding

    assert [finding(0.1, True), finding(0.1, False), finding(0.9, True)] == ["none", "refute", "refute"]


def test_the_earliest_source_with_the_photo_is_named():
    dates = {"2021-01-01": True, "": True, "2014-06-17": True, "2001-01-01": False}
    weighing = weighed(*(replace(UNRELATED, date=date, same_photo=same) for date, same in dates.items()))
    assert weighing.sentence.endswith("The earliest source with this photo is dated 2014-06-17.")


def test_a_bad_source_is_named():
    with pytest.raises(InputError, match='source "blank": The document is empty'):
        weighed(FOR, Source("blank", " "))
