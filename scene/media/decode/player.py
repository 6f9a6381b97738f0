"""Decodes one clip on its own thread, a few frames ahead of the clock, unless its frames are kept."""

from collections import deque
from collections.abc import Generator, Hashable
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Protocol

from scene.model.timing.playback import Playback
from scene.model.video.clip import Clip, Picture
from scene.system.threads.worker import Worker

from .clips import read_pictures
from .kept import Budget, Keeper, is_short_loop
from .late_packets import can_skip
from .turns import Turns

QUEUE_LENGTH = 4
# Opening the file again costs about as much as decoding this many frames.
_WORTH_A_JUMP = 8
_WORTH_PASSING = 150  # packets, which are read but not decoded
# About how long a busy tick takes to draw the frames that it has just taken.
_DRAW_SECONDS = 0.01


class Shown(NamedTuple):
    position: int
    frame: int
    picture: Picture


class Viewer(Protocol):
    """What shows a player's pictures."""

    @property
    def prominence(self) -> float:
        """1 for a small picture, more for a large one, and 0 off screen."""

    @property
    def form(self) -> Hashable:
        """What it needs of each picture. None until it has been drawn."""

    def prepare(self, picture: Picture) -> None:
        """On the decoder's thread."""

    def slimmed(self, picture: Picture, form: Hashable) -> Picture:
        """With no more than that form needs. On the decoder's thread too."""


@dataclass(frozen=True)
class Commons:
    """What the players of a scene share."""

    turns: Turns = field(default_factory=Turns)
    budget: Budget = field(default_factory=Budget)


