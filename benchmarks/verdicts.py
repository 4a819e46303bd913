"""A built-in model's verdicts on a dev set. They take minutes a set, so they are kept until weights or code change."""

import functools
import hashlib
import pickle
from pathlib import Path

import factify
from benchmarks.common import text_rows
from factify import Checker, settings
from factify.files import replacing
from train.data.tables import load_table

PACKAGE = Path(factify.__file__).parent
DECIDING_FOLDERS = ("engine", "model", "passages", "reading")


@functools.cache
def checker(model):
    return Checker.from_pretrained(model)


def dev_rows(data, name):
    if name != "five_classes":
        return text_rows(data, name)
    return [vars(example) for example in load_table(data / name / "val.csv").examples]


def judged(model, data, name):
    """The set's rows, and a verdict for each."""
    rows, path = dev_rows(data, name), settings.cache_folder() / "benchmarks" / _state() / f"{model}-{name}.pickle"
    if not path.exists():
        verdicts = list(checker(model).check_many(rows))
        with replacing(path) as draft:
            draft.write_bytes(pickle.dumps(verdicts))
    return rows, pickle.loads(path.read_bytes())


@functools.cache
def _state():
    files = (path for folder in DECIDING_FOLDERS for path in (PACKAGE / folder).rglob("*"))
    deciding = (path for path in sorted(files) if path.suffix in (".py", ".safetensors") or "config" in path.stem)
    return hashlib.sha256(b"".join(path.read_bytes() for path in deciding if path.suffix != ".pyc")).hexdigest()[:16]
