"""Which rows a model was trained on, so that a score on them can say so."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from factify.hub.download import model_folder
from factify.hub.model_files import QUICK
from train.data.example import Example

# Short hashes, not text. The file goes with the model, so that the note still appears once it is pushed.
SEEN_FILE = "seen_rows.json"


@dataclass(frozen=True)
class Overlap:
    rows: int
    trained: int
    pseudo_labelled: int

    def note(self) -> str:
        notes = []
        if self.trained:
            notes.append(f"{self.trained} of {self.rows} rows are also training rows, which flatters the score.")
        if self.pseudo_labelled:
            notes.append(
                f"{self.pseudo_labelled} of {self.rows} rows were pseudo-labelled for training, "
                "so the score is transductive."
            )
        return " ".join(notes)


def overlap(scored: Sequence[Example], trained: Iterable[Example] | Path) -> Overlap:
    """`trained` is the training rows, or the folder of a finished run."""
    seen = _read(trained) if isinstance(trained, Path) else _keys(trained)
    found = [seen.get(_key(example)) for example in scored]
    return Overlap(len(scored), found.count(False), found.count(True))


def write_seen(out: Path, examples: Iterable[Example], start_from: str) -> None:
    earlier = _read(model_folder(start_from)) if start_from else {}
    (out / SEEN_FILE).write_text(json.dumps(earlier | _keys(examples), separators=(",", ":")))


def _keys(examples: Iterable[Example]) -> dict[str, bool]:
    return {_key(example): example.pseudo for example in examples}


def _key(example: Example) -> str:
    return hashlib.sha256(repr(example.texts).encode()).hexdigest()[:12]


def _read(folder: Path) -> dict[str, bool]:
    paths = (path for path in (folder / QUICK / SEEN_FILE, folder / SEEN_FILE) if path.exists())
    return {key: pseudo for path in paths for key, pseudo in json.loads(path.read_text()).items()}
