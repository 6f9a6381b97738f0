"""The line that says how well playback and tracking are keeping up."""

import time

from .debug import tracking_readout
from .step import FrameStep

_REFRESH_SECONDS = 0.5


class Readout:
    def __init__(self) -> None:
        self.text = ""
        self._since = time.perf_counter()
        self._ticks = 0

    def tick(self, step: FrameStep) -> None:
        self._ticks += 1
        if (passed := time.perf_counter() - self._since) < _REFRESH_SECONDS:
            return
        parts = [f"{self._ticks / passed:.0f} ticks/s", f"{step.cast.dropped()} dropped"]
        self.text = " | ".join([*parts, tracking_readout(step.sight)] if step.sight else parts)
        self._since, self._ticks = self._since + passed, 0