class Player:
    """Call `request`, then `take`, from one thread."""

    def __init__(
        self,
        clip: Clip,
        playback: Playback,
        threads: int = 1,
        viewer: Viewer | None = None,
        commons: Commons | None = None,
    ) -> None:
        self.clip = clip
        self.playback = playback
        self.shown = 0
        self.keeps = False  # whether its frames are worth keeping
        self._viewer = viewer
        self._commons = commons or Commons()
        self._due = 0
        self._threads = threads
        self._current: Shown | None = None
        self._queue: deque[Shown] = deque()
        self._rough: Shown | None = None  # the keyframe that a jump is being decoded from
        self._has_jumped = False
        self._wanted = -1
        self._seek: int | None = None
        self._floor = 0  # nothing earlier will be delivered without a seek
        self._is_live = False
        self._ended = False
        self._keep_in(None)
        self._turns_had = 0.0
        self._worker = Worker(f"decode {clip.path.name}", self._work)
        self._changed = self._worker.changed
        self._worker.start()

    @property
    def dropped(self) -> int:
        """Frames that fell due during playback and were not shown."""
        return max(self._due - self.shown, 0)

    @property
    def has_no_room(self) -> bool:
        """To keep its frames, as they are drawn now."""
        return self._keeper.is_refused

    def request(self, position: int, *, jumped: bool = False) -> None:
        """Says which position is due. The frames that a jump passes over are not dropped ones."""
        self._follow_form()
        if position == self._wanted:
            return
        with self._changed:
            is_first = self._wanted < 0
            self._due += 1 if jumped or is_first else max(position - self._wanted, 1)
            # The decoder may have skipped to the last request, even if none of that was taken.
            goes_back = position < max(self._floor, self._wanted)
            is_far = jumped and position > self._wanted + _WORTH_A_JUMP
            self._has_jumped = is_far or (jumped and self._is_live)
            self._wanted = position
            if (
                is_first
                or goes_back
                or (
                    (self._ended or is_far)
                    and self._keeper.shelf
                    and not self._keeper.picture(position)
                )
            ):
                self._start_from(position)
            elif not self._ended:
                self._changed.notify_all()

    def take(self, *, wait: bool) -> Shown | None:
        """The requested picture or, unless waiting, the latest one that is ready."""
        current = self._current
        if current and current.position == self._wanted and self._floor > self._wanted:
            return current
        newest: Shown | None = None

        def is_settled() -> bool:
            nonlocal newest
            while self._queue and self._queue[0].position <= self._wanted:
                if (shown := self._queue.popleft()).position >= self._floor:
                    newest, self._floor = shown, shown.position + 1
                self._changed.notify_all()
            if self._floor <= self._wanted and (kept := self._keeper.picture(self._wanted)):
                newest = Shown(self._wanted, self.playback.index_of(self._wanted), kept)
                self._floor = self._wanted + 1
            if self._queue or self._floor > self._wanted:
                return True
            self._worker.check()
            return self._ended or not wait

        self._is_live = not wait
        self._worker.wait_for(is_settled)
        rough, self._rough = self._rough, None
        if newest:
            self._current = newest
            self.shown += not current or current.position != newest.position
        elif rough and not wait:
            self._current = rough
        return self._current

    def stop(self) -> None:
        """Asks the thread to end, without waiting for it."""
        self._worker.stop()

    def close(self) -> None:
        self._worker.close()
        self._queue.clear()
        self._keep_in(None)

    def _start_from(self, position: int) -> None:
        self._queue.clear()
        self._seek = self._floor = position
        self._ended = False
        self._changed.notify_all()

    def _follow_form(self) -> None:
        """Frames that were kept for another size are of no use."""
        form = self._viewer.form if self._viewer and self.keeps else None
        if form == self._keeper.form:
            return
        with self._changed:
            had_frames, current = self._keeper.shelf, self._current
            self._keep_in(form)
            was_served = self._ended or (current and not current.picture.planes)
            if had_frames and (
                was_served or (self._queue and self._queue[0].position > self._floor)
            ):
                self._start_from(self._wanted)
                # Where every frame is waited for, a size that keeps changing would cost a seek each time.
                self.keeps = self._is_live

    def _keep_in(self, form: Hashable) -> None:
        self._keeper = Keeper(self._commons.budget, self.clip, self.playback, form)

    def _work(self) -> None:
        position: int | None = None
        while True:
            with self._changed:
                if position is None and self._seek is None:
                    self._ended = self._wanted >= 0
                    self._changed.notify_all()
                    self._worker.rest(until=lambda: self._seek is not None)
                if self._worker.is_stopping:
                    return
                if self._seek is not None:
                    position, self._seek = self._seek, None
            assert position is not None
            position = self._keeper.first_missing(position)
            position = None if position is None else self._decode_pass(position)

    def _decode_pass(self, start: int) -> int | None:
        """Decodes from position `start` toward the loop point. Returns where to go on."""
        playback = self.playback
        first = playback.index_of(start)
        offset = start - first
        skipped: Shown | None = None

        def needed_from() -> int:
            """Earlier frames would come too late to be seen."""
            if not self._is_live:
                return 0
            return (
                first if self._is_filling else min(max(first, self._wanted - offset), playback.last)
            )

        with closing(
            self._in_turns(
                read_pictures(self.clip, first, self._threads, needed_from), first, offset
            )
        ) as pictures:
            for count, (frame, picture) in enumerate(pictures):
                is_far = frame < first - _WORTH_A_JUMP
                if (
                    not count
                    and self._is_live
                    and self._has_jumped
                    and (is_far or self._seek is not None)
                ):
                    self._show_roughly(Shown(-1, frame, picture))
                if self._seek is not None or self._worker.is_stopping:
                    return None
                if frame < first:
                    skipped = Shown(start, frame, picture)
                    continue
                if skipped and frame > first:
                    self._deliver(skipped)
                skipped = None
                if frame <= playback.last:
                    self._deliver(Shown(frame + offset, frame, picture))
                if frame >= playback.last:
                    break
                if (shortcut := self._shortcut(frame + offset)) != frame + offset + 1:
                    return shortcut
        if skipped:
            self._deliver(skipped)
        return playback.last + offset + 1 if playback.repeats else None

    def _in_turns(
        self, pictures: Generator[tuple[int, Picture]], first: int, offset: int
    ) -> Generator[tuple[int, Picture]]:
        """Each is decoded, prepared and kept within one turn."""
        turns, viewer = self._commons.turns, self._viewer
        with closing(pictures):
            while True:
                self._turns_had = turns.take(self._turns_had, viewer.prominence if viewer else 1)
                try:
                    if self._worker.is_stopping or not (entry := next(pictures, None)):
                        return
                    if first <= entry[0] <= self.playback.last and self._seek is None:
                        self._prepare(Shown(entry[0] + offset, *entry))
                finally:
                    turns.give_back()
                yield entry

    def _prepare(self, shown: Shown) -> None:
        if not (viewer := self._viewer):
            return
        keeper = self._keeper
        # A decoder that is behind prepares only the frames that the drawing thread has time for.
        if not self._is_overtaken(shown):
            viewer.prepare(shown.picture)
        keeper.offer(shown.frame, partial(viewer.slimmed, shown.picture))

    def _is_overtaken(self, shown: Shown) -> bool:
        return (
            shown.position < self._wanted and bool(self._queue) and shown.frame < self.playback.last
        )

    def _show_roughly(self, shown: Shown) -> None:
        """While scrubbing, the next jump may come before any exact picture."""
        if shown.frame >= self.playback.first:
            if self._viewer:
                self._viewer.prepare(shown.picture)
            self._rough = shown

    def _deliver(self, shown: Shown) -> None:
        with self._changed:
            if self._viewer and self._is_overtaken(shown) and not shown.picture.derived:
                return
            if shown.position <= self._wanted:
                self._queue.clear()
            is_ahead = self._is_full()
            if self._worker.rest(until=lambda: not self._is_full()) and self._seek is None:
                self._queue.append(shown)
                self._changed.notify_all()
            if is_ahead and self._is_live:
                # Every decoder wakes in the same tick, and together they would hold up its draw.
                self._worker.rest(_DRAW_SECONDS, until=lambda: not self._is_full())

    def _is_full(self) -> bool:
        return len(self._queue) >= QUEUE_LENGTH and self._seek is None

    @property
    def _is_filling(self) -> bool:
        """A short loop is decoded to its end however late it is, so that it is late only once."""
        return bool(self._keeper.shelf) and is_short_loop(self.playback) and not self._has_jumped

    def _shortcut(self, position: int) -> int | None:
        """Where to go on after this one: a keyframe that is nearer to what is needed, or else the next."""
        needed = self._keeper.first_missing(
            position + 1 if self._is_filling else max(self._wanted, position + 1)
        )
        if needed is None:
            return None
        frame = self.playback.index_of(needed)
        key = self.clip.keyframe_before(frame)
        ahead = needed - (frame - key) - position
        is_this_pass = needed - frame == position - self.playback.index_of(position)
        # Live, the reader passes over late packets by itself.
        is_passed = (
            self._is_live and is_this_pass and needed == self._wanted and can_skip(self.clip)
        )
        if ahead <= (_WORTH_PASSING if is_passed and not self._is_filling else _WORTH_A_JUMP):
            return position + 1
        return needed - (frame - max(key, min(frame, self.playback.loop_first)))
