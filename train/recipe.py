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
    *("cleaning", "text_tokens", "passage_tokens", "reread_tokens", "image_size", "adapter_rank", "adapter_layers"),
)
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
    passage_tokens: int = _value(128, "tokens of the document that `compare` first reads for a usual claim")
    reread_tokens: int = _value(0, "tokens that it reads when that leaves it in doubt (0: no second reading)")
    reread_below: float = _value(0.0, "the probability of the text finding below which it is in doubt")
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
    val_rows_per_table: int = _value(0, "the same for validation tables")
    generated_rows: int = _value(0, "rows to construct from the documents: changed numbers, reported speech and so on")
    unruled_rows: int = _value(0, "long articles to repeat for `compare` with their outright rulings taken out")
    anchor_rows: int = _value(0, "short constructed rows on which `compare` must keep its first answers")
    longer_reads: float = _value(0.0, "share of the batches for which `compare` reads more than passage_tokens")
    label_smoothing: float = _value(0.0, "share of each label that `compare` spreads over the three findings")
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
        if self.fusion != "attention" and self.joint_text != (self.fusion == "compare"):
            raise InputError(f"The {self.fusion} fusion needs joint_text = {str(not self.joint_text).lower()}.")
        if not re.fullmatch(r"(\s*\d+/\d+/\d+\b)*\s*", self.mix):
            raise InputError(f'The recipe\'s mix is "{self.mix}"; give three counts a table, such as "400/50/400".')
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
