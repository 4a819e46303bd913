import numpy as np
import pytest
from sklearn import metrics as reference

from factify.labels import LABELS
from factify.metrics import krippendorff_alpha, paired_gain, score, wilson_interval


def test_scores_agree_with_scikit_learn():
    chance = np.random.default_rng(0)
    truths, probabilities = chance.choice(LABELS[1:], 200), chance.dirichlet(np.ones(5), 200)
    answers = np.array(LABELS)[probabilities.argmax(1)]
    scores = score(truths.tolist(), probabilities)
    assert scores.weighted_f1 == pytest.approx(reference.f1_score(truths, answers, average="weighted"))
    assert scores.confusion == reference.confusion_matrix(truths, answers, labels=LABELS).tolist()
    assert scores.weighted_f1_interval[0] < scores.weighted_f1 < scores.weighted_f1_interval[1]


def test_text_only_labels_are_scored_on_the_text_finding():
    scores = score(["support", "Refute"], [[0.3, 0.3, 0, 0, 0.4], [0, 0, 0, 0.2, 0.8]])
    assert scores.accuracy == 1
    assert scores.calibration_error == pytest.approx(0.3)


def test_alpha_on_krippendorffs_worked_example():
    units = ["111", "2232", "3333", "3333", "2222", "1234", "4444", "1121", "2222", "555", "11", "3"]
    assert krippendorff_alpha(units) == pytest.approx(0.743, abs=0.001)
    assert krippendorff_alpha(["11", "2"]) is None


def test_wilson_interval():
    assert wilson_interval(9, 10) == pytest.approx((0.596, 0.982), abs=0.001)


def test_six_right_answers_are_no_certainty():
    low, high = score(["Refute"] * 3 + ["Support_Text"] * 3, np.eye(5)[[4] * 3 + [1] * 3]).weighted_f1_interval
    assert low < 0.8 and high == 1


@pytest.mark.parametrize(("mended", "shown"), [(3, False), (20, True)])
def test_a_paired_gain_is_shown_only_by_enough_changed_rows(mended, shown):
    answers = [4, 1] * 100
    truths, after = [LABELS[one] for one in answers], np.eye(5)[answers]
    before = np.eye(5)[[3] * mended + answers[mended:]]
    gain = paired_gain(truths, before, after)
    assert gain.weighted_f1 == pytest.approx(1 - score(truths, before).weighted_f1)
    assert (gain.interval[0] > 0) is shown
