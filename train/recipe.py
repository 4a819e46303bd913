"""Recipes: every value that decides a training run."""

import logging
import re
import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from factify.errors import InputError

RECIPES = Path(__file__).parent / "recipes"
CHOICES = {
    "fusion": ("compare", "attention", "conv1d"),
    "tune": ("adapters", "whole", "frozen"),
    "cleaning": ("light", "paper"),
    "schedule": ("linear", "constant"),
    "precision": ("auto", "fp32", "bf16", "fp16"),
}
# With `start_from`, these are already fixed by the model that training starts from.
ARCHITECTURE = (
    *("fusion", "joint_text", "text_encoder", "image_encoder", "image_layers"),
    *("cleaning", "text_tokens", "passage_tokens", "whole_tokens", "image_size", "adapter_rank", "adapter_layers"),
    *("by_meaning", "quick"),
)
_SHARES = ("val_share", "short_reads", "label_smoothing", "kept_share", "wanted_accuracy")
_POSITIVE = (
    "epochs",
    "batch_size",
    "learning_rate",
    "head_learning_rate",
    "text_tokens",
    "passage_tokens",
    "image_size",
)


def _value(default: Any, meaning: str) -> Any:
    return field(default=default, metadata={"help": meaning})


@dataclass(frozen=True)
class Recipe:
    start_from: str = _value("", 'a Factify model to go on training ("default", a folder or a Hub id)')
    fusion: str = _value("compare", "how the inputs are fused")
    joint_text: bool = _value(True, "encode claim and document as one sequence")
    text_encoder: str = _value("", "a folder, a Hub id, or id@commit")
    image_encoder: str = _value("", "a folder, a Hub id, or id@commit")
    image_layers: int = _value(0, "keep only the image encoder's lowest layers (0: all)")
    cleaning: str = _value("light", "text cleaning, saved with the model")
    text_tokens: int = _value(256, "most tokens of the claim, and of the document")
    passage_tokens: int = _value(160, "tokens of a long document that `compare` reads for a usual claim")
    whole_tokens: int = _value(350, "`compare` reads a document of up to this many tokens whole")
    by_meaning: bool = _value(False, "`compare` chooses passages by meaning too, with one more encoder of 480 MB")
    quick: str = _value("", "the recipe of a small reader that reads before this one")
    image_size: int = _value(224, "side of a picture, in pixels")
    tune: str = _value("adapters", "what trains besides the fusion")
    adapter_rank: int = _value(8, "rank of the adapters")
    adapter_layers: int = _value(6, "top text layers that get adapters")
    tuned_layers: int = _value(0, "train only the adapters of this many top layers (0: all)")
    epochs: float = _value(1.0, "passes over the rows")
    batch_size: int = _value(8, "rows a step, on each device")
    learning_rate: float = _value(2e-5, "rate for the encoders or adapters")
    head_learning_rate: float = _value(1e-4, "rate for the fusion")
    schedule: str = _value("linear", "warm up and decay the rate, or hold it")
    precision: str = _value("auto", "mixed precision; auto takes what is fast on the hardware")
    rows_per_table: int = _value(0, "take at most this many rows of each train table, balanced by label (0: all)")
    mix: str = _value("", 'rows to take of each train table, as support/insufficient/refute: "400/50/400 90/0/90"')
    last_mix: str = _value("", "rows for one last pass at a third of the rates, as in mix")
    val_rows_per_table: int = _value(0, "the same for validation tables")
    val_mix: str = _value("", "rows to take of each validation table, as in mix")
    val_share: float = _value(0.0, "share of each train table's groups to set aside for validation")
    patience: int = _value(0, "stop after this many epochs with no better validation score (0: never)")
    replay: float = _value(0.0, "model-written cases to add for each of your rows, where the start has marks")
    short_reads: float = _value(0.0, "share of the rows with marked evidence of which `compare` reads less")
    label_smoothing: float = _value(0.0, "share of each label that is spread over all answers")
    false_support_cost: float = _value(0.0, "weight of an extra loss for calling a refuted claim supported")
    kept_share: float = _value(1.0, "share of the weights' change to keep; less stays nearer to the start")
    wanted_accuracy: float = _value(0.9, "share of the unflagged validation answers that should be right")
    notes: str = _value("", "Markdown for the model card: the data's sources and licences, known failures")
    seed: int = _value(0, "random seed")

    def __post_init__(self) -> None:
        for option in fields(self):
            value: Any = getattr(self, option.name)
            kind: Any = type(option.default)
            if not isinstance(value, (int, float) if kind is float else kind):
                raise InputError(f"The recipe's {option.name} is {value!r}; give a {kind.__name__}.")
            if option.name in CHOICES and value not in CHOICES[option.name]:
                raise InputError(f'The recipe\'s {option.name} is "{value}"; use {" or ".join(CHOICES[option.name])}.')
            if kind in (int, float) and (value < 0 or (value == 0 and option.name in _POSITIVE)):
                raise InputError(f"The recipe's {option.name} is {value}; give a number above 0.")
            if option.name in _SHARES and value > 1:
                raise InputError(f"The recipe's {option.name} is {value}; give a share from 0 to 1.")
        if self.fusion != "attention" and self.joint_text != (self.fusion == "compare"):
            raise InputError(f"The {self.fusion} fusion needs joint_text = {str(not self.joint_text).lower()}.")
        for name, mix in (("mix", self.mix), ("last_mix", self.last_mix), ("val_mix", self.val_mix)):
            if not re.fullmatch(r"(\s*\d+/\d+/\d+\b)*\s*", mix):
                raise InputError(f'The recipe\'s {name} is "{mix}"; give three counts a table, such as "400/50/400".')
        if self.quick and self.fusion != "compare":
            raise InputError(f"The {self.fusion} fusion takes no quick reader; leave that setting empty.")
        if not self.start_from and not (self.text_encoder and self.image_encoder):
            raise InputError("The recipe names no model; give start_from, or text_encoder and image_encoder.")


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def load_recipe(name: str, **overrides: Any) -> Recipe:
    """A recipe by name or by path, with any values replaced."""
    values = _read(name)
    current = vars(Recipe) | values
    if changed := next((key for key in ARCHITECTURE if overrides.get(key, current[key]) != current[key]), None):
        if overrides.get("start_from"):
            raise InputError(f"The model in --start-from has its own {changed}; leave out one of the two flags.")
        if values.pop("start_from", ""):
            logging.getLogger("train").warning(
                "With another %s, training starts from the pretrained encoders.", changed
            )
    if overrides.get("fusion", "attention") != "attention":
        values["joint_text"] = overrides["fusion"] == "compare"
    if "learning_rate" in overrides:
        values["head_learning_rate"] = overrides["learning_rate"]
    elif overrides.get("tune") == "whole" != values.get("tune"):
        # An adapter's rate would wreck a whole encoder.
        values["learning_rate"] = Recipe.learning_rate
    return Recipe(**values | overrides)


def _read(name: str) -> dict[str, Any]:
    path = RECIPES / f"{name}.toml" if name in recipe_names() else Path(name)
    if not path.is_file():
        raise InputError(f'The recipe "{name}" is neither a file nor one of {", ".join(recipe_names())}.')
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f'The recipe "{name}" is not valid TOML ({error}); correct it.') from None
    parent = values.pop("extends", None)
    if unknown := values.keys() - {option.name for option in fields(Recipe)}:
        raise InputError(
            f'The recipe "{name}" sets "{min(unknown)}", which is unknown; see `factify-train fit --help`.'
        )
    return (_read(parent) if parent else {}) | values
