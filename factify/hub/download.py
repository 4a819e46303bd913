"""Finding model files: in a folder, in the cache or on the Hub."""

import contextlib
import json
from pathlib import Path

from huggingface_hub import errors, snapshot_download
from huggingface_hub.utils import httpx

from factify.errors import ModelError

DEFAULT_MODEL = Path(__file__).parents[1] / "model" / "weights"
CARD_FILE, RESULTS_FILE = "README.md", "results.json"
# A model with two readers keeps the small one here, as a whole model of its own.
QUICK = "quick"
_OWN_FILES = (
    *("config.json", "processor_config.json", "tokenizer.json", "tokenizer_config.json", CARD_FILE, RESULTS_FILE),
    *("model.safetensors", "model.safetensors.index.json", "model-*-of-*.safetensors"),
)
# All that a saved model consists of. Anything else in its folder stays there.
MODEL_FILES = (*_OWN_FILES, *(f"{QUICK}/{name}" for name in _OWN_FILES))
_SMALL_FILES = ["*.json", "*.txt", "*.model", "README.md"]
_SAFE_WEIGHTS = ["model*.safetensors"]
_OLDER_WEIGHTS = ["pytorch_model*.bin"]


def model_folder(name: str | Path) -> Path:
    """The folder of a Factify model. A `Path` is never one of the two built-in names."""
    if name in ("default", QUICK):
        return DEFAULT_MODEL / QUICK if name == QUICK else DEFAULT_MODEL
    return local_folder(name)


def pinned_encoders(folder: Path) -> dict[str, str]:
    """The Hub repositories that a saved model loads, each with its commit."""
    paths = (path for path in (folder / "config.json", folder / QUICK / "config.json") if path.exists())
    configs = [json.loads(path.read_text(encoding="utf-8")) for path in paths]
    return {
        config[f"{part}_encoder"]: config[f"{part}_revision"]
        for config in configs
        for part in ("text", "image", "passage")
        if config.get(f"{part}_revision")
    }


def local_folder(name: str | Path, revision: str | None = None) -> Path:
    """A folder that holds the model `name`, downloaded with progress if need be."""
    if Path(name).is_dir():
        return Path(name)
    name = str(name)
    try:
        if revision:
            # A pinned commit cannot change, so a whole cached copy needs no request.
            with contextlib.suppress(errors.LocalEntryNotFoundError):
                folder = _download(name, revision, _SAFE_WEIGHTS, cached_only=True)
                if _has_weights(folder):
                    return folder
        # Small files come first, so that weights in the cache mean a whole download.
        _download(name, revision, [])
        folder = _download(name, revision, _SAFE_WEIGHTS)
        return folder if _has_weights(folder) else _download(name, revision, _OLDER_WEIGHTS)
    except (errors.HFValidationError, errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
        raise ModelError(
            f'The model "{name}" is neither a folder nor a Hub repository that you can read; '
            "check the name, and for a private one set HF_TOKEN."
        ) from None
    except (errors.LocalEntryNotFoundError, errors.OfflineModeIsEnabled, errors.HfHubHTTPError, httpx.HTTPError):
        raise ModelError(
            f'The Hugging Face Hub cannot be reached and "{name}" is not cached; '
            "connect to the internet once so that it can be downloaded."
        ) from None


def pinned_revision(name: str, folder: Path) -> str | None:
    """The commit that `local_folder` gave for a Hub id; None for a user's own folder."""
    return None if Path(name).is_dir() else folder.name


def _download(name: str, revision: str | None, weights: list[str], cached_only: bool = False) -> Path:
    patterns = _SMALL_FILES + weights
    patterns += [f"{QUICK}/{pattern}" for pattern in patterns]
    # Encoders keep exports for other runtimes in subfolders, and "*" crosses a slash.
    exports = ["onnx/*", "openvino/*", "coreml/*", "runs/*", "checkpoint*/*"]
    return Path(
        snapshot_download(
            name, revision=revision, allow_patterns=patterns, ignore_patterns=exports, local_files_only=cached_only
        )
    )


def _has_weights(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _SAFE_WEIGHTS + _OLDER_WEIGHTS)
