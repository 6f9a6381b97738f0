"""Shares the cores among more decoders than there are cores.

Left to the system, each decoder would get as much time as the thread that draws, and all would
queue for the GIL.
"""

import heapq
import itertools
import os
import threading

_LEAST_WEIGHT = 0.02  # for a clip that is off screen


class DecodeScheduler:
    """Weighted fair queueing: the decoder that has had the fewest frames for its weight goes next."""

    def __init__(self, cores: int | None = None) -> None:
        self._free = cores or os.cpu_count() or 1
        self._now = 0.0  # in virtual time, which a frame advances by 1 / weight
        self._waiting: list[tuple[float, int, threading.Lock]] = []
        self._order = itertools.count()
        self._lock = threading.Lock()

    def acquire(self, virtual_time: float, weight: float) -> float:
        """Waits for a core. Returns the decoder's new virtual time, which it passes to its next call."""
        with self._lock:
            start = max(virtual_time, self._now)
            if self._free:
                self._free -= 1
                return start
            finish = start + 1 / max(weight, _LEAST_WEIGHT)
            (called := threading.Lock()).acquire()
            heapq.heappush(self._waiting, (finish, next(self._order), called))
        called.acquire()
        return finish

    def release(self) -> None:
        """Hands the core to the next decoder."""
        with self._lock:
            if not self._waiting:
                self._free += 1
                return
            finish, _, called = heapq.heappop(self._waiting)
            # The clock lags a step, so that a heavy decoder can come back several times before a light one.
            self._now = max(self._now, finish - 1)
        called.release()
