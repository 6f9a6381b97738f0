"""The live scene's clock."""

import time


class Clock:
    """The scene's time in seconds. The clock stands still until it is first played."""

    def __init__(self) -> None:
        # The state is a scene time and the wall time at which it held, or None while paused. It is
        # one value, so that another thread never reads half of a change.
        self._state: tuple[float, float | None] = 0.0, None
        self._jumped = False

    @property
    def playing(self) -> bool:
        return self._state[1] is not None

    def now(self) -> float:
        shown, since = self._state
        return shown if since is None else shown + time.perf_counter() - since

    def play(self) -> None:
        self._state = self.now(), time.perf_counter()

    def pause(self) -> None:
        self._state = self.now(), None

    def toggle(self) -> None:
        (self.pause if self.playing else self.play)()

    def seek(self, seconds: float) -> None:
        self._state = max(seconds, 0.0), time.perf_counter() if self.playing else None
        self._jumped = True

    def step(self, frames: int, fps: float) -> None:
        """Pauses, and moves by whole frames from the one that is showing."""
        self.pause()
        self.seek((int(self.now() * fps + 1e-6) + frames) / fps)

    def take_jump(self) -> bool:
        """Returns whether there was a seek since the last call."""
        jumped, self._jumped = self._jumped, False
        return jumped
