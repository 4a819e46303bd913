"""One folder for all that a running app writes for the moment: uploads, unpacked tables and downloads."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

PREFIX = "factify-app-"
LOCK = "in-use.lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Takes this process's temporary files. It is deleted at the end or, after a kill, at the next start."""
    root = Path(os.environ.get("GRADIO_TEMP_DIR") or tempfile.gettempdir()).resolve()
    root.mkdir(parents=True, exist_ok=True)
    _delete_abandoned(root)
    folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=root))
    try:
        with FileLock(folder / LOCK):
            # Gradio serves all that is in its own folder, so the rest is kept beside it.
            for name in ("uploads", "work"):
                (folder / name).mkdir()
            os.environ["GRADIO_TEMP_DIR"] = str(folder / "uploads")
            os.environ["TMPDIR"] = tempfile.tempdir = str(folder / "work")
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _delete_abandoned(root: Path) -> None:
    # "work" is made under the lock, so an app that is only just starting is not taken for a dead one.
    for work in root.glob(f"{PREFIX}*/work"):
        # The lock cannot be had while its app runs, nor if that belongs to another user.
        with suppress(OSError):
            with FileLock(work.parent / LOCK, timeout=0):
                pass
            shutil.rmtree(work.parent)
