"""Decoded frames that are kept for the next pass or for scrubbing, within one budget."""

import threading
from collections.abc import Hashable
from weakref import WeakValueDictionary

from scene.model.video.clip import Picture
from scene.system.log import log
from scene.system.memory import byte_limit

_DEFAULT_MEGABYTES = 1000


class Shelf:
    """One clip's frames in one form, by number. Its room is free again once no player holds it."""

    def __init__(self, frame_bytes: int) -> None:
        self.pictures: dict[int, Picture] = {}
        self.frame_bytes = frame_bytes
        self.booked: set[int] = set()


class Budget:
    """A clip gets room for all of its frames or for none, since a part would save little decoding."""

    def __init__(self) -> None:
        self._limit = byte_limit("ALPHASTAGE_KEEP_MB", _DEFAULT_MEGABYTES)
        self._shelves = WeakValueDictionary[Hashable, Shelf]()
        self._lock = threading.Lock()

    @property
    def booked(self) -> int:
        return sum(each.frame_bytes * len(each.booked) for each in list(self._shelves.values()))

    def book(self, key: Hashable, frames: range, frame_bytes: int, *, loops: bool) -> Shelf | None:
        """What plays only once is kept just for scrubbing, so it leaves half of the room to loops."""
        if len(frames) * frame_bytes > self._limit:
            return None
        with self._lock:
            shelf = self._shelves.get(key) or Shelf(frame_bytes)
            more = frame_bytes * len(set(frames) - shelf.booked)
            if more and self.booked + more > self._limit / (1 if loops else 2):
                return None
            shelf.booked.update(frames)
            self._shelves[key] = shelf
        log.info("keeping %d frames in %.0f MB", len(frames), len(frames) * frame_bytes / 1e6)
        return shelf
