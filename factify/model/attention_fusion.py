"""The paper's attention fusion: all sequences end to end, one self-attention layer, then a Conv1D."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from factify.labels import LABELS
from factify.model.encoders import Encoded
from factify.model.pooling import ConvPool, Fused

HEAD_WIDTH = 64


class AttentionFusion(nn.Module):
    def __init__(self, text_width: int, image_width: int) -> None:
        super().__init__()
        self.to_text_width = nn.Identity() if image_width == text_width else nn.Linear(image_width, text_width)
        heads = text_width // HEAD_WIDTH if text_width % HEAD_WIDTH == 0 else 1
        self.attention = nn.MultiheadAttention(text_width, heads, batch_first=True)
        self.norm = nn.LayerNorm(text_width)
        self.pool = ConvPool(text_width, text_width)
        self.classifier = nn.Linear(text_width, len(LABELS))

    def forward(self, text: Encoded, images: Encoded | None) -> Fused:
        parts = [text, Encoded(self.to_text_width(images.states), images.mask)] if images else [text]
        states = torch.cat([pad(part.states, (0, 0, 0, 1)).flatten(1, 2) for part in parts], dim=1)
        mask = torch.cat([end_to_end(part.mask) for part in parts], dim=1)
        attended, attention = self.attention(
            states, states, states, key_padding_mask=~mask, need_weights=not self.training, average_attn_weights=False
        )
        vector, salience = self.pool(self.norm(states + attended), mask)
        _, sequences, tokens = text.mask.shape
        salience = salience[:, : sequences * (tokens + 1)].unflatten(1, (sequences, tokens + 1))[..., :tokens]
        return Fused(self.classifier(vector), salience=salience, attention=attention)


def end_to_end(values: Tensor) -> Tensor:
    """Joins sequences with an empty position after each, so that the kernel never spans two of them."""
    return pad(values, (0, 1)).flatten(-2)
