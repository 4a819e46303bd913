"""Rows that hold a model to what it knew, in languages and styles that the training tables lack."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from tqdm import tqdm

from factify.hardware import best_device, fast_dtype
from factify.labels import STANCES
from factify.model.modeling import FactifyModel
from factify.processor import FactifyProcessor
from train.data.tables import Example
from train.generated import UNLABELLED, generate

BATCH_ROWS = 32


@torch.no_grad()
def anchor_rows(
    model: FactifyModel, processor: FactifyProcessor, examples: Sequence[Example], count: int, seed: int
) -> list[Example]:
    """Short constructed pairs, each with the probabilities that the model gives it before training."""
    rows = sorted(generate(examples, count, seed, UNLABELLED), key=lambda row: len(row.claim + row.document))
    device = best_device()
    torch.nn.Module.to(model.eval(), device)
    shares = []
    for start in tqdm(range(0, len(rows), BATCH_ROWS), "Labelling anchor rows", leave=False, delay=2):
        batch = processor([row.pair() for row in rows[start : start + BATCH_ROWS]])
        with torch.autocast(device.type, torch.bfloat16, enabled=fast_dtype(device) == torch.bfloat16):
            output = model(**{name: tensor.to(device) for name, tensor in batch.items()})
        shares += output.fused.logits.softmax(-1).tolist()
    return [replace(row, label=STANCES[one.index(max(one))], shares=one) for row, one in zip(rows, shares, strict=True)]
