"""Uploads to the Hub: models, datasets and Spaces, private unless asked otherwise."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import HfApi, errors, get_token
from huggingface_hub.utils import httpx

from factify.errors import ModelError


@contextmanager
def hub(repository: str) -> Iterator[HfApi]:
    """A signed-in client whose failures are one sentence."""
    if not get_token():
        raise ModelError("You are not signed in to Hugging Face; run `hf auth login` or set HF_TOKEN.")
    try:
        yield HfApi()
    except errors.HFValidationError:
        raise ModelError(f'"{repository}" is not a repository name; use the form USER/NAME.') from None
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        fix = (
            "sign in with a token that may write there" if status in (401, 403) else error.server_message or "try again"
        )
        raise ModelError(f'The Hub refused "{repository}" (HTTP {status}); {fix}.') from None
    except (httpx.HTTPError, errors.OfflineModeIsEnabled):
        raise ModelError("The Hugging Face Hub cannot be reached; check the connection and run this again.") from None
    except ModelError:
        raise
    # Xet, which moves the Hub's large files, fails with a bare RuntimeError or OSError.
    except (RuntimeError, OSError) as error:
        raise ModelError(f'The upload to "{repository}" failed ({error}); run this again.') from None


def prepare_repository(repository: str, kind: str, public: bool = False, **options: Any) -> str:
    """Proves that the token may write there, makes the repository if need be, and returns its full name."""
    with hub(repository) as api:
        if api.whoami().get("auth", {}).get("accessToken", {}).get("role") == "read":
            raise ModelError("Your Hugging Face token can only read; sign in with one that may write.")
        name = api.create_repo(repository, repo_type=kind, private=not public, exist_ok=True, **options).repo_id
        # The Hub ignores `private` for a repository that exists.
        if not public and not api.repo_info(name, repo_type=kind).private:
            fix = "choose another name" if kind == "dataset" else "choose another name or pass --public"
            raise ModelError(f'"{name}" is public, so nothing private is sent there; {fix}.')
        return name


def upload(repository: str, kind: str, folder: Path, message: str, **options: Any) -> None:
    with hub(repository) as api:
        api.upload_folder(repo_id=repository, repo_type=kind, folder_path=folder, commit_message=message, **options)
