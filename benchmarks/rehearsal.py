"""Rehearses a Space on this machine: deploy, install, wake with 5,000 items in the bucket, check, review, restart."""

import argparse
import base64
import functools
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import httpx
import psutil
import yaml
from itsdangerous import TimestampSigner

from benchmarks.backup import ROWS, stand_in_hub
from benchmarks.common import record, server
from factify.review.backup import ReviewBackup
from factify.review.store import Store
from tests import servers
from tests.backups import add_items
from tests.bucket import Limits
from tests.endpoints import called

SECRET = "rehearsal"
# Pictures of 12 kB, and documents of 2,000 characters.
PICTURE_SIDE, DOCUMENT = 64, "The council met again and agreed on nothing more. " * 40


def deploy(hub, folder):
    """Writes out what the documented command sends, and returns the Space's variables and secrets."""
    command = ["deploy", "team/studio", "--reviewers", "team,ana", "--space-token", "--public"]
    environment = os.environ | {"FACTIFY_SPACE_TOKEN": servers.SPACE_TOKEN}
    subprocess.run([sys.executable, "-m", "factify.cli", *command], env=environment, check=True)
    space = hub.repos["space", "team/studio"]
    for name, data in space["files"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return space["variables"] | space["secrets"]


def install(app, folder):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    # A Space's image brings its own torch, which requirements.txt must accept.
    torch = f"torch=={version('torch').partition('+')[0]}"
    subprocess.run([folder / "bin/pip", "install", "-q", torch, "-r", app / "requirements.txt"], check=True)
    return folder / "bin/python"


def preload(app, cache):
    """A cache with the files that the header lists and no other. The stand-in Hub has no encoders to make up for it."""
    from huggingface_hub import constants, try_to_load_from_cache

    header = yaml.safe_load((app / "README.md").read_text(encoding="utf-8").split("---")[1])
    for repository, names, commit in map(str.split, header["preload_from_hub"]):
        for name in names.split(","):
            cached = Path(try_to_load_from_cache(repository, name, revision=commit))
            link = cache / cached.relative_to(constants.HF_HUB_CACHE)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(cached)


def fill(url, folder):
    with closing(Store(folder)) as store:
        add_items(store, range(ROWS), PICTURE_SIDE, DOCUMENT)
        backup = ReviewBackup(store, url)
        backup.copy()
        # The stand-in learns its files' sizes at the first listing, which must not count as the Space's time.
        backup.verify()


def signed_in(name):
    """The cookie that Gradio sets after Hugging Face sign-in."""
    profile = {"name": name, "preferred_username": name, "profile": "", "picture": ""}
    session = {
        "oauth_info": {"userinfo": profile, "access_token": "none", "scope": "", "expires_at": time.time() + 3600}
    }
    key = hashlib.sha256(f"{SECRET}-v4".encode()).hexdigest()
    return {"cookie": "session=" + TimestampSigner(key).sign(base64.b64encode(json.dumps(session).encode())).decode()}


def review(url, name, **message):
    request = {"json": {"data": [json.dumps(message)]}, "headers": signed_in(name) if name else {}, "timeout": 600}
    return json.loads(httpx.post(f"{url}gradio_api/run/review", **request).json()["data"][0])


def first_visit(url, process, start, disk):
    """One person checks a claim while another reviews. Each moment in seconds, and in the app's CPU seconds."""

    def now():
        return {"seconds": time.monotonic() - start, "cpu_seconds": sum(psutil.Process(process.pid).cpu_times()[:2])}

    def check():
        assert called(url, "check", "The bridge is closed.", "The council closed the bridge.")[0]["label"]
        return now()

    moments = {"page_up": now()}
    with ThreadPoolExecutor() as pool:
        checked = pool.submit(check)
        shown = review(url, "ana", action="next")
        assert shown["item"].count("<img") == 2
        moments["first_item"] = now()
        review(url, "ana", action="label", label="Refute", ticket=shown["ticket"])
        moments["first_check"] = checked.result()
    while len(os.listdir(disk / "images")) < 2 * ROWS:
        time.sleep(0.5)
    return moments | {"all_pictures": now()}


def rehearse(hub, folder, python=None):
    settings = deploy(hub, folder / "app")
    python = python or install(folder / "app", folder / "env")
    preload(folder / "app", folder / "cache")
    fill(settings["FACTIFY_BACKUP"], folder / "imported")
    settings |= {
        "SYSTEM": "spaces",
        "SPACE_ID": "team/studio",
        "SPACE_HOST": "127.0.0.1",
        "CPU_CORES": "2",
        "OAUTH_CLIENT_ID": "id",
        "OAUTH_CLIENT_SECRET": SECRET,
        "OAUTH_SCOPES": "openid profile",
        "OPENID_PROVIDER_URL": hub.url,
        "HF_HUB_CACHE": str(folder / "cache"),
    }
    space = functools.partial(server, ["app.py"], python, folder / "app", **settings)
    hub.limits, start = Limits(), time.monotonic()
    with space(FACTIFY_DATA=str(folder / "disk")) as (url, process):
        figures = first_visit(url, process, start, folder / "disk")
        figures |= {"api_calls": hub.limits.total("api"), "downloads": hub.limits.total("resolvers")}
        assert review(url, None, action="next")["refused"] and review(url, "bo", action="next")["refused"]
        # This one is made just before the stop.
        review(url, "ana", action="label", label="Refute", ticket=review(url, "ana", action="next")["ticket"])
    with space(FACTIFY_DATA=str(folder / "wiped")) as (url, _):
        assert f"2 of {ROWS:,} reviewed" in review(url, "ana", action="next")["status"]
    assert not hub.limits.refused
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="unused; every part is given it")
    parser.add_argument("--no-install", action="store_true", help="run the Space in this Python environment")
    python = sys.executable if parser.parse_args().no_install else None
    download = "from factify.hub.download import model_folder; model_folder('default')"
    subprocess.run([sys.executable, "-c", download], check=True)
    with tempfile.TemporaryDirectory() as scratch, stand_in_hub(Path(scratch)) as hub:
        record("rehearsal", rehearse(hub, Path(scratch), python))
