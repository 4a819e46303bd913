"""Every setting that is read from the environment."""

import os
import re
from pathlib import Path

from factify.errors import InputError


def model() -> str | None:
    return os.environ.get("FACTIFY_MODEL") or None


def data_folder() -> Path:
    return Path(os.environ.get("FACTIFY_DATA") or "~/.local/share/factify").expanduser().absolute()


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "factify"


def backup_url() -> str | None:
    return os.environ.get("FACTIFY_BACKUP") or None


def reviewers() -> dict[str, str]:
    """Each reviewer's password, which is empty for a Hugging Face name."""
    entries = (entry.strip().partition(":") for entry in os.environ.get("FACTIFY_REVIEWERS", "").split(","))
    return {name.strip(): password for name, _, password in entries if name.strip()}


def second_opinion_share() -> float:
    value = os.environ.get("FACTIFY_SECOND_OPINION") or "0.1"
    if not re.fullmatch(r"0?\.\d+|0|1(\.0*)?", value):
        raise InputError(f'FACTIFY_SECOND_OPINION is "{value}"; give a share from 0 to 1, such as 0.1.')
    return float(value)


def library_is_open() -> bool:
    """Whether visitors who are not reviewers may search the library of sources, and so read what they find."""
    return _is_on("FACTIFY_OPEN_LIBRARY")


def cpu_cores() -> int:
    """The cores to compute on. A Space's system reports all of its host's, and CPU_CORES the few that it may use."""
    reported = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not (value := os.environ.get("CPU_CORES", "").strip()):
        return reported
    if not re.fullmatch(r"\d+(\.\d+)?", value) or not float(value):
        raise InputError(f'CPU_CORES is "{value}"; give the number of cores that may be used, such as 2.')
    return min(reported, max(1, int(float(value))))


def has_sign_in() -> bool:
    """Gradio pretends to sign people in anywhere but on a Space that has `hf_oauth` set."""
    return on_space() and os.environ.get("SYSTEM") == "spaces" and bool(os.environ.get("OAUTH_CLIENT_ID"))


def on_zero_gpu() -> bool:
    return _is_on("SPACES_ZERO_GPU")


def on_space() -> bool:
    return bool(os.environ.get("SPACE_ID"))


def _is_on(name: str) -> bool:
    return os.environ.get(name, "").lower() in ("1", "true")
