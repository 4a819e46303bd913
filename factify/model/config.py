"""What a saved model is made of."""

from typing import Any

from transformers import PreTrainedConfig

FORMAT_VERSION = 2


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
    # Chooses passages by meaning. With none, they are chosen by words alone.
    passage_encoder: str = ""
    passage_revision: str | None = None
    encoders_tuned: bool = False

    adapter_rank: int = 0
    adapter_layers: int = 0

    # Whether `compare` has learned to point at its reasons.
    marks: bool = False

    # Whether a small reader, in the subfolder `quick`, reads first.
    has_quick: bool = False
    # For each text finding, the probability above which it answers alone; and otherwise its share of the answer.
    quick_above: list[float] | tuple[float, ...] = (1.0, 1.0, 1.0)
    quick_weight: float = 0.25

    temperature: float = 1.0
    review_below: float = 0.7
    trained: bool = False

    @property
    def compares(self) -> bool:
        """Whether texts and pictures are judged apart. The paper's fusions give the five labels at once."""
        return self.fusion == "compare"

    @property
    def own_weights_only(self) -> bool:
        """Whether the encoders can be left out of a saved model, because the Hub has them as they are."""
        return bool(self.text_revision and self.image_revision and not self.encoders_tuned)
