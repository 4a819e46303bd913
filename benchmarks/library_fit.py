"""Fits what the library's search has learned, on training rows only."""

import random

import numpy as np
from sklearn.cluster import KMeans

from factify.inputs.images import read_image
from factify.inputs.tables.rows import read_rows
from factify.sources import landmarks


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
