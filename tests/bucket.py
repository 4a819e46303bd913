"""Buckets for the stand-in Hub, with a free account's limits. Xet's own client moves the content, to a local folder."""

import json
import math
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path
from urllib.parse import quote

ALLOWANCE = {"api": 1000, "resolvers": 5000}
WINDOW_SECONDS = 300
PAGE_FILES = 1000


def xet_settings(folder):
    """Xet reads these when it first starts. It would otherwise try a refused request for minutes."""
    return {
        "HF_XET_CLIENT_RETRY_BASE_DELAY": "1ms",
        "HF_XET_TELEMETRY_ENABLED": "false",
        "HF_XET_CACHE": str(folder / "xet"),
    }


class Clock:
    """Time that passes only when it is told to."""

    def __init__(self):
        self.now = 0.0

    def __call__(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


class Limits:
    """Counts requests in fixed windows, as the Hub does."""

    def __init__(self, clock=time.monotonic):
        self.clock, self._start = clock, clock()
        self.used, self.refused = Counter(), 0
        self._counting = threading.Lock()

    def total(self, kind=None):
        return sum(count for (used, _), count in self.used.items() if kind in (None, used))

    def busiest(self, kind):
        return max((count for (used, _), count in self.used.items() if used == kind), default=0)

    def use_up(self, kind):
        self.used[kind, self._window()] = ALLOWANCE[kind]

    def refusal(self, path):
        """The answer to a request that is over the limit; None, once counted, for any other."""
        kind = "resolvers" if "/resolve/" in path else "api"
        with self._counting:
            if self.used[kind, self._window()] < ALLOWANCE[kind]:
                self.used[kind, self._window()] += 1
                return None
            self.refused += 1
        left = math.ceil(WINDOW_SECONDS - (self.clock() - self._start) % WINDOW_SECONDS)
        return 429, {"error": "Too many requests"}, {"RateLimit": f'"{kind}";r=0;t={left}'}

    def _window(self):
        return int((self.clock() - self._start) // WINDOW_SECONDS)


class Bucket:
    def __init__(self, address):
        """`address` is that of its API."""
        self.address = address
        self.hashes, self._sizes = {}, {}
        # Stands in for a slow link.
        self.seconds_a_file = 0
        self._content = tempfile.TemporaryDirectory(prefix="bucket-")

    def read(self, path):
        return self._read_all([self.hashes[path]])[0]

    def write(self, path, data):
        with self._session().new_upload_commit(**self._access()) as commit:
            upload = commit.start_upload_bytes(data)
        self.hashes[path] = upload.result().xet_info.hash

    def headers(self, path):
        return {"X-Xet-Hash": self.hashes[path], "X-Xet-Refresh-Route": f"{self.address}/xet-read-token"}

    def __call__(self, rest, query, body):
        action, _, path = rest.partition("/")
        if action in ("xet-write-token", "xet-read-token"):
            endpoint, expiry = self._access()["endpoint"], int(time.time()) + 900
            headers = {"X-Xet-Cas-Url": endpoint, "X-Xet-Access-Token": "xet", "X-Xet-Token-Expiration": expiry}
            return 200, {"casUrl": endpoint, "accessToken": "xet", "exp": expiry}, headers
        if action == "batch":
            time.sleep(self.seconds_a_file * body.count(b"\n"))
            for line in map(json.loads, body.splitlines()):
                if line["type"] == "addFile":
                    self.hashes[line["path"]] = line["xetHash"]
                else:
                    self.hashes.pop(line["path"], None)
            return 200, {"failed": []}, {}
        if action == "paths-info":
            return 200, self._describe([one for one in json.loads(body)["paths"] if one in self.hashes]), {}
        if action == "tree":
            after = query.get("after", [""])[0]
            paths = sorted(one for one in list(self.hashes) if one.startswith(path) and one > after)
            following = (
                f"{self.address}/tree/{quote(path, safe='')}?after={quote(paths[:PAGE_FILES][-1])}" if paths else ""
            )
            headers = {"Link": f'<{following}>; rel="next"'} if len(paths) > PAGE_FILES else {}
            return 200, self._describe(paths[:PAGE_FILES]), headers
        if path not in self.hashes:
            return 404, {}, {"X-Error-Code": "EntryNotFound"}
        return 200, self.read(path), self.headers(path)

    def _describe(self, paths):
        hashes = [self.hashes[path] for path in paths]
        unknown = list(set(hashes) - self._sizes.keys())
        self._sizes |= dict(zip(unknown, map(len, self._read_all(unknown)), strict=True))
        return [
            {"type": "file", "path": path, "xetHash": one, "size": self._sizes[one]}
            for path, one in zip(paths, hashes, strict=True)
        ]

    def _read_all(self, hashes):
        from hf_xet import XetFileInfo

        if not hashes:
            return []
        with tempfile.TemporaryDirectory() as scratch:
            with self._session().new_file_download_group(**self._access()) as group:
                for one in hashes:
                    group.start_download_file(XetFileInfo(one), f"{scratch}/{one}")
            return [Path(scratch, one).read_bytes() for one in hashes]

    def _access(self):
        return {"endpoint": f"local://{self._content.name}", "token": "xet", "token_expiry_unix_secs": 2**33}

    def _session(self):
        from huggingface_hub.utils._xet import get_xet_session

        return get_xet_session()
