"""Finding model files: in a folder, in the cache or on the Hub."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import HfApi, RepoFile, errors, hf_hub_download, try_to_load_from_cache
from huggingface_hub.utils import httpx

from factify.errors import ModelError
from factify.hub.model_files import (
    CONFIG_FILE,
    QUICK,
    has_preprocessing,
    has_weights,
    needed_files,
    pinned_encoders,
)
from factify.hub.progress import FileProgress, counting

DEFAULT_MODEL = Path(__file__).parents[1] / "model" / "weights"


@dataclass(frozen=True)
class _Missing:
    """A file that the cache lacks."""

    repository: str
    commit: str
    name: str
    size: int


def model_folder(name: str | Path) -> Path:
    """The folder of a Factify model, with its encoders in the cache. A `Path` is never one of the built-in names."""
    if name in ("default", QUICK):
        folder = DEFAULT_MODEL / QUICK if name == QUICK else DEFAULT_MODEL
    else:
        folder = local_folder(name)
    _download([file for encoder in pinned_encoders(folder).items() for file in _missing_files(*encoder)])
    return folder


def local_folder(name: str | Path, revision: str | None = None) -> Path:
    """A folder that holds the model or encoder `name`, downloaded with progress if need be."""
    if Path(name).is_dir():
        return Path(name)
    name = str(name)
    with _reaching(name):
        # A pinned commit needs no request. For a branch, the cache answers if the Hub cannot.
        commit = HfApi().resolve_revision(name, revision=revision).resolved
    _download(_missing_files(name, commit))
    if not (folder := _cached_folder(name, commit)):
        raise ModelError(f'The Hub repository "{name}" has no {CONFIG_FILE}, so it holds no model; check the name.')
    return folder


def pinned_revision(name: str, folder: Path) -> str | None:
    """The commit that `local_folder` gave for a Hub id; None for a user's own folder."""
    return None if Path(name).is_dir() else folder.name


def _cached_folder(repository: str, commit: str) -> Path | None:
    with _reaching(repository):
        config = try_to_load_from_cache(repository, CONFIG_FILE, revision=commit)
    return Path(config).parent if isinstance(config, str) else None


def _missing_files(repository: str, commit: str) -> list[_Missing]:
    folder = _cached_folder(repository, commit)
    if folder and has_weights(folder) and has_preprocessing(folder):
        return []
    try:
        sizes = _file_sizes(repository, commit)
    except ModelError:
        if folder and has_weights(folder):
            return []
        raise
    names = [name for name in needed_files(sizes) if not (folder and (folder / name).exists())]
    return [_Missing(repository, commit, name, sizes[name]) for name in names]


def _file_sizes(repository: str, commit: str) -> dict[str, int]:
    api = HfApi()
    with _reaching(repository):
        # With no connection this fails at once, where the listing would try for half a minute.
        api.repo_info(repository, revision=commit)
        entries = api.list_repo_tree(repository, recursive=True, revision=commit)
        return {entry.path: entry.size for entry in entries if isinstance(entry, RepoFile)}


def _download(files: list[_Missing]) -> None:
    """The Hub's client resumes a transfer that breaks off, and waits out a rate limit."""
    if not files:
        return
    with counting(sum(file.size for file in files)) as whole:
        for file in files:
            part = FileProgress(whole, file.size)
            with _reaching(file.repository):
                hf_hub_download(file.repository, file.name, revision=file.commit, tqdm_class=part)  # type: ignore[call-overload]
            part.finish()


@contextmanager
def _reaching(repository: str) -> Iterator[None]:
    try:
        yield
    except (errors.HFValidationError, errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
        raise ModelError(
            f'The model "{repository}" is neither a folder nor a Hub repository that you can read; '
            "check the name, and for a private one set HF_TOKEN."
        ) from None
    except (
        errors.RevisionResolutionError,
        errors.LocalEntryNotFoundError,
        errors.OfflineModeIsEnabled,
        httpx.HTTPError,
    ):
        raise ModelError(
            f'The Hugging Face Hub cannot be reached and "{repository}" is not cached; '
            "connect to the internet once so that it can be downloaded."
        ) from None
    # Xet, which moves the Hub's large files, fails with a bare RuntimeError or OSError.
    except (RuntimeError, OSError) as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
            fix = "make room, or set HF_HOME to a folder on another disk"
        else:
            fix = "try again, and if a proxy is in the way set HF_HUB_DISABLE_XET=1"
        raise ModelError(f'The download of "{repository}" failed ({error}); {fix}.') from None
