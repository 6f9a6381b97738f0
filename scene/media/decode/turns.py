"""Shares the cores among more decoders than there are.

Left to the system, each would get as much as the thread that draws, and all would queue for the GIL.
"""

import heapq
import itertools
import os
import threading

_UNSEEN = 0.02  # the weight of a clip that is not on screen


class Turns:
    """Fair queueing: whoever has had the fewest frames for its weight goes next."""

    def __init__(self, places: int | None = None) -> None:
        self._free = places or os.cpu_count() or 1
        self._now = 0.0
        self._waiting: list[tuple[float, int, threading.Lock]] = []
        self._order = itertools.count()
        self._lock = threading.Lock()

    def take(self, had: float, weight: float) -> float:
        """Waits for a place. Returns the `had` of this decoder's next call."""
        with self._lock:
            due = max(had, self._now) + 1 / max(weight, _UNSEEN)
            if self._free:
                self._free -= 1
                return max(had, self._now)
            (called := threading.Lock()).acquire()
            heapq.heappush(self._waiting, (due, next(self._order), called))
        called.acquire()
        return due

    def give_back(self) -> None:
        with self._lock:
            if not self._waiting:
                self._free += 1
                return
            due, _, called = heapq.heappop(self._waiting)
            # A step behind, so that a heavy decoder can come back several times before a light one.
            self._now = max(self._now, due - 1)
        called.release()
