"""The classic baseline: a random forest on a few similarities between claim and document."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer

from factify.inputs.cleaning import STOP_WORDS
from factify.inputs.tables.layout import Layout
from factify.labels import LABELS, labels_meant
from factify.metrics import Scores, score
from factify.passages.ranker import terms
from train.data.example import Example
from train.data.sampling import prefer_true_labels
from train.data.tables import load_table, true_labels_only
from train.scoring.evaluate import report
from train.scoring.overlap import overlap

DOCUMENT_CHARACTERS = 20_000
NO_PICTURES = [-2.0, -2.0]


def report_baseline(train: str, val: str, out: Path | None, layout: Layout) -> str:
    examples = prefer_true_labels(load_table(train, layout=layout).examples)
    table = true_labels_only(load_table(val, layout=layout))
    note = overlap(table.examples, examples).note()
    return report(baseline(examples, table.examples), "baseline", table.name, note, out)


def baseline(train: Sequence[Example], val: Sequence[Example], seed: int = 0) -> Scores:
    vectorizer = TfidfVectorizer(analyzer=terms, sublinear_tf=True)
    vectorizer.fit(f"{example.claim} {example.document[:DOCUMENT_CHARACTERS]}" for example in train)
    answers = [LABELS.index(labels_meant(example.label, example.both_images)[-1]) for example in train]
    forest = RandomForestClassifier(300, min_samples_leaf=3, random_state=seed, n_jobs=-1)
    forest.fit([_features(example, vectorizer) for example in train], answers)
    probabilities = np.zeros((len(val), len(LABELS)))
    probabilities[:, forest.classes_] = forest.predict_proba([_features(example, vectorizer) for example in val])
    return score([example.label for example in val], probabilities)


def _features(example: Example, vectorizer: TfidfVectorizer) -> list[float]:
    texts = example.claim, example.document[:DOCUMENT_CHARACTERS]
    vectors = vectorizer.transform(texts)
    claim, document = (set(terms(text)) - STOP_WORDS for text in texts)
    pair = example.pair()
    return [
        vectors[0].multiply(vectors[1]).sum(),
        len(claim & document) / max(1, len(claim)),
        len(example.claim),
        len(example.document),
        *(
            _picture_similarities(pair.claim_image, pair.document_image)
            if pair.claim_image and pair.document_image
            else NO_PICTURES
        ),
    ]


def _picture_similarities(*images: Image.Image) -> list[float]:
    """The overlap of the colour histograms, and the correlation of tiny grey copies."""
    pixels = [np.asarray(image.resize((32, 32))).reshape(-1, 3) for image in images]
    histograms = [np.bincount((one // 64) @ [16, 4, 1], minlength=64) / len(one) for one in pixels]
    first, second = (one.mean(1) - one.mean() for one in pixels)
    correlation = first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-9)
    return [float(np.minimum(*histograms).sum()), float(correlation)]
