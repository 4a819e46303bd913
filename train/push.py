"""Publishes a model's own files, and nothing else that lies in its folder."""

from pathlib import Path

from factify.inputs.errors import ModelError
from factify.model.hub import MODEL_FILES
from factify.model.modeling import read_config
from factify.publishing import prepare_repository, upload


def push(folder: Path, repository: str, public: bool = False) -> str:
    if not read_config(folder, str(folder)).trained:
        raise ModelError(f'The model in "{folder}" was never trained; run `factify-train fit` first.')
    name = prepare_repository(repository, "model", public)
    upload(name, "model", folder, "Upload a Factify Studio model", allow_patterns=list(MODEL_FILES))
    return name
