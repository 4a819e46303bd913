"""What a saved model is made of."""

from typing import Any

from transformers import PreTrainedConfig

FORMAT_VERSION = 1


class FactifyConfig(PreTrainedConfig):
    model_type = "factify"

    format_version: int = FORMAT_VERSION
    fusion: str = "compare"
    joint_text: bool = True

    # Where each encoder came from: a Hub id with its commit, or a folder with none.
    text_encoder: str = ""
    text_revision: str | None = None
    text_architecture: dict[str, Any] | None = None
    image_encoder: str = ""
    image_revision: str | None = None
    image_architecture: dict[str, Any] | None = None
    encoders_tuned: bool = False

    adapter_rank: int = 0
    adapter_layers: int = 0

    # With a less likely text finding than this, `compare` reads more of the document.
    reread_below: float = 0.0
    temperature: float = 1.0
    review_below: float = 0.7
    trained: bool = False

    @property
    def own_weights_only(self) -> bool:
        """Whether the encoders can be left out of a saved model, because the Hub has them as they are."""
        return bool(self.text_revision and self.image_revision and not self.encoders_tuned)
