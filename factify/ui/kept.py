"""Visitors' recent checks, kept in memory so that they can be explained and saved."""

import threading
from collections.abc import Hashable

from cachetools import TTLCache

from factify.inputs import limits


class Kept[Value]:
    """Holds at most `most_bytes`, for as long as uploads last. What was used longest ago goes first."""

    def __init__(self, most_bytes: int) -> None:
        self._entries: TTLCache = TTLCache(most_bytes, limits.UPLOAD_LIFE_SECONDS, getsizeof=lambda entry: entry[1])
        self._lock = threading.Lock()

    def put(self, key: Hashable, value: Value, size: int) -> None:
        with self._lock:
            if size <= self._entries.maxsize:
                self._entries[key] = value, size

    def get(self, key: Hashable) -> Value | None:
        with self._lock:
            self._entries.expire()
            value, _ = self._entries.get(key, (None, 0))
        return value
