"""Plays samples on the sound card."""

import os
from collections.abc import Callable, Generator

from scene.system.log import log
from scene.system.terminal.native_output import stderr_to_log

from .sound import RATE, Samples, silence

_PERIOD_MS, _PERIODS = 15, 3
# A sample is heard this many seconds after it is asked for, once the queued periods have played.
LATENCY = (_PERIODS - 1) * _PERIOD_MS / 1000


class NoSoundCardError(Exception):
    """No sound device opens on any backend."""


class Speaker:
    """The open sound card, which calls `fill` with a count of samples on the driver's thread.

    ALPHASTAGE_SOUND=null runs the same callback with no device behind it.
    """

    def __init__(self, fill: Callable[[int], Samples]) -> None:
        import miniaudio

        self._failure: Exception | None = None
        is_null = os.environ.get("ALPHASTAGE_SOUND") == "null"
        backends = [
            each
            for each in miniaudio.get_enabled_backends()
            if (each == miniaudio.Backend.NULL) == is_null
        ]

        def blocks() -> Generator[bytes, int]:
            count = yield b""
            while True:
                try:
                    samples = fill(count)
                except Exception as error:  # The driver would only print it, and fall silent.
                    self._failure, samples = error, silence(count)
                count = yield samples.tobytes()

        source = blocks()
        next(source)
        try:
            with stderr_to_log():  # ALSA and JACK print pages of complaints while they are probed.
                self._device = miniaudio.PlaybackDevice(
                    miniaudio.SampleFormat.FLOAT32,
                    2,
                    RATE,
                    _PERIOD_MS,
                    callback_periods=_PERIODS,
                    backends=sorted(backends, key=lambda each: each.value),
                    app_name="alphastage",
                )
                self._device.start(source)
        except miniaudio.MiniaudioError as error:
            log.info("sound: none of %s opens (%s)", [each.name for each in backends], error)
            raise NoSoundCardError from error
        self.backend = str(self._device.backend)
        log.info("sound: %s", self.backend)

    def check(self) -> None:
        """Raises what went wrong in `fill`."""
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._device.close()
