"""One model class for the default and for every model of the paper."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.functional import logsigmoid
from transformers import PreTrainedModel

from factify.errors import ModelError
from factify.hub.download import local_folder
from factify.hub.quiet import quiet_loading
from factify.kernels import use_onednn
from factify.model import adapters, encoders, fast_deberta
from factify.model.attention_fusion import AttentionFusion
from factify.model.compare_fusion import CompareFusion
from factify.model.config import FORMAT_VERSION, FactifyConfig
from factify.model.conv1d_fusion import Conv1dFusion
from factify.model.encoders import Encoded
from factify.model.marks import MarksHead
from factify.model.pooling import Fused

WEIGHTS_FILE = "model.safetensors"
FUSIONS = {"compare": CompareFusion, "attention": AttentionFusion, "conv1d": Conv1dFusion}
# The log of a probability of zero, finite so that gradients are too.
NEVER = -1e4


@dataclass(frozen=True)
class FactifyOutput:
    """`logits` are calibrated log-probabilities of the five labels."""

    logits: Tensor
    fused: Fused
    both_images: Tensor


class FactifyModel(PreTrainedModel):
    config_class = FactifyConfig
    config: FactifyConfig
    base_model_prefix = "factify"

    def __init__(self, config: FactifyConfig, pretrained_encoders: bool = False) -> None:
        super().__init__(config)

        def weights(name: str, revision: str | None) -> Path | None:
            return local_folder(name, revision) if pretrained_encoders else None

        self.uses_fast_pass = config.compares and fast_deberta.suits(config.text_architecture)
        self.text_encoder = encoders.build(
            config.text_architecture,
            weights(config.text_encoder, config.text_revision),
            "auto" if self.uses_fast_pass else torch.float32,
        )
        self.image_encoder = encoders.build(
            config.image_architecture, weights(config.image_encoder, config.image_revision)
        )
        self.fusion: Any = FUSIONS[config.fusion](
            encoders.width(self.text_encoder.config), encoders.width(self.image_encoder.config)
        )
        self.adapters = nn.ModuleDict()
        self.add_adapters()
        self.add_marks()
        self._positions: fast_deberta.Positions = []
        self.post_init()

    def init_weights(self) -> None:
        """Each part has initialised itself, and the encoders may already hold pretrained weights."""

    def add_adapters(self) -> None:
        if self.config.adapter_rank and not self.adapters:
            for name, target in adapters.targets(self.text_encoder, self.config.adapter_layers).items():
                self.adapters[name] = adapters.Adapter(target, self.config.adapter_rank)

    def add_marks(self) -> None:
        if self.config.marks and not self.fusion.marks:
            config = self.text_encoder.config
            clues = fast_deberta.clue_width(config) if self.uses_fast_pass else 0
            self.fusion.marks = MarksHead(encoders.width(config) + clues)

    def merge_adapters(self, dtype: torch.dtype = torch.float32) -> None:
        for name, adapter in self.adapters.items():
            target = self.text_encoder.get_submodule(name.replace("-", "."))
            adapter.merge_into(target)  # type: ignore[operator]
            target.to(dtype)
        self.adapters.clear()

    def for_inference(self, device: torch.device, dtype: torch.dtype) -> "FactifyModel":
        """Fixes the weights for speed. The model cannot be trained or saved after this."""
        self.merge_adapters(dtype)
        self.eval().requires_grad_(False)
        nn.Module.to(self, device)
        for encoder in (self.text_encoder, self.image_encoder):
            # Other kinds of attention keep no weights to show.
            encoder.config._attn_implementation = "eager"
        nn.Module.to(self.image_encoder, dtype)
        if self.uses_fast_pass:
            fast_deberta.cast(self.text_encoder, dtype)
            self._positions = fast_deberta.project_positions(self.text_encoder)
            # Without marks, an explanation takes gradients.
            use_onednn(self.text_encoder, keep_gradients=not self.config.marks)
        else:
            nn.Module.to(self.text_encoder, dtype)
        return self

    def for_training(self, device: torch.device, dtype: torch.dtype, frozen_layers: int) -> None:
        """Casts frozen encoders once, not at every step, and keeps what the lowest layers need of positions."""
        nn.Module.to(self, device)
        nn.Module.to(self.image_encoder, dtype)
        if self.uses_fast_pass:
            fast_deberta.cast(self.text_encoder, dtype)
            # Adapters stay in float32.
            with torch.autocast(device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
                self._positions = fast_deberta.project_positions(self.text_encoder, slice(frozen_layers))
        else:
            nn.Module.to(self.text_encoder, dtype)

    @property
    def fixed_layers(self) -> int:
        """How many of the fast pass's lowest layers no longer change."""
        return len(self._positions)

    def train(self, mode: bool = True) -> "FactifyModel":
        super().train(mode)
        # Dropout and batch statistics would make a frozen encoder's output change from pass to pass.
        for encoder in (self.text_encoder, self.image_encoder):
            if not any(parameter.requires_grad for parameter in encoder.parameters()):
                encoder.eval()
        return self

    def forward(
        self,
        input_ids: Tensor,
        token_type_ids: Tensor,
        attention_mask: Tensor,
        pixel_values: Tensor,
        image_mask: Tensor,
        keypoint_agreement: Tensor | None = None,
    ) -> FactifyOutput:
        text = self.encode_text(input_ids, token_type_ids, attention_mask)
        images = self.encode_images(pixel_values, image_mask, keypoint_agreement)
        return self.fuse(text, images, image_mask, keypoint_agreement)

    def fuse(
        self,
        text: Encoded,
        images: Encoded | None,
        image_mask: Tensor,
        keypoint_agreement: Tensor | None,
    ) -> FactifyOutput:
        fused = self.fusion(text, images, *([] if keypoint_agreement is None else [keypoint_agreement]))
        both_images = image_mask.all(1)
        logits = log_probabilities(fused.logits / self.config.temperature, fused.match_logit, both_images)
        return FactifyOutput(logits, fused, both_images)

    def encode_text(self, input_ids: Tensor, token_type_ids: Tensor, attention_mask: Tensor, **options: Any) -> Encoded:
        ids, types, mask = (one.flatten(0, 1) for one in (input_ids, token_type_ids, attention_mask))
        states = self.text_states(ids, types, mask, **options)
        return Encoded(states.float().unflatten(0, input_ids.shape[:2]), attention_mask)

    def text_states(
        self,
        ids: Tensor,
        types: Tensor,
        mask: Tensor,
        on_attention: Callable[[Tensor], None] | None = None,
        **part: Any,
    ) -> Tensor:
        """`part` picks layers of the fast pass, as in `fast_deberta.read`."""
        if self.uses_fast_pass:
            claim_mask = types.bool() if self.config.marks else None
            return fast_deberta.read(self.text_encoder, ids, mask, self._positions, claim_mask, on_attention, **part)
        # Longformer's attention is a sliding window, not a map of every token to every other.
        if on_attention is None or self.text_encoder.config.model_type == "longformer":
            return encoders.run_text(self.text_encoder, ids, mask, types).last_hidden_state
        output = encoders.run_text(self.text_encoder, ids, mask, types, output_attentions=True)
        for attention in output.attentions:
            on_attention(attention)
        return output.last_hidden_state

    def image_states(self, pixels: Tensor) -> Tensor:
        return encoders.image_tokens(encoders.run_images(self.image_encoder, pixels).last_hidden_state)

    def encode_images(
        self, pixel_values: Tensor, image_mask: Tensor, keypoint_agreement: Tensor | None = None
    ) -> Encoded | None:
        """Leaves out the pictures whose match the keypoints settle."""
        if keypoint_agreement is not None:
            image_mask = image_mask & self.fusion.needs_encoder(keypoint_agreement)[:, None]
        return encoders.in_place(self.image_states(pixel_values[image_mask]), image_mask) if image_mask.any() else None

    def own_weights(self) -> dict[str, Tensor]:
        return {name: value for name, value in self.state_dict().items() if name.startswith(("fusion.", "adapters."))}

    def save_pretrained(self, save_directory: str | Path, **options: Any) -> None:  # type: ignore[override]
        if not self.config.own_weights_only:
            return super().save_pretrained(save_directory, **options)
        self.config.save_pretrained(save_directory)
        # Half precision is finer than the bfloat16 that they are used in, at half the size.
        halved = {name: value.half() for name, value in self.own_weights().items()}
        save_file(halved, Path(save_directory) / WEIGHTS_FILE, metadata={"format": "pt"})

    @classmethod
    def from_pretrained(cls, name: str | Path) -> "FactifyModel":  # type: ignore[override]
        """Loads a folder or a Hub id, and refuses one that lacks any weight."""
        folder = local_folder(name)
        config = read_config(folder, str(name))
        if not (folder / WEIGHTS_FILE).exists() and not any(folder.glob("model-*.safetensors")):
            raise ModelError(f'The model "{name}" has no {WEIGHTS_FILE}; copy or train it again.')
        try:
            model, missing = cls._load(folder, config)
        except SafetensorError:
            raise ModelError(f'The weights of "{name}" are damaged; copy or download them again.') from None
        if missing:
            raise ModelError(f'The weights of "{name}" do not fit its config ({min(missing)}); copy or train it again.')
        return model.eval()

    @classmethod
    def _load(cls, folder: Path, config: FactifyConfig) -> tuple["FactifyModel", set[str]]:
        if config.own_weights_only:
            model = cls(config, pretrained_encoders=True)
            saved = load_file(folder / WEIGHTS_FILE)
            model.load_state_dict(saved, strict=False)
            return model, saved.keys() ^ model.own_weights().keys()
        with quiet_loading():
            loaded: Any = super().from_pretrained(folder, config=config, dtype=torch.float32, output_loading_info=True)
        return loaded[0], loaded[1]["missing_keys"]


