"""When to send changes that could be made again, such as the rows of an import."""

from collections.abc import Callable

# Where requests are rationed, this many part-filled batches go at once, and one more is earned in each period.
SPARE_BATCHES, EARN_SECONDS = 5, 240
# What waits also goes once nothing has been added for this long: the import has ended.
QUIET_SECONDS = 45
FULL_BATCH = 500


class Pace:
    """Lets a lone change go at once, and gathers a long import into full batches."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._spare: float = SPARE_BATCHES
        self._asked_at = self._changed_at = clock()
        self._waiting = 0

    def allows(self, waiting: int) -> bool:
        """Whether to send a batch now."""
        now = self._clock()
        self._spare = min(SPARE_BATCHES, self._spare + (now - self._asked_at) / EARN_SECONDS)
        self._asked_at = now
        if waiting != self._waiting:
            self._waiting, self._changed_at = waiting, now
        if not waiting:
            return False
        if waiting >= FULL_BATCH or now - self._changed_at >= QUIET_SECONDS:
            self._spare = max(0, self._spare - 1)
            return True
        if self._spare >= 1:
            self._spare -= 1
            return True
        return False
