"""Many clients on /check at once, on loopback, for a fixed time."""

import base64
import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psutil

from benchmarks.common import arguments, checks, record, seconds, server
from factify import Checker


def ask(client, row):
    pictures = [
        {"url": "data:image/jpeg;base64," + base64.b64encode(Path(row[name]).read_bytes()).decode()}
        for name in ("claim_image", "document_image")
    ]
    started = client.post("gradio_api/call/check", json={"data": [row["claim"], row["document"], *pictures]})
    if started.status_code == 503:
        return "busy"
    last = client.get(f"gradio_api/call/check/{started.json()['event_id']}").text.strip().split("\n\n")[-1]
    return json.loads(last.partition("data: ")[2])[0] if last.startswith("event: complete") else "error"


if __name__ == "__main__":
    given = arguments(__doc__, clients=32, seconds=300)
    rows, checker = checks(given.data, 32), Checker.from_pretrained("default")
    alone = [checker.check(**rows[0]).to_dict()]
    bare = len(rows) / seconds(alone.extend, (checker.check(**row).to_dict() for row in rows))
    with server() as (url, process), httpx.Client(base_url=url, timeout=300) as client:
        ask(client, rows[0])
        start = time.monotonic()

        def visit(number):
            outcomes = Counter()
            while time.monotonic() - start < given.seconds:
                number = (number + 1) % len(rows)
                answer = ask(client, rows[number])
                outcomes[
                    answer if isinstance(answer, str) else "equal" if answer == alone[number + 1] else "different"
                ] += 1
                time.sleep(1 if answer == "busy" else 0)
            return outcomes

        with ThreadPoolExecutor(given.clients) as pool:
            visits, memory = pool.map(visit, range(given.clients)), []
            for _ in range(5):
                time.sleep(given.seconds / 5)
                memory.append(round(psutil.Process(process.pid).memory_info().rss / 1e9, 2))
            outcomes = sum(visits, Counter())
        throughput = outcomes["equal"] / (time.monotonic() - start) / bare
        counts = {name: outcomes[name] for name in ("equal", "different", "busy", "error")}
        record("load", counts | {"seconds": given.seconds, "throughput": throughput, "memory": memory})
