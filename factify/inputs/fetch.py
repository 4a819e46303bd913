"""Downloads pictures into a cache. Only the command line calls this, never the app."""

import functools
import hashlib
import time
from pathlib import Path

import httpx

from factify import settings
from factify.errors import InputError
from factify.files import replacing
from factify.inputs import limits
from factify.inputs.images import read_image

ATTEMPTS = 3
WAIT_SECONDS = 10
WHOLE_DOWNLOAD_SECONDS = 60
FIRST_PAUSE_SECONDS = 0.5


def fetch_image(url: str, field: str) -> Path:
    path = cached_path(url.encode())
    if not path.exists():
        data = _download(url, field)
        # An error page sent with status 200 must not be kept as the picture.
        read_image(data, field)
        with replacing(path) as draft:
            draft.write_bytes(data)
    return path


def cached_path(key: bytes) -> Path:
    name = hashlib.sha256(key).hexdigest()
    return settings.cache_folder() / "images" / name[:2] / name


@functools.cache
def _client() -> httpx.Client:
    return httpx.Client(timeout=WAIT_SECONDS, follow_redirects=True, headers={"User-Agent": "factify-studio"})


def _download(url: str, field: str) -> bytes:
    for attempt in range(ATTEMPTS):
        time.sleep(FIRST_PAUSE_SECONDS * attempt**2)
        try:
            return _get(url, field)
        except httpx.HTTPStatusError as error:
            status = error.response.status_code
            reason = f"HTTP {status}"
            if status < 500 and status not in (408, 429):
                break
        except httpx.HTTPError as error:
            reason = type(error).__name__
        except (httpx.InvalidURL, UnicodeError):
            reason = "not a valid address"
            break
    raise InputError(f'The {field} "{url[:200]}" could not be fetched ({reason}); correct the link or clear the cell.')


def _get(url: str, field: str) -> bytes:
    deadline = time.monotonic() + WHOLE_DOWNLOAD_SECONDS
    data = bytearray()
    with _client().stream("GET", url) as response:
        response.raise_for_status()
        for chunk in response.iter_bytes():
            data += chunk
            if len(data) > limits.IMAGE_BYTES:
                raise InputError(f"The {field} is over {limits.IMAGE_BYTES // limits.MEGABYTE} MB; use a smaller copy.")
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("too slow")
    return bytes(data)
