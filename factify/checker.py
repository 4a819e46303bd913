"""The one way in, for the app, the command line and Python."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from factify import settings
from factify.errors import InputError
from factify.inputs.images import ImageSource
from factify.inputs.pair import Pair
from factify.inputs.source import Source
from factify.verdict import Verdict
from factify.weighing import Weighing, weigh

if TYPE_CHECKING:
    from factify.engine import Engine
    from factify.explain.explanation import Explanation

# Rows taken at once, to be grouped by length.
WINDOW = 16


class Checker:
    """Judges claims against documents. One checker can be shared between threads."""

    def __init__(self, engine: Engine, name: str, folder: Path) -> None:
        self.engine = engine
        self.name = name
        self.folder = folder

    @classmethod
    def from_pretrained(cls, model: str | Path | None = None) -> Checker:
        """Loads "default", "quick", a folder or a Hub id; with none, FACTIFY_MODEL or the default model."""
        from factify.engine import load_engine
        from factify.hub.download import model_folder

        model = model or settings.model() or "default"
        folder = model_folder(model)
        return cls(load_engine(folder), folder.absolute().name if folder == Path(model) else str(model), folder)

    def check(
        self,
        claim: str,
        document: str,
        claim_image: ImageSource | None = None,
        document_image: ImageSource | None = None,
    ) -> Verdict:
        return self.engine.judge([Pair.read(claim, document, claim_image, document_image)])[0]

    def explain(
        self,
        claim: str,
        document: str,
        claim_image: ImageSource | None = None,
        document_image: ImageSource | None = None,
        *,
        layer: int | None = None,
        head: int | None = None,
    ) -> Explanation:
        """The verdict with its heat maps and matches. `layer` and `head`, from 1, pick the raw attention shown."""
        from factify.explain.explainer import explain

        return explain(self.engine, Pair.read(claim, document, claim_image, document_image), layer, head)

    def check_sources(
        self, claim: str, sources: Iterable[Source | str], claim_image: ImageSource | None = None
    ) -> Weighing:
        """A verdict for each source, and what they say together."""
        return weigh(self.judge_all, claim, sources, claim_image)

    def check_many(self, rows: Iterable[Mapping[str, Any]]) -> Iterator[Verdict]:
        """Verdicts in order. A bad row raises InputError once the rows before it have been answered."""
        for number, result in enumerate(self.judge_all(map(_pair_of_row, rows)), 1):
            if isinstance(result, InputError):
                raise InputError(f"row {number}: {result}")
            yield result

    def judge(self, pairs: Sequence[Pair]) -> list[Verdict]:
        """Verdicts on pairs that are already decoded."""
        return self.engine.judge(pairs)

    @property
    def hardware(self) -> tuple[str, str]:
        """The device and the precision that the model computes in."""
        return self.engine.device.type, str(self.engine.dtype).removeprefix("torch.")

    def judge_all(self, pairs: Iterable[Pair | InputError]) -> Iterator[Verdict | InputError]:
        """As `check_many`, for decoded pairs; an error keeps its place and the rest go on."""
        remaining = iter(pairs)
        while window := list(islice(remaining, WINDOW)):
            verdicts = iter(self.engine.judge([pair for pair in window if isinstance(pair, Pair)]))
            yield from (next(verdicts) if isinstance(pair, Pair) else pair for pair in window)


def _pair_of_row(row: Mapping[str, Any]) -> Pair | InputError:
    # pandas gives NaN for an empty cell, and NaN is the one value that differs from itself.
    values = (row.get(name) for name in ("claim", "document", "claim_image", "document_image"))
    return Pair.or_error(*(None if isinstance(value, float) and value != value else value for value in values))
