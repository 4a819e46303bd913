"""Publishes a model's own files, and nothing else that lies in its folder."""

from pathlib import Path

from factify.errors import ModelError
from factify.hub.model_files import MODEL_FILES
from factify.hub.publish import prepare_repository, upload
from factify.model.modeling import read_config


def push(folder: str | Path, repository: str, public: bool = False) -> str:
    """Returns the repository's full name. It is private unless `public` is set."""
    folder = Path(folder)
    if not read_config(folder, str(folder)).trained:
        raise ModelError(f'The model in "{folder}" was never trained; run `factify-train fit` first.')
    name = prepare_repository(repository, "model", public)
    upload(name, "model", folder, "Upload a Factify Studio model", allow_patterns=list(MODEL_FILES))
    return name
