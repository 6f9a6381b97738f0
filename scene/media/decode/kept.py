"""Decoded frames that are kept for the next pass or for scrubbing, within one budget."""

import threading
from collections.abc import Callable, Hashable
from functools import partial
from weakref import WeakValueDictionary

from scene.model.timing.playback import Playback
from scene.model.video.clip import Clip, Picture
from scene.system.log import log
from scene.system.memory import byte_limit

from .clips import picture_at

_DEFAULT_MEGABYTES = 1000
_SHORT_SECONDS = 10


def is_short_loop(playback: Playback) -> bool:
    """Its first pass is over soon enough to be worth slowing down, so that it can be kept."""
    return playback.repeats and len(_frames_of(playback)) <= _SHORT_SECONDS * playback.times.fps


def _frames_of(playback: Playback) -> range:
    first = min(playback.first, playback.loop_first) if playback.repeats else playback.first
    return range(first, playback.last + 1)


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

    @property
    def is_filled(self) -> bool:
        return all(len(each.pictures) >= len(each.booked) for each in list(self._shelves.values()))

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


class Keeper:
    """One player's frames in one form. With no form, it keeps nothing."""

    def __init__(self, budget: Budget, clip: Clip, playback: Playback, form: Hashable) -> None:
        self.form = form
        self.is_refused = False
        self.shelf: Shelf | None = None
        self._budget, self._clip, self._playback = budget, clip, playback
        self._frames = _frames_of(playback)

    def picture(self, position: int) -> Picture | None:
        return self.shelf.pictures.get(self._playback.index_of(position)) if self.shelf else None

    def first_missing(self, position: int) -> int | None:
        last = position + len(self._frames) if self._playback.repeats else self._playback.last
        return next((each for each in range(position, last + 1) if not self.picture(each)), None)

    def offer(self, frame: int, slimmed: Callable[[Hashable], Picture]) -> None:
        """Room is asked for with the first frame, which shows what each will take."""
        if self.form is None or self.is_refused:
            return
        slim, key = slimmed(self.form), (self._clip.identity, self.form)
        self.shelf = self.shelf or self._budget.book(
            key, self._frames, slim.nbytes, loops=self._playback.repeats
        )
        self.is_refused = not self.shelf
        if self.shelf:
            slim.derived[Picture] = partial(picture_at, self._clip, frame)
            self.shelf.pictures.setdefault(frame, slim)
