"""Rehearses a Space on this machine: deploy, install, check, review, wipe the disk, restart."""

import base64
import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import httpx
from itsdangerous import TimestampSigner

from benchmarks.common import record, server
from tests import servers
from tests.fast.test_http import call, review

SECRET = "rehearsal"


def deployed_files():
    hub = servers.Hub()
    with servers.serving(hub) as hub.url:
        environment = os.environ | {"HF_ENDPOINT": hub.url, "HF_TOKEN": servers.TOKEN, "HF_HUB_DISABLE_XET": "1"}
        subprocess.run([sys.executable, "-m", "factify.cli", "deploy", "team/studio"], env=environment, check=True)
    return hub.repos["space", "team/studio"]["files"]


def signed_in(name):
    """The cookie that Gradio sets after Hugging Face sign-in."""
    profile = {"name": name, "preferred_username": name, "profile": "", "picture": ""}
    session = {
        "oauth_info": {"userinfo": profile, "access_token": "none", "scope": "", "expires_at": time.time() + 3600}
    }
    key = hashlib.sha256(f"{SECRET}-v4".encode()).hexdigest()
    return {"cookie": "session=" + TimestampSigner(key).sign(base64.b64encode(json.dumps(session).encode())).decode()}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, data in deployed_files().items():
            (folder / "app" / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / "app" / name).write_bytes(data)
        subprocess.run([sys.executable, "-m", "venv", folder / "env"], check=True)
        # A Space's image brings its own torch, which requirements.txt must accept.
        torch = f"torch=={version('torch').partition('+')[0]}"
        subprocess.run(
            [folder / "env/bin/pip", "install", "-q", torch, "-r", folder / "app/requirements.txt"], check=True
        )
        settings = {
            "SYSTEM": "spaces",
            "SPACE_ID": "team/studio",
            "SPACE_HOST": "127.0.0.1",
            "OAUTH_CLIENT_ID": "id",
            "OAUTH_CLIENT_SECRET": SECRET,
            "OAUTH_SCOPES": "openid profile",
            "OPENID_PROVIDER_URL": "http://127.0.0.1",
            "FACTIFY_REVIEWERS": "ana",
            "FACTIFY_DATA": str(folder / "disk"),
            "FACTIFY_BACKUP": str(folder / "bucket"),
        }
        space = functools.partial(server, ["app.py"], folder / "env/bin/python", folder / "app", **settings)
        start = time.monotonic()
        with space() as (url, _), httpx.Client(headers=signed_in("ana"), timeout=120) as ana:
            page_up = time.monotonic() - start
            for claim in ("The bridge is closed.", "The bridge is open."):
                assert "sentence" in call(url, "check", [claim, "The council closed the bridge.", None, None])
                call(url, "show_verdict", [claim, "The council closed the bridge.", None, None])
                assert "Sent to review" in call(url, "send_to_review", [None], signed_in("ana"))
            for headers in ({}, signed_in("bo")):
                assert review(httpx.Client(headers=headers), url, action="next")["refused"]
            for _ in range(2):
                review(ana, url, action="label", label="Refute", ticket=review(ana, url, action="next")["ticket"])
        shutil.rmtree(folder / "disk")
        with space() as (url, _), httpx.Client(headers=signed_in("ana"), timeout=120) as ana:
            assert "2 of 2 reviewed" in review(ana, url, action="next")["status"]
        record("rehearsal", {"page_up": page_up})
