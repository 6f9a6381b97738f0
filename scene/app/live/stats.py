"""The line that says how well playback and tracking are keeping up."""

import time

from scene.app.frame.step import FrameStep
from scene.app.frame.tracking_overlay import tracking_readout

_REFRESH_SECONDS = 0.5


class Stats:
    """The text of the speed readout, which is renewed twice a second."""

    def __init__(self) -> None:
        self.text = ""
        self.is_shown = False
        self._since = time.perf_counter()
        self._ticks = 0

    def tick(self, step: FrameStep) -> None:
        self._ticks += 1
        if (passed := time.perf_counter() - self._since) < _REFRESH_SECONDS:
            return
        self.text = f"{self._ticks / passed:.0f} ticks/s | {step.object_streams.dropped()} dropped"
        if step.tracking:
            self.text += f" | {tracking_readout(step.tracking)}"
        self._since, self._ticks = self._since + passed, 0
