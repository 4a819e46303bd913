"""Servers on loopback: a stand-in for the Hub that the real client talks to, and a host for pictures."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from tests.bucket import Bucket, Limits

TOKEN, READ_TOKEN, SPACE_TOKEN = "hf_write", "hf_read", "hf_space"


@contextmanager
def serving(answer):
    """`answer(method, path, headers, body)` gives a status, a body, and headers. The header "x-query" has the query."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            address = urlsplit(self.path)
            self.headers["x-query"] = address.query
            status, content, headers = answer(self.command, unquote(address.path), self.headers, body)
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        do_GET = do_HEAD = do_POST = do_PUT = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Hub:
    def __init__(self):
        self.repos, self.url, self.limits = {}, "", Limits()
        # The signed-in account, and each organisation's members.
        self.user, self.members = "team", {}
        self.requests, self.is_down = [], False
        # A `Bucket` that holds the content of repositories' files, where Xet is to move them.
        self.xet = None

    def commit(self, kind, name):
        return _commit(self.repos[kind, name]["files"])

    def create(self, kind, name, private, **extra):
        empty = {"private": private, "files": {}, "secrets": {}, "variables": {}, **extra}
        if kind == "bucket":
            empty["files"] = Bucket(f"{self.url}/api/buckets/{name}")
        return self.repos.setdefault((kind, name), empty)

    def __call__(self, method, path, headers, body):
        self.requests.append((method, path))
        if self.is_down:
            return 503, {}, {}
        if refusal := self.limits.refusal(path):
            return refusal
        token = headers.get("authorization", "").removeprefix("Bearer ")
        if token not in (TOKEN, READ_TOKEN, SPACE_TOKEN):
            return 401, {"error": "Invalid credentials"}, {}
        if path == "/api/whoami-v2":
            return (
                200,
                {"name": self.user, "auth": {"accessToken": {"role": "read" if token == READ_TOKEN else "write"}}},
                {},
            )
        if found := re.fullmatch(r"/api/organizations/([^/]+)/members", path):
            names = self.members.get(found[1])
            return (200, [{"user": name} for name in names], {}) if names else (404, {}, {})
        if path == "/api/validate-yaml":
            return 200, {"errors": [], "warnings": []}, {}
        if path == "/api/repos/create":
            asked = json.loads(body)
            kind, name = asked.get("type") or "model", f"{asked['organization'] or 'team'}/{asked['name']}"
            self.create(kind, name, _private(asked), hardware=asked.get("hardware"))
            return 200, {"url": f"{self.url}/{'' if kind == 'model' else kind + 's/'}{name}"}, {}
        kind, name, rest = re.fullmatch(
            r"(?:/api)?(?:/(model|dataset|space|bucket)s)?/([^/]+/[^/]+)/?(.*)", path
        ).groups()
        if kind == "bucket" and method == "POST" and not rest:
            self.create(kind, name, _private(json.loads(body)))
            return 200, {"url": f"{self.url}/buckets/{name}"}, {}
        if not (repo := self.repos.get((kind or "model", name))):
            return 404, {}, {"X-Error-Code": "RepoNotFound"}
        if kind == "bucket":
            if rest:
                return repo["files"](rest, parse_qs(headers["x-query"]), body)
            facts = {"createdAt": "2027-01-01T00:00:00.000Z", "size": 0, "totalFiles": 0}
            return 200, {"id": name, "private": repo["private"], **facts}, {}
        return self._in_repo(repo, name, rest, body)

    def _in_repo(self, repo, name, rest, body):
        files, action = repo["files"], rest.partition("/")[0]
        commit = _commit(files)
        if action in ("", "revision"):
            facts = {
                "id": name,
                "private": repo["private"],
                "sha": commit,
                "siblings": [{"rfilename": one} for one in files],
            }
            return 200, facts, {}
        if action == "tree":
            return (
                200,
                [{"type": "file", "path": path, "size": len(data), "oid": _oid(data)} for path, data in files.items()],
                {},
            )
        if action == "resolve":
            if (data := files.get(rest.split("/", 2)[2])) is None:
                return 404, {}, {"X-Error-Code": "EntryNotFound"}
            headers = {"X-Repo-Commit": commit, "ETag": f'"{_oid(data)}"'}
            if self.xet:
                self.xet.write(rest, data)
                headers |= self.xet.headers(rest)
            return 200, data, headers
        if action == "commit":
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                elif line["key"] == "deletedFile":
                    del files[line["value"]["path"]]
            return 200, {"commitUrl": f"{self.url}/{name}/commit/{commit}", "commitOid": commit}, {}
        asked = json.loads(body)
        if action == "preupload":
            return (
                200,
                {
                    "files": [
                        {"path": one["path"], "uploadMode": "regular", "shouldIgnore": False} for one in asked["files"]
                    ]
                },
                {},
            )
        if action == "settings":
            repo["private"] = _private(asked)
            return 200, {}, {}
        if action == "hardware":
            repo["hardware"] = asked["flavor"]
            return 200, {"stage": "BUILDING", "hardware": {"current": None, "requested": asked["flavor"]}}, {}
        repo[action][asked["key"]] = asked["value"]
        return 200, {}, {}


def _private(asked):
    return bool(asked.get("private") or asked.get("visibility") == "private")


def _commit(files):
    return hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()


def _oid(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()
