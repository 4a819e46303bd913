"""Turns pairs into tensors, in the same way for training and for inference."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from factify.inputs.pair import Pair
from factify.model.config import FactifyConfig
from factify.reading.tokens import Reading, WordTokenizer

SETTINGS_FILE = "processor_config.json"


@dataclass
class ProcessorSettings:
    cleaning: str = "light"
    text_tokens: int = 256
    passage_tokens: int = 160
    whole_tokens: int = 350
    image_size: int = 224
    image_mean: Sequence[float] = (0.5, 0.5, 0.5)
    image_std: Sequence[float] = (0.5, 0.5, 0.5)


class FactifyProcessor(ABC):
    def __init__(self, config: FactifyConfig, settings: ProcessorSettings, tokenizer: WordTokenizer) -> None:
        self.config = config
        self.settings = settings
        self.tokenizer = tokenizer

    @abstractmethod
    def read(self, claim: str, document: str) -> Reading:
        """The words that the model reads, and their tokens."""

    def save_pretrained(self, folder: Path) -> None:
        (folder / SETTINGS_FILE).write_text(json.dumps(asdict(self.settings)) + "\n", encoding="utf-8")
        if not self.config.own_weights_only:
            self.tokenizer.save(folder)

    def __call__(self, pairs: Sequence[Pair]) -> dict[str, Tensor]:
        return self.text_tensors([self.read(pair.claim, pair.document) for pair in pairs]) | self.image_tensors(pairs)

    def text_tensors(self, readings: Sequence[Reading]) -> dict[str, Tensor]:
        longest = max(len(tokens.ids) for reading in readings for tokens in reading.sequences)

        def padded(name: str, filler: int) -> Tensor:
            rows = [[getattr(tokens, name) for tokens in reading.sequences] for reading in readings]
            return torch.tensor([[values + [filler] * (longest - len(values)) for values in row] for row in rows])

        return {
            "input_ids": padded("ids", (self.config.text_architecture or {}).get("pad_token_id") or 0),
            "token_type_ids": padded("types", 0),
            "attention_mask": padded("sides", -1) >= 0,
        }

    def image_tensors(self, pairs: Sequence[Pair]) -> dict[str, Tensor]:
        size = self.settings.image_size
        pixels = torch.zeros(len(pairs), 2, 3, size, size)
        present = torch.zeros(len(pairs), 2, dtype=torch.bool)
        for row, pair in enumerate(pairs):
            for column, image in enumerate(pair.images):
                if image:
                    pixels[row, column], present[row, column] = self._pixels(image), True
        return {"pixel_values": pixels, "image_mask": present}

    @property
    def most_tokens(self) -> int:
        return self.settings.text_tokens - self.tokenizer.special_tokens(pair=False)

    def _pixels(self, image: Image.Image) -> Tensor:
        """The whole picture, squeezed to a square: a crop could cut away the part that matches."""
        size = self.settings.image_size
        square = np.asarray(image.resize((size, size), Image.Resampling.BICUBIC, reducing_gap=3.0)) / 255
        return torch.from_numpy((square - self.settings.image_mean) / self.settings.image_std).permute(2, 0, 1).float()
