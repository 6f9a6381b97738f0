"""Decodes one clip on its own thread, a few frames ahead of the clock."""

import itertools
from collections.abc import Callable, Generator, Mapping
from contextlib import closing

from scene.model.timing.playback import Playback
from scene.model.video.clip import Clip, Picture
from scene.model.video.frame import Frame
from scene.system.threads.worker import Worker

from .clips import read_pictures
from .planner import Planner
from .scheduler import DecodeScheduler

# A busy tick takes about this long to draw the frames that it has just taken.
_DRAW_SECONDS = 0.01


class Player:
    """Runs a decoder as its `Planner` decides. Call `request`, then `take`, from one thread.

    `prepare` makes a frame of each numbered picture, and `weight` gives the clip's share of the
    cores. Both run on the decoder's thread.
    """

    def __init__(
        self,
        clip: Clip,
        playback: Playback,
        threads: int = 1,
        prepare: Callable[[int, Picture], Frame] = Frame,
        weight: Callable[[], float] = lambda: 1,
        scheduler: DecodeScheduler | None = None,
    ) -> None:
        self.clip, self.playback = clip, playback
        self._threads, self._prepare, self._weight = threads, prepare, weight
        self._scheduler = scheduler or DecodeScheduler()
        self._virtual_time = 0.0
        self._planner = Planner(clip, playback)
        self._worker = Worker(f"decode {clip.path.name}", self._work)
        self._lock = self._worker.changed  # guards the planner
        self._worker.start()

    def counts(self) -> dict[str, int]:
        """Returns how many frames were shown, and how many fell due and were not."""
        with self._lock:
            shown, due = self._planner.shown, self._planner.due
        return {"shown": shown, "dropped": max(due - shown, 0)}

    def request(self, position: int, *, jumped: bool = False) -> None:
        """Says which position is due. `jumped` means that the clock did not run up to it."""
        with self._lock:
            self._planner.request(position, jumped=jumped)
            self._wake_decoder()

    def take(self, *, wait: bool) -> Frame | None:
        """Returns the requested frame or, unless waiting, the latest one that is ready."""

        def is_settled() -> bool:
            has_frame = self._planner.collect()
            self._wake_decoder()
            if not has_frame:
                self._worker.check()
            return has_frame or not wait

        with self._lock:
            self._planner.is_live = not wait
            self._worker.wait_for(is_settled)
            return self._planner.take()

    def catch_up(self, seconds: float) -> bool:
        """Waits at most `seconds` for the requested frame, and returns whether it came.

        If not, no frame from before now is taken any more.
        """

        def is_ready() -> bool:
            has_frame = self._planner.collect()
            self._wake_decoder()
            return has_frame or self._worker.has_ended

        with self._lock:
            self._planner.is_live = True
            if not (has_come := self._lock.wait_for(is_ready, seconds)):
                self._planner.forget_frame()
            return has_come

    def set_cached(self, frames: Mapping[int, Frame] | None) -> bool:
        """Names the frames that need no decoding. Returns whether that change costs a seek."""
        with self._lock:
            has_to_seek = self._planner.set_cached(frames)
            self._wake_decoder()
            return has_to_seek

    def stop(self) -> None:
        """Asks the thread to end, without waiting for it."""
        self._worker.stop()

    def close(self) -> None:
        self._worker.close()
        self._planner = Planner(self.clip, self.playback)  # The old one holds frames.

    def _wake_decoder(self) -> None:
        if not (self._planner.is_idle or self._planner.is_full):
            self._lock.notify_all()

    def _work(self) -> None:
        position = None
        while not self._worker.is_stopping:
            with self._lock:
                if (position := self._planner.start_pass(position)) is None:
                    self._lock.notify_all()
                    self._worker.rest(until=lambda: self._planner.has_seek)
                    continue
            position = self._decode_pass(position)

    def _decode_pass(self, start: int) -> int | None:
        """Decodes from position `start` toward the loop point. Returns where to go on."""
        playback, planner = self.playback, self._planner
        first = playback.index_of(start)
        earlier: Frame | None = None  # shows in place of `first`, if the file lacks that
        with closing(self._frames(start)) as frames:
            for frame in frames:
                if frame.number < first:
                    earlier = frame
                    continue
                if earlier and frame.number > first:
                    self._put(start, earlier)
                earlier, position = None, start + frame.number - first
                if frame.number <= playback.last:
                    self._put(position, frame)
                if frame.number >= playback.last:
                    break
                with self._lock:
                    if (following := planner.position_after(position)) != position + 1:
                        return following
        if earlier:
            self._put(start, earlier)
        return start + playback.last + 1 - first if playback.repeats else None

    def _frames(self, start: int) -> Generator[Frame]:
        """Yields frames from the keyframe before `start`, until the file ends or a seek comes."""
        planner, first = self._planner, self.playback.index_of(start)

        def first_needed() -> int:
            with self._lock:
                return planner.first_needed(start)

        with closing(read_pictures(self.clip, first, self._threads, first_needed)) as pictures:
            for count in itertools.count():
                self._virtual_time = self._scheduler.acquire(self._virtual_time, self._weight())
                try:
                    if self._worker.is_stopping or not (entry := next(pictures, None)):
                        return
                    frame = self._frame_of(*entry, start, is_first=count == 0)
                finally:
                    self._scheduler.release()
                with self._lock:
                    if planner.has_seek:
                        return
                yield frame

    def _frame_of(self, number: int, picture: Picture, start: int, *, is_first: bool) -> Frame:
        """Prepares the picture if it may be drawn, and shows it at once if it serves as a preview."""
        playback, planner = self.playback, self._planner
        early = playback.index_of(start) - number
        with self._lock:
            is_preview = is_first and number >= playback.first and planner.wants_preview(early)
            is_needed = early <= 0 and planner.is_worth_preparing(start - early)
        is_prepared = (is_preview or is_needed) and number <= playback.last
        frame = (self._prepare if is_prepared else Frame)(number, picture)
        if is_preview:
            with self._lock:
                planner.put_preview(frame)
        return frame

    def _put(self, position: int, frame: Frame) -> None:
        planner = self._planner
        with self._lock:
            is_ahead = not planner.has_room_for(position)
            if self._worker.rest(until=lambda: planner.has_room_for(position)):
                planner.put(position, frame)
                self._lock.notify_all()
            if is_ahead and planner.is_live:
                # Every decoder wakes in the same tick, and together they would hold up its draw.
                self._worker.rest(_DRAW_SECONDS, until=lambda: not planner.is_full)
