"""Keeps a clip's frames as they are drawn, so that later passes and scrubbing decode nothing."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Protocol
from weakref import WeakValueDictionary

from scene.model.timing.playback import Playback
from scene.model.video.clip import Clip, Picture
from scene.model.video.frame import Frame, FrameFormats
from scene.model.video.reduction import Reduction
from scene.system.log import log
from scene.system.memory import byte_limit

from .player import Player
from .scheduler import DecodeScheduler

_DEFAULT_MEGABYTES = 1000


@dataclass
class CacheEntry:
    """One clip's frames in one set of formats. Its room is free again once no player holds it."""

    frame_bytes: int
    frames: dict[int, Frame] = field(default_factory=dict)  # by number
    reserved: set[int] = field(default_factory=set)  # the numbers that it has room for


class FrameCache:
    """The memory that a scene's clips share. Only the drawing thread calls it.

    A clip gets room for all of its frames or for none, since a part would save little decoding.
    """

    def __init__(self) -> None:
        self.entries = WeakValueDictionary[Hashable, CacheEntry]()
        self._limit = byte_limit("ALPHASTAGE_KEEP_MB", _DEFAULT_MEGABYTES)

    @property
    def reserved_bytes(self) -> int:
        return sum(each.frame_bytes * len(each.reserved) for each in self.entries.values())

    def reserve(
        self, key: Hashable, frames: range, frame_bytes: int, *, loops: bool
    ) -> CacheEntry | None:
        """Returns an entry with room for those frames, or None if they do not fit.

        A clip that plays once is cached only for scrubbing, so it leaves half of the room to loops.
        """
        if len(frames) * frame_bytes > self._limit:
            return None
        entry = self.entries.get(key) or CacheEntry(frame_bytes)
        more = frame_bytes * len(set(frames) - entry.reserved)
        if more and self.reserved_bytes + more > self._limit / (1 if loops else 2):
            return None
        entry.reserved.update(frames)
        self.entries[key] = entry
        log.info("keeping %d frames in %.0f MB", len(frames), len(frames) * frame_bytes / 1e6)
        return entry


class FrameConsumer(Protocol):
    """The textures that show a player's frames."""

    formats: FrameFormats

    def weight(self) -> float:
        """Returns the clip's share of the cores."""

    def prepare(self, number: int, picture: Picture, extra: frozenset[Reduction]) -> Frame:
        """Makes a frame in its `formats`, and at the `extra` sizes too."""


class CachingPlayer:
    """Wraps a `player`, and stores what that decodes in the formats that `consumer` draws."""

    def __init__(
        self,
        clip: Clip,
        playback: Playback,
        threads: int,
        consumer: FrameConsumer,
        scheduler: DecodeScheduler | None,
        cache: FrameCache,
    ) -> None:
        self.is_enabled = False
        self.is_refused = False  # whether the cache has no room for the present formats
        self._consumer, self._cache = consumer, cache
        self._entry: CacheEntry | None = None
        self._picture_bytes = 0
        # The decoder's thread reads this pair, so it is replaced as one.
        self._store: tuple[FrameFormats, dict[int, Frame] | None] = FrameFormats(), None
        self.player = Player(clip, playback, threads, self._prepare, consumer.weight, scheduler)

    def follow_formats(self, *, is_live: bool) -> None:
        """Starts a new entry if the clip is drawn in formats that the present one lacks."""
        stored = self._store[0]
        formats = self._consumer.formats if self.is_enabled else FrameFormats()
        is_hidden = self.is_enabled and not any(formats)
        has_spare_sizes = self.is_enabled and formats.reductions < stored.reductions
        if formats == stored or is_hidden or (has_spare_sizes and formats.planes == stored.planes):
            return
        self._entry = None  # Its room may be needed for the next.
        if any(formats):
            clip, playback = self.player.clip, self.player.playback
            size = sum(4 * width * height for _, (width, height) in formats.reductions)
            size += self._picture_bytes * formats.planes
            key = clip.identity, formats
            self._entry = self._cache.reserve(key, playback.frames, size, loops=playback.repeats)
        self.is_refused = any(formats) and not self._entry
        self._store = formats, self._entry.frames if self._entry else None
        # Where every frame is waited for, a size that keeps changing would cost a seek each time.
        if self.player.set_cached(self._store[1]) and not is_live:
            self.is_enabled = False

    def close(self) -> None:
        self.player.close()
        self._entry, self._store = None, (FrameFormats(), None)

    def _prepare(self, number: int, picture: Picture) -> Frame:
        self._picture_bytes = picture.nbytes
        formats, frames = self._store
        if frames is None:
            return self._consumer.prepare(number, picture, frozenset())
        frame = self._consumer.prepare(number, picture, formats.reductions)
        reduced = {each: frame.reduced[each] for each in formats.reductions}
        frames.setdefault(number, Frame(number, picture if formats.planes else None, reduced))
        return frame
