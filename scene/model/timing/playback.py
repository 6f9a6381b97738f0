"""Works out which frame of a clip is due.

A *position* counts frames without ever wrapping: on the second pass of a 90-frame loop, frame 0 is
position 90. A decoder can then run ahead across the loop point like anywhere else.
"""

import math

from scene.model.video.clip import TIME_EPSILON, FrameTimes

_SHORT_SECONDS = 10


class Playback:
    """The timing of one clip on its object's clock.

    The clip waits for `delay`, plays from `start` to `end`, and then repeats from `loop_from` if
    that is given.
    """

    def __init__(
        self,
        times: FrameTimes,
        start: float = 0.0,
        end: float | None = None,
        loop_from: float | None = 0.0,
        *,
        delay: float = 0.0,
        speed: float = 1.0,
    ) -> None:
        self.times = times
        self.start = start
        self.end = min(end or math.inf, times.duration)
        self.loop_from = loop_from
        self.delay = delay
        self.speed = speed
        self.key = self.start, self.end, loop_from, delay, speed
        self.first = times.index_at(start)
        self.last = max(times.index_at(self.end - 3 * TIME_EPSILON), self.first)
        self.loop_first = min(times.index_at(loop_from or 0), self.last)

    @property
    def repeats(self) -> bool:
        """Whether new pictures keep coming. A loop of one frame is a still."""
        return self.loop_from is not None and self.last > self.loop_first

    @property
    def frames(self) -> range:
        """The numbers of the frames that it ever shows."""
        return range(
            min(self.first, self.loop_first) if self.repeats else self.first, self.last + 1
        )

    @property
    def is_short_loop(self) -> bool:
        """Whether a pass is over soon enough to be worth slowing down, so that it can be cached."""
        return self.repeats and len(self.frames) <= _SHORT_SECONDS * self.times.fps

    @property
    def period(self) -> float:
        """The length of each pass after the first, in seconds of the object's clock."""
        return (self.end - (self.loop_from or 0)) / self.speed

    @property
    def lead(self) -> float:
        """The seconds by which `loop_from` comes before `start`, on the object's clock, or 0."""
        return 0.0 if self.loop_from is None else max(self.start - self.loop_from, 0) / self.speed

    @property
    def first_end(self) -> float:
        """The time at which the first pass is over, on the object's clock."""
        return self.delay + (self.end - self.start) / self.speed

    def locate(self, elapsed: float) -> tuple[int, float]:
        """Returns the number of completed passes, and the time in the clip."""
        time = self.start + max(elapsed - self.delay, 0) * self.speed
        if time + TIME_EPSILON < self.end:
            return 0, time
        if self.loop_from is None:
            return 0, self.end
        period = self.end - self.loop_from
        passes = math.floor((time - self.end + TIME_EPSILON) / period) + 1
        return passes, time - passes * period

    def position_at(self, elapsed: float) -> int:
        """Returns the position that is due at a time on the object's clock."""
        passes, time = self.locate(elapsed)
        index = self.times.index_at(time)
        index = min(max(index, self.loop_first if passes else self.first), self.last)
        return index + passes * (self.last + 1 - self.loop_first) * self.repeats

    def index_of(self, position: int) -> int:
        """Returns the number in the clip of the frame at a position."""
        if position <= self.last:
            return position
        return self.loop_first + (position - self.loop_first) % (self.last + 1 - self.loop_first)
