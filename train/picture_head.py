"""Fits the three weights with which `compare` decides that two pictures match."""

import random
from collections.abc import Sequence

import torch
from torch.nn.functional import binary_cross_entropy_with_logits
from tqdm import tqdm

from factify.labels import pictures_match
from factify.model.compare_fusion import picture_features
from factify.model.modeling import FactifyModel
from factify.reading.processor import FactifyProcessor
from train.data.example import Example

# Three weights need no more rows than this.
MOST_ROWS = 400
BATCH_ROWS = 8
# Keeps the weights finite where the rows can be told apart perfectly.
PULL = 0.05
# New weights must win more rows than they lose, by this many standard deviations of chance.
CLEAR_GAIN = 2.0


def fit_picture_head(model: FactifyModel, processor: FactifyProcessor, examples: Sequence[Example], seed: int) -> None:
    """Rows that the head already gets right leave it as it is. They would only move it to suit their own edits."""
    rows = [example for example in examples if example.both_images and pictures_match(example.label) is not None]
    rows = random.Random(seed).sample(rows, min(len(rows), MOST_ROWS))
    if not rows:
        return
    batches = tqdm(range(0, len(rows), BATCH_ROWS), "Comparing pictures", leave=False, delay=2)
    features = torch.cat([features_of(model, processor, rows[start : start + BATCH_ROWS]) for start in batches])
    matches = torch.tensor([float(bool(pictures_match(example.label))) for example in rows])
    head = model.fusion.match
    start = torch.cat([head.weight[0], head.bias]).detach().cpu()
    weights = start.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        misfit = binary_cross_entropy_with_logits(features @ weights[:-1] + weights[-1], matches, reduction="sum")
        total = misfit + PULL * (weights - start).square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    before, after = ((features @ one[:-1] + one[-1] > 0) == matches.bool() for one in (start, weights))
    if after.sum() - before.sum() > CLEAR_GAIN * (after != before).sum().sqrt():
        head.load_state_dict({"weight": weights[None, :-1], "bias": weights[-1:]})


@torch.no_grad()
def features_of(model: FactifyModel, processor: FactifyProcessor, rows: Sequence[Example]) -> torch.Tensor:
    batch = {
        name: tensor.to(model.device) for name, tensor in processor.image_tensors([row.pair() for row in rows]).items()
    }
    images = model.encode_images(batch["pixel_values"], batch["image_mask"])
    assert images
    return picture_features(images, batch["keypoint_agreement"]).cpu()
