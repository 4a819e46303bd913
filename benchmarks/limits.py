"""How soon a server under a memory cap refuses input past each limit, through its API."""

import io
import json
import resource
import time
import zipfile

import httpx
import psutil
from PIL import Image

from benchmarks.common import record, server
from factify.inputs import limits
from tests.endpoints import asked
from tests.fast.test_http import call

# The cap counts mapped weights and threads' stacks, however little of them is in memory, so it is set above those.
SPARE_MEMORY = 10**9
FACT = "The council closed the bridge."


def uploaded(url, name, data):
    [path] = httpx.post(f"{url}gradio_api/upload", files={"files": (name, data)}, timeout=60).json()
    return {"path": path, "orig_name": name, "meta": {"_type": "gradio.FileData"}}


def vast_picture():
    buffer = io.BytesIO()
    Image.new("1", (30_000, 30_000)).save(buffer, "PNG")
    return buffer.getvalue()


def vast_zip():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("rows.csv", "w") as member:
        for _ in range(limits.UNPACKED_BYTES // limits.MEGABYTE + 1):
            member.write(bytes(limits.MEGABYTE))
    return buffer.getvalue()


def posted(url, route, size):
    pieces = (bytes(limits.MEGABYTE) for _ in range(size // limits.MEGABYTE))
    return httpx.post(f"{url}gradio_api/{route}", content=pieces, headers={"content-length": str(size)}).text


def batch_error(url, upload):
    return asked(url, "batch_files", "start", path=upload["path"], text_only=False, encoding="")["error"]


def cases(url):
    """For each limit, the request and some words of the refusal. Files are uploaded before the clock starts."""
    picture, archive = uploaded(url, "vast.png", vast_picture()), uploaded(url, "vast.zip", vast_zip())
    rows = uploaded(url, "rows.csv", ("claim,document\n" + f"{FACT},{FACT}\n" * 10 * limits.BATCH_TAB_ROWS).encode())
    claim, document = "a" * (limits.CLAIM_CHARACTERS + 1), "a" * (limits.DOCUMENT_CHARACTERS + 1)
    return {
        "claim": (lambda: call(url, "check", [claim, FACT, None, None]), "shorten it"),
        "document": (lambda: call(url, "check", [FACT, document, None, None]), "shorten it"),
        "pixels": (lambda: call(url, "check", [FACT, FACT, picture, picture]), "megapixels"),
        "request": (lambda: posted(url, "queue/join", limits.REQUEST_BYTES + limits.MEGABYTE), "is over"),
        "upload": (lambda: posted(url, "upload", limits.UPLOAD_BYTES + limits.MEGABYTE), "is over"),
        "rows": (lambda: batch_error(url, rows), "rows; split it"),
        "zip": (lambda: batch_error(url, archive), "unpacks to over"),
    }


def until_busy(url):
    body = json.dumps({"data": [FACT, FACT * 100, None, None]})
    with httpx.Client(base_url=url, headers={"content-type": "application/json"}) as client:
        for _ in range(10 * limits.QUEUE_LENGTH):
            start = time.perf_counter()
            if "busy" in client.post("gradio_api/call/check", content=body).text:
                return time.perf_counter() - start
    raise AssertionError("the queue never filled")


if __name__ == "__main__":
    with server() as (url, process):
        assert "sentence" in call(url, "check", [FACT, FACT, None, None])
        cap = psutil.Process(process.pid).memory_info().data + SPARE_MEMORY
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (cap, cap))
        times = {}
        for name, (send, refusal) in cases(url).items():
            start = time.perf_counter()
            answer = send()
            times[name] = time.perf_counter() - start
            assert refusal in answer, f"{name}: {answer[:300]}"
        assert "sentence" in call(url, "check", [FACT, FACT, None, None])
        times["queue"] = until_busy(url)
        record("limits", {"seconds": times, "memory": psutil.Process(process.pid).memory_info().rss / 1e9})
