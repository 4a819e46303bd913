"""Which rows a model was trained on, so that a score on them can say so."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from train.data.tables import Example

# Short hashes, not text. The file stays in the run's folder and is never pushed.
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
    earlier = _read(Path(start_from)) if start_from else {}
    (out / SEEN_FILE).write_text(json.dumps(earlier | _keys(examples)))


def _keys(examples: Iterable[Example]) -> dict[str, bool]:
    return {_key(example): example.pseudo for example in examples}


def _key(example: Example) -> str:
    return hashlib.sha256(repr(example.texts).encode()).hexdigest()[:12]


def _read(folder: Path) -> dict[str, bool]:
    return json.loads((folder / SEEN_FILE).read_text()) if (folder / SEEN_FILE).exists() else {}
