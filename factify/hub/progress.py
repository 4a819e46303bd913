"""One count for a download of many files, for the terminal and for the page."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tqdm import tqdm

# A log keeps every line that a terminal would overwrite.
LOG_PAUSE_SECONDS = 10
_bars: list[tqdm] = []


def progress() -> tuple[int, int] | None:
    """The bytes that have arrived and the bytes in all; None while nothing is downloading."""
    bars = list(_bars)
    return (sum(bar.n for bar in bars), sum(bar.total for bar in bars)) if bars else None


@contextmanager
def counting(total: int) -> Iterator[tqdm]:
    pause = 0.1 if sys.stderr.isatty() else LOG_PAUSE_SECONDS
    with tqdm(desc="Downloading the model", total=total, unit="B", unit_scale=True, mininterval=pause) as bar:
        _bars.append(bar)
        try:
            yield bar
        finally:
            # Bars compare equal by their place on the screen.
            _bars[:] = [other for other in _bars if other is not bar]


class FileProgress:
    """Takes the place of the Hub client's bars for one file, and adds to the bar of the whole download."""

    def __init__(self, whole: tqdm, size: int) -> None:
        self._whole, self.total = whole, size
        self._written = self._received = self._counted = 0

    def __call__(self, **_options: Any) -> "FileProgress":
        return self

    def __enter__(self) -> "FileProgress":
        return self

    def __exit__(self, *_error: object) -> None:
        pass

    def update(self, count: int = 1) -> None:
        self._written += count
        self._count(self._written)

    def update_transfer(self, count: int = 1) -> None:
        """Xet receives steadily, but writes in large steps."""
        self._received += count
        self._count(self._received)

    def finish(self) -> None:
        self._count(self.total)

    def set_postfix_str(self, *_text: Any, **_options: Any) -> None:
        pass

    set_transfer_postfix_str = refresh = close = set_postfix_str

    def _count(self, done: int) -> None:
        done = min(done, self.total)
        if done > self._counted:
            self._whole.update(done - self._counted)
            self._counted = done
