"""How far a run has come, for a program that started it."""

import json
from dataclasses import dataclass
from pathlib import Path

from factify.files import replacing


@dataclass(frozen=True)
class Progress:
    """With no file, nothing is written."""

    file: Path | None = None

    def report(self, stage: str, done: int = 0, total: int = 0) -> None:
        if self.file:
            with replacing(self.file) as draft:
                draft.write_text(json.dumps({"stage": stage, "done": done, "total": total}), encoding="utf-8")
