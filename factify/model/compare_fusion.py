"""The default fusion: the texts are compared by an NLI reader, and the pictures by what they share."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, normalize, pad

from factify.labels import STANCES
from factify.model.encoders import Encoded
from factify.model.marks import MarksHead
from factify.model.pooling import Fused

PICTURE_FEATURES = ("keypoint_agreement", "whole_similarity", "patch_similarity")
# The best-matching eighth of the patches, so that one tile of a collage is enough.
BEST_PATCHES = 8
# Log-odds of about 20 to 1.
SETTLED_ODDS = 3.0
USUAL_SIMILARITY = 0.7


class CompareFusion(nn.Module):
    def __init__(self, text_width: int, image_width: int) -> None:
        super().__init__()
        self.pool = nn.Linear(text_width, text_width)
        self.stance = nn.Linear(text_width, len(STANCES))
        self.match = nn.Linear(len(PICTURE_FEATURES), 1)
        self.marks: MarksHead | None = None

    def forward(self, text: Encoded, images: Encoded | None, keypoint_agreement: Tensor) -> Fused:
        logits, marks = self.judge_text(text)
        return Fused(logits, self.judge_pictures(images, keypoint_agreement), marks)

    def judge_text(self, text: Encoded) -> tuple[Tensor, Tensor | None]:
        """The three findings' logits, and each token's marks."""
        states = text.states[:, 0]
        # Clues for the marks may follow a token's last state.
        first = states[:, 0, : self.pool.in_features]
        return self.stance(gelu(self.pool(first))).float(), self.marks(states) if self.marks else None

    def judge_pictures(self, images: Encoded | None, keypoint_agreement: Tensor) -> Tensor:
        """The log-odds that the pictures match."""
        features = pad(keypoint_agreement[:, None], (0, len(PICTURE_FEATURES) - 1), value=USUAL_SIMILARITY)
        if images is not None:
            undecided = self.needs_encoder(keypoint_agreement)[:, None]
            features = torch.where(undecided, picture_features(images, keypoint_agreement), features)
        return self.match(features)[:, 0].float()

    def needs_encoder(self, keypoint_agreement: Tensor) -> Tensor:
        """False where keypoints settle the match whatever the similarities are, which saves the image encoder."""
        on_keypoints, on_similarities = self.match.weight[0, 0], self.match.weight[0, 1:]
        sway = on_similarities.abs().sum()
        return (sway > 0) & ((on_keypoints * keypoint_agreement + self.match.bias).abs() - sway < SETTLED_ODDS)


def picture_features(images: Encoded, keypoint_agreement: Tensor) -> Tensor:
    """Keypoints find the same photo. The encoder's similarities let training learn "the same event" as well."""
    claim, document = normalize(images.states, dim=-1).unbind(1)
    similarity = claim @ document.mT
    best = similarity[:, 1:, 1:].amax(-1)
    patches = best.topk(max(1, best.shape[1] // BEST_PATCHES)).values.mean(-1)
    return torch.stack([keypoint_agreement, similarity[:, 0, 0], patches], dim=1)
