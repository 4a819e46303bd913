"""Downloads a page or a picture, within limits of size and time."""

import asyncio
import hashlib
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from socket import gaierror

import httpx
import safehttpx
import tenacity

from factify import settings
from factify.errors import InputError
from factify.files import replacing
from factify.inputs import limits
from factify.inputs.images import read_image

ATTEMPTS = 3
WAIT_SECONDS = 10
# For everything together: names, redirects, headers, the body and each attempt.
WHOLE_DOWNLOAD_SECONDS = 30
FIRST_PAUSE_SECONDS = 0.5
# Each "host:port" that may be fetched although its address is private.
ALLOWED_PRIVATE: set[str] = set()


@dataclass(frozen=True)
class Download:
    data: bytes
    content_type: str
    # After any redirects.
    url: str


class _NotPublic(Exception):
    pass


class _PublicOnly(httpx.AsyncBaseTransport):
    """Connects to the very addresses that were checked. safehttpx's own check sends private names to Google's DNS."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        found = await asyncio.get_running_loop().getaddrinfo(request.url.raw_host, None)
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        if request.url.netloc.decode() not in ALLOWED_PRIVATE and not all(map(safehttpx.is_public_ip, addresses)):
            raise _NotPublic
        return await safehttpx.AsyncSecureTransport(addresses).handle_async_request(request)


def is_link(text: str) -> bool:
    """Whether the whole text is one web address."""
    return bool(re.fullmatch(r"\s*https?://\S+\s*", text, re.IGNORECASE))


def download(url: str, field: str, most_bytes: int, public_only: bool = False) -> Download:
    """The app sets `public_only`, so that nobody reaches the server's own network through it."""
    try:
        # On a thread of its own, since the caller's may have an event loop already.
        with ThreadPoolExecutor(1) as pool:
            response = pool.submit(asyncio.run, _get_in_time(url.strip(), most_bytes, public_only)).result()
        return Download(response.content, response.headers.get("content-type", ""), str(response.url))
    except _NotPublic:
        reason = "it leads to a private address"
    except TimeoutError:
        reason = f"it took over {WHOLE_DOWNLOAD_SECONDS} seconds"
    except httpx.HTTPStatusError as error:
        reason = f"HTTP {error.response.status_code}"
    except (httpx.HTTPError, gaierror) as error:
        reason = "no such host" if isinstance(error, gaierror) else type(error).__name__
    except (httpx.InvalidURL, ValueError, OverflowError, ExceptionGroup) as error:
        if "larger than the limit" in str(error):
            raise InputError(f"The {field} is over {most_bytes // limits.MEGABYTE} MB; use a smaller copy.") from None
        reason = "too many redirects" if "redirects" in str(error) else "not a valid web address"
    raise InputError(
        f'The {field} "{url[:200]}" could not be fetched ({reason}); correct the link, or use a saved file.'
    )


def fetch_image(url: str, field: str, public_only: bool = False) -> Path:
    """The picture's file in the cache."""
    path = cached_path(url.encode())
    # The cache may hold what the command line fetched from a private address.
    if public_only or not path.exists():
        data = download(url, field, limits.IMAGE_BYTES, public_only).data
        # An error page sent with status 200 must not be kept as the picture.
        read_image(data, field)
        with replacing(path) as draft:
            draft.write_bytes(data)
    return path


def cached_path(key: bytes) -> Path:
    name = hashlib.sha256(key).hexdigest()
    return settings.cache_folder() / "images" / name[:2] / name


async def _get_in_time(url: str, most_bytes: int, public_only: bool) -> httpx.Response:
    retrying = tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception(_may_pass),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(FIRST_PAUSE_SECONDS),
        reraise=True,
    )
    async with asyncio.timeout(WHOLE_DOWNLOAD_SECONDS):
        return await retrying(_get, url, most_bytes, public_only)


async def _get(url: str, most_bytes: int, public_only: bool) -> httpx.Response:
    response = await safehttpx.get(
        url,
        _transport=_PublicOnly() if public_only else False,
        follow_redirects=True,
        max_bytes=most_bytes,
        timeout=WAIT_SECONDS,
        headers={"User-Agent": "factify-studio"},
    )
    return response.raise_for_status()


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.is_server_error or error.response.status_code in (408, 429)
    return isinstance(error, httpx.TransportError)
