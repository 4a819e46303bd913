"""The processor that a model's config calls for."""

import json
from pathlib import Path
from typing import Any

from factify.errors import ModelError
from factify.hub.download import local_folder
from factify.model.config import FactifyConfig
from factify.reading.opening import OpeningProcessor
from factify.reading.passages import PassageProcessor
from factify.reading.processor import SETTINGS_FILE, FactifyProcessor, ProcessorSettings
from factify.reading.tokens import WordTokenizer


def new_processor(config: FactifyConfig, settings: ProcessorSettings, tokenizer_folder: Path) -> FactifyProcessor:
    kind = PassageProcessor if config.compares else OpeningProcessor
    return kind(config, settings, WordTokenizer.load(tokenizer_folder))


def load_processor(folder: Path, config: FactifyConfig) -> FactifyProcessor:
    try:
        settings = ProcessorSettings(**_migrated(json.loads((folder / SETTINGS_FILE).read_text(encoding="utf-8"))))
    except (OSError, ValueError, TypeError):
        raise ModelError(f'{SETTINGS_FILE} in "{folder}" is missing or damaged; copy the model again.') from None
    if config.own_weights_only:
        folder = local_folder(config.text_encoder, config.text_revision)
    return new_processor(config, settings, folder)


def _migrated(values: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept word lists, and had a longer second reading, which is now its only one."""
    if "reread_tokens" in values:
        values["passage_tokens"] = max(values["passage_tokens"], values.pop("reread_tokens"))
        values["whole_tokens"] = values["passage_tokens"]
    return {name: value for name, value in values.items() if name not in ("cues", "denials")}
