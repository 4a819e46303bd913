"""Who may review. Decided from the request alone, never from a value that the page sends."""

import getpass
import hmac
import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from factify import settings
from factify.errors import FactifyError

_PROXY_HEADERS = ("forwarded", "via", "x-real-ip", "cf-connecting-ip", "true-client-ip", "tailscale-user-login")


class AccessError(FactifyError):
    """The visitor may not review."""


@dataclass(frozen=True)
class Visitor:
    address: str
    headers: Mapping[str, str]
    password_name: str | None = None
    hub_name: str | None = None


def reviewer_name(visitor: Visitor, local_only: bool) -> str:
    """`local_only` says that the server listens on loopback alone and has no share link."""
    # A signed-in reviewer's cookie also goes along with requests that other sites make.
    if visitor.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise AccessError("Review cannot be reached from another site's page; open the app itself.")
    listed = settings.reviewers()
    if settings.on_space():
        if name := next((name for name in listed if name.lower() == (visitor.hub_name or "").lower()), None):
            return name
        if visitor.hub_name:
            raise AccessError(
                f"{visitor.hub_name} is not a reviewer here; ask the owner to add you to FACTIFY_REVIEWERS."
            )
        raise AccessError("Review is for this Space's reviewers; sign in with Hugging Face.")
    if visitor.password_name and listed.get(visitor.password_name):
        return visitor.password_name
    if local_only and not has_passwords() and _is_local(visitor):
        return _local_user()
    raise AccessError(
        "Review is open only on the server's own computer, or to those listed in FACTIFY_REVIEWERS as name:password."
    )


def has_passwords() -> bool:
    return not settings.on_space() and any(settings.reviewers().values())


def password_is_right(name: str, password: str) -> bool:
    expected = settings.reviewers().get(name, "")
    return hmac.compare_digest(expected.encode(), password.encode()) and bool(expected)


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address((host or "").strip("[]")).is_loopback
    except ValueError:
        return False


def _is_local(visitor: Visitor) -> bool:
    headers = {name.lower(): value for name, value in visitor.headers.items()}
    if any(name in _PROXY_HEADERS or name.startswith("x-forwarded-") for name in headers):
        return False
    # Another site's page reaches loopback too, by posting to it or by pointing its own name there.
    host = headers.get("host", "")
    same_site = headers.get("origin", f"http://{host}").partition("://")[2] == host
    return same_site and is_loopback(visitor.address) and is_loopback(urlsplit(f"//{host}").hostname)


def _local_user() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):
        return "local"
