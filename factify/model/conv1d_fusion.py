"""The paper's best fusion: a Conv1D for each modality, and one linear layer shared by claim and document."""

import torch
from torch import nn

from factify.labels import LABELS
from factify.model.encoders import Encoded
from factify.model.pooling import ConvPool, Fused


class Conv1dFusion(nn.Module):
    def __init__(self, text_width: int, image_width: int) -> None:
        super().__init__()
        self.text_pool = ConvPool(text_width, text_width)
        self.image_pool = ConvPool(image_width, text_width)
        self.side = nn.Linear(2 * text_width, text_width // 2)
        self.classifier = nn.Linear(text_width, len(LABELS))

    def forward(self, text: Encoded, images: Encoded | None) -> Fused:
        # Each vector is (batch, 2, width): the claim's, then the document's.
        text_vectors, salience = self.text_pool(text.states, text.mask)
        image_vectors = self.image_pool(images.states, images.mask)[0] if images else torch.zeros_like(text_vectors)
        sides = self.side(torch.cat([text_vectors, image_vectors], dim=-1)).relu()
        return Fused(self.classifier(sides.flatten(1)), salience=salience)
