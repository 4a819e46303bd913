"""Learns which words mark an article that rejects a claim, by logistic regression on whole articles."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from factify.labels import stance_of
from factify.model.tone import BASE, article_features, is_a_denial
from factify.passages.ranker import cue_features, rank_sentences
from factify.passages.sentences import split_sentences
from train.data.tables import Example, distinct
from train.phrases import CONFIRMATIONS, DENIALS, phrase

# A word must turn up in this many stories, or it is a story's name and not a way of speaking.
FEWEST_STORIES = 12
MOST_ROWS = 4000
# Each table counts for this many rows, and so do the constructed rulings, so that no one publisher decides.
TABLE_WEIGHT = 300
CONSTRUCTED_PAIRS = 1500
WEAKEST = 0.02


@dataclass(frozen=True)
class Article:
    features: set[str]
    refutes: bool
    story: str


def learn_denials(tables: Sequence[Sequence[Example]], seed: int) -> dict[str, float]:
    chance = Random(seed)
    tables = [distinct(table) for table in tables]
    groups = [articles for table in tables if (articles := _articles(table, chance))]
    real = [article for articles in groups for article in articles]
    if len({article.refutes for article in real}) < 2:
        return {}
    # The same article with each kind of ruling added, so that only the ruling tells the two apart.
    plain = chance.choices([article for article in real if not article.refutes], k=CONSTRUCTED_PAIRS)
    rulings = [(one, refutes, _ruling(refutes, chance)) for one in plain for refutes in (True, False)]
    groups.append([Article(one.features | words, refutes, str(n)) for n, (one, refutes, words) in enumerate(rulings)])
    stories = defaultdict(set)
    for article in real:
        for feature in article.features:
            stories[feature].add(article.story)
    common = {feature for feature, seen_in in stories.items() if len(seen_in) >= FEWEST_STORIES}
    vocabulary = sorted(common.union(*(words for *_, words in rulings)))
    articles = [article for articles in groups for article in articles]
    return _fit(articles, np.concatenate([_row_weights(articles) for articles in groups]), vocabulary)


def _ruling(refutes: bool, chance: Random) -> set[str]:
    return cue_features(phrase(DENIALS if refutes else CONFIRMATIONS, chance))


def _articles(table: Sequence[Example], chance: Random) -> list[Article]:
    # An article that supports a denial is a denial too.
    rows = [row for row in table if stance_of(row.label) != "insufficient" and not is_a_denial(row.claim)]
    articles = []
    for row in chance.sample(rows, min(len(rows), MOST_ROWS)):
        spans = split_sentences(row.document)
        features = article_features(row.document, spans, next(rank_sentences(row.claim, row.document, spans, {})))
        articles.append(Article(features, stance_of(row.label) == "refute", row.group or row.claim))
    return articles


def _row_weights(articles: Sequence[Article]) -> np.ndarray:
    """A story with many rows counts for little more than one with few."""
    sizes = Counter((article.story, article.refutes) for article in articles)
    weights = np.array([sizes[article.story, article.refutes] ** -0.7 for article in articles])
    return weights * min(1.0, TABLE_WEIGHT / weights.sum())


def _fit(articles: Sequence[Article], weights: np.ndarray, vocabulary: list[str]) -> dict[str, float]:
    counts = CountVectorizer(analyzer=lambda one: one.features, vocabulary=vocabulary).transform(articles)
    refutes = np.array([article.refutes for article in articles])
    against, otherwise = ((counts[side].T @ weights[side] + 1) / weights[side].sum() for side in (refutes, ~refutes))
    # Only words that are commoner in denials count: what marks the other articles is their subject.
    telling = np.log(against / otherwise).clip(0, 1.5)
    model = LogisticRegression(C=0.1, class_weight="balanced", max_iter=300)
    model.fit(counts.multiply(telling).tocsr(), refutes, sample_weight=weights)
    learned = zip([BASE, *vocabulary], [*model.intercept_, *model.coef_[0] * telling], strict=True)
    return {feature: round(float(weight), 2) for feature, weight in learned if abs(weight) >= WEAKEST}
