"""The data folder, the paper's encoders as the yardstick, and a stopwatch."""

import argparse
import json
import os
import random
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from factify.inputs.tables.rows import read_rows

RESULTS = Path(__file__).parent / "results"
MEMORY_CAP = 6 * 10**9


def arguments(description, **defaults):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds text/, photo_pairs/ and five_classes/")
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", default=default, type=type(default))
    return parser.parse_args()


def text_rows(data, name, split="dev"):
    with (data / "text" / f"{name}.{split}.jsonl").open(encoding="utf-8") as file:
        return list(map(json.loads, file))


def checks(data, count, table="unlabelled"):
    """Arguments of `check`, from rows that no weight was fitted or chosen on."""
    folder = data / "five_classes"
    rows = list(read_rows(folder / f"{table}.csv"))
    return [
        {"claim": row.claim, "document": row.document}
        | {
            "claim_image": str((folder / row.claim_image).absolute()),
            "document_image": str((folder / row.document_image).absolute()),
        }
        for row in random.Random(0).sample(rows, min(count, len(rows)))
    ]


def seconds(work, *values, **options):
    start = time.perf_counter()
    work(*values, **options)
    return time.perf_counter() - start


def children_seconds():
    """The processor time that finished child processes have used so far."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def median_seconds(work, inputs):
    work(inputs[0])
    return statistics.median(seconds(work, one) for one in inputs)


def peak_gigabytes(*command):
    """A Python command's peak memory, under a cap. A small process starts it, as a child inherits its parent's peak."""
    launcher = (
        f"import resource, subprocess, sys; resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY_CAP}, {MEMORY_CAP})); "
        "subprocess.run(sys.argv[1:], check=True, stdout=sys.stderr); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", launcher, sys.executable, *command])) / 1e6


def paper_pass():
    """mBERT on two texts of 256 tokens and ViT-B/16 on two pictures, in plain fp32, with no decoding and no fusion."""
    import torch

    from factify.hub.download import local_folder
    from factify.model import encoders
    from train.recipe import load_recipe

    recipe = load_recipe("paper-conv1d")
    folders = (local_folder(*name.split("@")) for name in (recipe.text_encoder, recipe.image_encoder))
    text, image = (encoders.build(encoders.describe(folder), folder).eval() for folder in folders)
    ids, pixels = torch.randint(1000, 20_000, (2, 256)), torch.randn(2, 3, 224, 224)

    @torch.inference_mode()
    def run(_=None):
        return text(ids), image(pixels)

    return run


@contextmanager
def server(command=("-m", "factify.cli", "app"), python=sys.executable, folder=None, **settings):
    """A server in a process of its own, on loopback. Yields its address and its process."""
    import httpx

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as data:
        environment = os.environ | {"GRADIO_SERVER_NAME": "127.0.0.1", "GRADIO_SERVER_PORT": str(port)}
        environment |= {"FACTIFY_DATA": data, "FACTIFY_BACKUP": ""} | settings
        process = subprocess.Popen([python, *command], cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        try:
            while process.poll() is None:
                try:
                    httpx.get(f"http://127.0.0.1:{port}/config")
                    break
                except httpx.TransportError:
                    time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/", process
        finally:
            process.terminate()
            process.wait()


def record(part, figures):
    """Keeps one part's figures for the page, and prints them."""
    from factify.hardware import best_device, fast_dtype

    figures = figures | {"arithmetic": str(fast_dtype(best_device())).removeprefix("torch.")}
    rounded = json.loads(json.dumps(figures), parse_float=lambda number: float(f"{float(number):.4g}"))
    text = json.dumps(rounded, indent=1) + "\n"
    (RESULTS / f"{part}.json").write_text(text, encoding="utf-8")
    print(text, flush=True)
