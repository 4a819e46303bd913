"""Fits what the library's search has learned, on training rows only, and writes it into factify/sources."""

import json
import random
import tempfile
from itertools import compress

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from benchmarks.common import arguments
from benchmarks.library import archive_library, json_lines, with_documents
from factify.inputs.images import read_image
from factify.inputs.tables.rows import read_rows
from factify.sources import landmarks, ranking

ORDER = (
    *("meaning", "like_tokens", "shared", "rarest_shared", "hidden", "subject_shared", "subject_missed"),
    *("within_weeks", "within_months"),
)
CLOSENESS = ("constant", *ORDER, "of_sentence", "dated", "claim_length", "lead")
BY_MEANING = ("constant", "meaning")
# Short fact-checks alone would teach the search to pass over a passage deep in a long document.
LONG_SETS, DOCUMENTS_A_SET, CLAIMS_A_DOCUMENT = ("summaries", "news", "covid"), 25, 4


def fit_vocabulary(data):
    """Libraries made before hold cells of the old vocabulary, so a new one needs a new format version."""
    folder = data / "five_classes"
    photos = random.Random(0).sample(sorted({row.document_image for row in read_rows(folder / "train.csv")}), 150)
    spots = (landmarks.find_spots(read_image(folder / name, name), landmarks.KEPT) for name in photos)
    descriptors = np.vstack([one.descriptors for one in spots])
    clusters = [KMeans(landmarks.CENTRES, max_iter=20, random_state=0).fit(half) for half in np.hsplit(descriptors, 2)]
    centres = np.array([one.cluster_centers_ for one in clusters])
    # The directions in which descriptors vary most, turned at random so that each bit says about as much.
    widest = np.linalg.eigh(np.cov(descriptors.T))[1][:, -64:]
    directions = widest @ np.linalg.qr(np.random.default_rng(0).normal(size=(64, 64)))[0]
    np.savez(landmarks.VOCABULARY, centres=centres.astype(np.float16), directions=directions.astype(np.float16))


def measure_all(library, data):
    """For the posts and for claims on long documents: each candidate's measures, and whether it is the right source."""

    def case(claim, ids):
        right = set(map(library.store.number_of, ids))
        found, measures = ranking.measured(library.texts, claim, ranking.FEWEST_CANDIDATES)
        return measures, np.array([one.source in right for one in found])

    posts = [case(post["claim"], post["sources"]) for post in json_lines(data / "archive" / "posts.train.jsonl")]
    claims = {}
    for name in LONG_SETS:
        own = {}
        for row in json_lines(data / "text" / f"{name}.train.jsonl"):
            if row["label"] != "insufficient" and 1_000 < len(row["document"]) < 4_000:
                own.setdefault(row["group"], {}).setdefault(row["document"], []).append(row["claim"])
        claims |= dict(next(iter(story.items())) for story in list(own.values())[:DOCUMENTS_A_SET])
    with with_documents(library, claims) as ids:
        return posts, [case(claim, [ids[text]]) for text in claims for claim in claims[text][:CLAIMS_A_DOCUMENT]]


def fit_ranking(posts, long_cases):
    # Most claims carry no date, and must be found as well without.
    undated = [([one | ranking.UNDATED for one in measures], right) for measures, right in posts]
    cases = [*posts, *undated, *long_cases * 3]
    found = [case for case in cases if case[1].any()]
    order = _best_first([_table(measures, ORDER) for measures, _ in found], [right for _, right in found])
    bounds = np.quantile([ranking.background(_table(measures, ORDER) @ order) for measures, _ in cases], (0.1, 0.9))
    rows, labels = _hits(cases, order, bounds)
    weights = {
        "order": (ORDER, order),
        "order_by_meaning": (BY_MEANING, _order_by_meaning(found, order)),
        "background": (("least", "most"), bounds),
        "closeness": (CLOSENESS, _odds(_table(rows, CLOSENESS), labels)),
        "closeness_by_meaning": (BY_MEANING, _odds(_table(rows, BY_MEANING), labels)),
    }
    weights = {part: dict(zip(names, own.round(3).tolist(), strict=True)) for part, (names, own) in weights.items()}
    ranking.WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")
    for name, own in {"posts": posts, "posts without dates": undated, "long documents": long_cases}.items():
        print(name, _thresholds(own, weights), sep="\n")


def _order_by_meaning(cases, order):
    """A third of the candidates, drawn at random, stand for sources in another language."""
    chance, tables, offsets = np.random.default_rng(0), [], []
    for measures, _ in cases:
        foreign = chance.random(len(measures)) < 1 / 3
        tables.append(_table(measures, BY_MEANING) * foreign[:, None])
        offsets.append(_table(measures, ORDER) @ order * ~foreign)
    return _best_first(tables, [right for _, right in cases], offsets)


def _hits(cases, order, bounds):
    """The right source's best passage, and the two that would be shown if that source were not in the library."""
    rows, labels = [], []
    for measures, right in cases:
        scores = _table(measures, ORDER) @ order
        ranks = np.argsort(-scores)
        for place in [*ranks[right[ranks]][:1], *ranks[~right[ranks]][:2]]:
            usual = np.clip(ranking.background(scores if right[place] else scores[~right]), *bounds)
            rows.append(measures[place] | {"lead": scores[place] - usual})
            labels.append(right[place])
    return rows, labels


def _thresholds(cases, weights):
    """What choosing SAME_CLAIM and SAME_SUBJECT goes by."""
    right, wrong = [], []
    for measures, is_right in cases:
        odds = np.array([own for _, own in ranking.judged(measures, weights)])
        right.append(expit(odds[is_right].max(initial=-99)))
        wrong.append(expit(max(own for _, own in ranking.judged(list(compress(measures, ~is_right)), weights))))
    return "\n".join(
        f"  closeness {least}: {np.mean(np.array(right) >= least):.3f} of right sources reach it, "
        f"and {np.mean(np.array(wrong) >= least):.3f} of the best wrong ones"
        for least in (0.01, 0.02, 0.3, 0.35, 0.4, 0.45, 0.5)
    )


def _table(measures, names):
    return np.array([[one[name] for name in names] for one in measures])


def _odds(table, labels):
    return LogisticRegression(C=10, fit_intercept=False, solver="newton-cholesky").fit(table, labels).coef_[0]


def _best_first(tables, rights, offsets=None):
    """The weights under which a softmax over each claim's candidates gives most to the right ones."""
    longest = max(map(len, tables))

    def padded(arrays, value):
        return np.array([np.concatenate([one, np.full((longest - len(one), *one.shape[1:]), value)]) for one in arrays])

    table, right = padded(tables, 0.0), padded(rights, False)
    offset = padded(offsets or [np.zeros(len(one)) for one in tables], -1e9)

    def loss(weights):
        scores = table @ weights + offset
        own = np.where(right, scores, -1e9)
        totals = [logsumexp(one, 1, keepdims=True) for one in (scores, own)]
        slope = np.einsum("ij,ijk->k", np.exp(scores - totals[0]) - np.exp(own - totals[1]), table)
        return (totals[0] - totals[1]).sum() + 0.02 * weights @ weights, slope + 0.04 * weights

    return minimize(loss, np.zeros(table.shape[2]), jac=True, method="L-BFGS-B").x


if __name__ == "__main__":
    given = arguments(__doc__, folder="", part="ranking")
    if given.part == "vocabulary":
        fit_vocabulary(given.data)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            fit_ranking(*measure_all(archive_library(given.data, given.folder or scratch), given.data))
