"""Work on threads, in order and in bounded memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], ahead: int = 16, threads: int | None = None
) -> Iterator[Result]:
    """`map` on threads, in order, with no more than `ahead` results waiting. By default each has a thread."""
    pool = ThreadPoolExecutor(threads or ahead)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
