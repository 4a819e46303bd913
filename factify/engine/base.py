"""What every kind of model needs to answer: its device, its turn, and the making of a verdict."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor

from factify.errors import ModelError
from factify.hardware import best_device, fast_dtype, use_allowed_cores
from factify.inputs.pair import Pair
from factify.labels import LABELS, STANCES, stance_of
from factify.model.modeling import FactifyModel
from factify.reading.loading import load_processor
from factify.reading.processor import FactifyProcessor
from factify.reading.tokens import Reading
from factify.verdict import Verdict

# On a CPU a larger batch is no faster, and it would keep a single check waiting.
BATCH_ROWS = {"cpu": 2, "mps": 8, "cuda": 16}


@dataclass(frozen=True)
class Loaded:
    """A model that is ready to answer, with its processor."""

    model: FactifyModel
    processor: FactifyProcessor

    @classmethod
    def from_folder(cls, folder: Path) -> "Loaded":
        if not folder.is_dir():
            raise ModelError(f'The model lacks its folder "{folder.name}"; copy or train it again.')
        use_allowed_cores()
        model = FactifyModel.from_pretrained(folder)
        if not model.config.trained:
            raise ModelError("This model's head was never trained; run `factify-train fit` on it first.")
        device = best_device()
        return cls(model.for_inference(device, fast_dtype(device)), load_processor(folder, model.config))

    def on_device(self, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
        return {name: tensor.to(self.model.device) for name, tensor in tensors.items()}


class Engine(ABC):
    def __init__(self, main: Loaded) -> None:
        self.main, self.config = main, main.model.config
        self.device = best_device()
        self.dtype = fast_dtype(self.device)
        # One pass at a time already uses every core.
        self.turn = threading.Lock()

    @abstractmethod
    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        """A verdict for each pair."""

    def _batches(self, readings: Sequence[Reading]) -> Iterator[list[int]]:
        """Row numbers, with readings of like length together."""
        by_length = sorted(range(len(readings)), key=lambda row: len(readings[row].sequences[0].ids))
        size = BATCH_ROWS[self.device.type]
        for start in range(0, len(by_length), size):
            yield by_length[start : start + size]

    def _label_fields(self, log_probabilities: Tensor, reading: Reading) -> dict[str, Any]:
        """The fields of a `Verdict` that follow from the five labels' probabilities."""
        probabilities = dict(zip(LABELS, log_probabilities.cpu().double().softmax(-1).tolist(), strict=True))
        label = max(LABELS, key=probabilities.__getitem__)
        text = dict.fromkeys(STANCES, 0.0)
        for name, probability in probabilities.items():
            text[stance_of(name)] += probability
        unsure = probabilities[label] < self.config.review_below or reading.claim_was_cut
        return {"label": label, "probabilities": probabilities, "text": text, "needs_review": unsure}
