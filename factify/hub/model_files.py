"""Which files a model consists of, and which other repositories it needs."""

import json
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path

CONFIG_FILE, CARD_FILE, RESULTS_FILE = "config.json", "README.md", "results.json"
# A model with two readers keeps the small one here, as a whole model of its own.
QUICK = "quick"
_SAFE_WEIGHTS = ("model.safetensors.index.json", "model.safetensors", "model-*-of-*.safetensors")
_OLDER_WEIGHTS = ("pytorch_model.bin.index.json", "pytorch_model.bin", "pytorch_model-*-of-*.bin")
_OWN_FILES = (
    *(CONFIG_FILE, "processor_config.json", "tokenizer.json", "tokenizer_config.json", CARD_FILE, RESULTS_FILE),
    *("seen_rows.json", *_SAFE_WEIGHTS),
)
# All that a saved model consists of. Anything else in its folder stays there.
MODEL_FILES = (*_OWN_FILES, *(f"{QUICK}/{name}" for name in _OWN_FILES))
_ENCODER_SETTINGS = (CONFIG_FILE, "preprocessor_config.json", "tokenizer_config.json")
# A tokenizer.json holds all of these.
_VOCABULARY = ("vocab.txt", "vocab.json", "merges.txt", "*.model", "special_tokens_map.json", "added_tokens.json")


def needed_files(names: Collection[str]) -> list[str]:
    """Those of a repository's files that loading reads. The weights come last, so that they mean a whole copy."""
    top = [name for name in names if "/" not in name]
    weights = _matching(top, _SAFE_WEIGHTS) or _matching(top, _OLDER_WEIGHTS)
    tokenizer = ("tokenizer.json",) if "tokenizer.json" in top else _VOCABULARY
    wanted = _matching(top, (*_ENCODER_SETTINGS, *tokenizer))
    if "processor_config.json" in top:
        wanted += _matching(names, MODEL_FILES)
    return [name for name in dict.fromkeys(wanted) if name not in weights] + weights


def has_weights(folder: Path) -> bool:
    for index, single, _ in (_SAFE_WEIGHTS, _OLDER_WEIGHTS):
        if (folder / single).exists():
            return True
        if (folder / index).exists():
            shards = set(json.loads((folder / index).read_bytes())["weight_map"].values())
            return all((folder / shard).exists() for shard in shards)
    return False


def has_preprocessing(folder: Path) -> bool:
    """Another program may have cached an encoder's weights without its tokenizer or its picture settings."""
    names = [path.name for path in folder.iterdir()]
    return bool(_matching(names, ("tokenizer.json", "vocab.*", "*.model", "*processor_config.json")))


def pinned_encoders(folder: Path) -> dict[str, str]:
    """The Hub repositories that a saved model loads, each with its commit."""
    return {name: commit for _, name, commit in pinned_parts(folder)}


def pinned_parts(folder: Path) -> list[tuple[str, str, str]]:
    """As `pinned_encoders`, with what each one reads: text, image or passage."""
    found = []
    for path in (folder / CONFIG_FILE, folder / QUICK / CONFIG_FILE):
        try:
            config = dict(json.loads(path.read_bytes()))
        except (OSError, ValueError, TypeError):
            # Loading the model says what is wrong with it.
            continue
        holds_encoders = config.get("encoders_tuned") or not (
            config.get("text_revision") and config.get("image_revision")
        )
        for part in ("passage",) if holds_encoders else ("text", "image", "passage"):
            if commit := config.get(f"{part}_revision"):
                found.append((part, config[f"{part}_encoder"], commit))
    return list(dict.fromkeys(found))


def _matching(names: Collection[str], patterns: tuple[str, ...]) -> list[str]:
    return [name for pattern in patterns for name in sorted(names) if fnmatchcase(name, pattern)]