def read_config(folder: Path, name: str) -> FactifyConfig:
    try:
        values = FactifyConfig.get_config_dict(folder)[0] if (folder / "config.json").exists() else {}
    except OSError:
        raise ModelError(f'The config.json of "{name}" is damaged; copy or download it again.') from None
    if values.get("model_type") != FactifyConfig.model_type:
        raise ModelError(f'"{name}" is not a Factify model; name one that `factify-train fit` made.')
    if values["format_version"] > FORMAT_VERSION:
        raise ModelError(f'The model "{name}" was saved by a newer Factify Studio; upgrade to load it.')
    # Format 1 read a doubtful pair twice.
    values.pop("reread_below", None)
    return FactifyConfig.from_dict(values | {"format_version": FORMAT_VERSION})


def log_probabilities(logits: Tensor, match_logit: Tensor | None, both_images: Tensor) -> Tensor:
    """The five labels' log-probabilities. Without both pictures, a Multimodal label's share goes to its Text twin."""
    scores = logits.float().log_softmax(-1)
    if match_logit is not None:
        pictures = torch.stack([logsigmoid(match_logit), logsigmoid(-match_logit)], dim=1)
        scores = torch.cat([(scores[:, :2, None] + pictures[:, None]).flatten(1), scores[:, 2:]], dim=1)
    stances = scores[:, :4].unflatten(1, (2, 2)).logsumexp(-1)
    text_only = torch.stack([torch.full_like(stances, NEVER), stances], dim=-1).flatten(1)
    return torch.where(both_images[:, None], scores, torch.cat([text_only, scores[:, 4:]], dim=1))
