"""The files that visitors send. A path from a request is trusted only if it is in the upload folder."""

import base64
from pathlib import Path

from gradio.context import LocalContext
from gradio.processing_utils import save_bytes_to_cache
from gradio.utils import get_upload_folder, is_in_or_equal

from factify.errors import InputError
from factify.ui.guard import NO_URLS


def uploaded(path: str, field: str) -> Path:
    try:
        found = is_in_or_equal(path, get_upload_folder()) and Path(path).is_file()
    except (OSError, ValueError):
        found = False
    if not found:
        raise InputError(f"The {field} was not uploaded, or has expired; add it again.")
    # An upload lasts for an hour after its last use.
    Path(path).touch()
    return Path(path)


def as_upload(data: bytes, name: str) -> Path:
    """A file that is kept, and deleted, as if the visitor had sent it."""
    path = save_bytes_to_cache(data, name, get_upload_folder())
    if blocks := LocalContext.blocks.get(None):
        blocks.upload_file_set.add(path)
    return Path(path)


def sent_picture(sent: object, field: str) -> Path | bytes | None:
    """A picture as a program sends it: an uploaded file or a data: URL, bare or in Gradio's wrapping."""
    if not sent:
        return None
    url, path = (sent.get("url"), sent.get("path")) if isinstance(sent, dict) else (sent, None)
    if isinstance(url, str) and url.startswith("data:"):
        try:
            return base64.b64decode(url.partition(",")[2])
        except ValueError:
            raise InputError(f"The {field}'s data: URL is not valid base64; encode it again.") from None
    if isinstance(path, str):
        return uploaded(path, field)
    if isinstance(url, str) and url.lower().startswith(("http:", "https:")):
        raise InputError(NO_URLS)
    raise InputError(f'The {field} is in no form that is read; send "data:image/jpeg;base64,…", an upload, or null.')
