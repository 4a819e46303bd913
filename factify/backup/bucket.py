"""A Hugging Face bucket, in few requests: a free account gets 1,000 API calls and 5,000 downloads in five minutes."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from urllib.parse import quote

from huggingface_hub import BucketFile, HfApi, errors, get_session, hf_raise_for_status
from huggingface_hub.utils import build_hf_headers, disable_progress_bars

from factify.backup.remote import Listed

# A download passes through the temporary folder, so its size is bounded.
BATCH_FILES, BATCH_BYTES = 1000, 128_000_000
ONE_FILE_SECONDS = 20


class Bucket:
    is_rationed = True
    is_local = False

    def __init__(self, url: str) -> None:
        parts = url.removeprefix("hf://buckets/").strip("/").split("/")
        if len(parts) < 2:
            raise ValueError("a bucket's address has the form hf://buckets/USER/NAME")
        self._id = "/".join(parts[:2])
        self._root = "".join(f"{part}/" for part in parts[2:])
        self._api = HfApi()
        # The client would draw several bars in the log for every batch of decisions.
        disable_progress_bars()

    def listing(self, folder: str) -> dict[str, Listed]:
        prefix = self._root + folder
        try:
            entries = list(self._api.list_bucket_tree(self._id, prefix, recursive=True))
        except errors.EntryNotFoundError:
            return {}
        return {
            entry.path.removeprefix(self._root): Listed(entry.size, entry.xet_hash)
            for entry in entries
            if isinstance(entry, BucketFile) and entry.path.startswith(f"{prefix}/")
        }

    def write(self, files: Mapping[str, bytes | Path]) -> None:
        # The client sends every file's content, and then names them all in one call.
        add: list[tuple[str | Path | bytes, str]] = [(source, self._root + path) for path, source in files.items()]
        self._transfer(lambda: self._api.batch_bucket_files(self._id, add=add))

    def read(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        batch: list[BucketFile] = []
        size = 0
        for file in self._api.get_bucket_paths_info(self._id, [self._root + path for path in paths]):
            if batch and (len(batch) == BATCH_FILES or size + file.size > BATCH_BYTES):
                yield from self._download(batch)
                batch, size = [], 0
            batch.append(file)
            size += file.size
        yield from self._download(batch)

    def read_one(self, path: str) -> bytes | None:
        """One plain download, which spends no API call."""
        url = f"{self._api.endpoint}/buckets/{self._id}/resolve/{quote(self._root + path)}"
        response = get_session().get(url, headers=build_hf_headers(), timeout=ONE_FILE_SECONDS)
        if response.status_code == 404:
            return None
        hf_raise_for_status(response)
        return response.content

    def delete(self, paths: Iterable[str]) -> None:
        self._api.batch_bucket_files(self._id, delete=[self._root + path for path in paths])

    def _download(self, files: list[BucketFile]) -> Iterator[tuple[str, bytes]]:
        with tempfile.TemporaryDirectory() as scratch:
            targets = [Path(scratch, str(number)) for number in range(len(files))]
            self._transfer(lambda: self._api.download_bucket_files(self._id, list(zip(files, targets, strict=True))))
            for file, target in zip(files, targets, strict=True):
                yield file.path.removeprefix(self._root), target.read_bytes()

    def _transfer(self, work: Callable[[], None]) -> None:
        """Xet gives up on a 429 before the limit has lifted, and its errors do not tell one cause from another.

        So a plain call follows, which waits out a limit or names what is wrong, and then a second try.
        """
        try:
            work()
        except errors.HfHubHTTPError:
            raise
        except (RuntimeError, OSError):
            list(self._api.get_bucket_paths_info(self._id, [f"{self._root}records"]))
            work()
