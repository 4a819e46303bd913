"""Keeps glibc from holding on to memory that the app has freed. Other systems need none of this."""

import ctypes
import os
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Threads otherwise get heaps of their own, each of which keeps what it frees. Call it before they start."""
    if _GLIBC and "MALLOC_ARENA_MAX" not in os.environ:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def return_gaps() -> None:
    """Weights leave gaps behind when they are cast and packed."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
